package org.rangeio.beam;

import java.io.Closeable;
import java.io.IOException;
import org.rangeio.AvroReader;
import org.rangeio.Progress;
import org.rangeio.ReadControl;

/** Reads one piece: a byte range of a file, whose blocks one of Beam's trackers claims. */
final class PieceReader<T> implements Closeable {
    private static final long UNKNOWN = -1;

    private final AvroReader<T> reader;
    private final long firstEnd;

    /** Kept because it is asked for twice between blocks, where it takes a call into the library. */
    private long nextOffset = UNKNOWN;

    PieceReader(org.rangeio.AvroSource<T> file, long start, long end) throws IOException {
        reader = file.withRange(start, end).createReader();
        firstEnd = end;
    }

    /** The offset of the next record's block. If none is left, it is an offset that no tracker grants. */
    long nextOffset() throws IOException {
        if (nextOffset == UNKNOWN) {
            nextOffset = reader.nextOffset().orElse(firstEnd);
        }
        return nextOffset;
    }

    /** The next record, whose block has been claimed. */
    T next() throws IOException {
        nextOffset = UNKNOWN;
        reader.advance();
        return reader.current();
    }

    /** Fails unless the piece that starts at {@code end} goes on where this one stopped. The end must be final. */
    void finishAt(long end) throws IOException {
        reader.endAt(end);
        if (reader.advance()) {
            throw new IllegalStateException(reader.position() + " lies before " + end + " and was not claimed");
        }
    }

    /** The progress towards {@code end}, which is past every claimed block. Any thread may ask. */
    Progress progressTo(long end) throws IOException {
        ReadControl<T> control = reader.control();
        control.splitAtOffset(end);
        return control.progress();
    }

    @Override
    public void close() {
        reader.close();
    }
}
