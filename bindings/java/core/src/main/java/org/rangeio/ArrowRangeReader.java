package org.rangeio;

import java.io.IOException;
import java.util.OptionalLong;
import org.apache.arrow.memory.BufferAllocator;

/** Reads a source as Arrow batches on the calling thread, and can be split while it does. It starts no thread. */
public final class ArrowRangeReader<T> extends ArrowBatches {
    private final ReadControl<T> control;
    private int recordsInBatch;

    private ArrowRangeReader(AvroSource<T> source, BufferAllocator allocator, ReadControl<T> control)
            throws IOException {
        super(source, allocator, control.handle, Native::readerNextBatch);
        this.control = control;
    }

    /** A reader whose batches are charged to {@code allocator}. The source's class or function plays no part. */
    public static <T> ArrowRangeReader<T> open(AvroSource<T> source, BufferAllocator allocator) throws IOException {
        return new ArrowRangeReader<>(source, allocator, new ReadControl<>(source));
    }

    /** Loads the next batch. It and all earlier ones then count as taken. */
    @Override
    public boolean loadNextBatch() throws IOException {
        long before = recordsRead();
        control.setRecordsTaken(before);
        recordsInBatch = 0;
        boolean isLoaded = super.loadNextBatch();
        recordsInBatch = (int) (recordsRead() - before);
        control.setRecordsTaken(recordsRead());
        return isLoaded;
    }

    /** Counts only the first {@code records} of the current batch as taken, for progress, checkpoints and splits. */
    public void setRecordsTakenInBatch(int records) {
        if (records < 0 || records > recordsInBatch) {
            throw new IllegalArgumentException("cannot take " + records + " of " + recordsInBatch + " records");
        }
        control.setRecordsTaken(recordsRead() - recordsInBatch + records);
    }

    /** As {@link AvroReader#nextOffset}. A batch may go on into later blocks, up to the range's end. */
    public OptionalLong nextOffset() throws IOException {
        return control.nextOffset();
    }

    /** As {@link AvroReader#endAt}. */
    public void endAt(long offset) throws IOException {
        control.endAt(offset);
    }

    /** Splits, progress, checkpoints, damage reports and cancelling. */
    public ReadControl<T> control() {
        return control;
    }

    /** An estimate of the stored bytes taken, from the progress. It is 0 if that is not known, as after closing. */
    @Override
    public long bytesRead() {
        try {
            return (long) (control.progress().fractionConsumed().orElse(0)
                    * control.source().estimatedSize());
        } catch (IOException closed) {
            return 0;
        }
    }
}
