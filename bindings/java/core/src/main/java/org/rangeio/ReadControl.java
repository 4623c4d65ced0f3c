package org.rangeio;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Splits, watches or cancels a reader from any thread. No call waits for I/O.
 *
 * <p>A split returns the rest of the range as a new source, and the reader stops short of it. It is refused, with an
 * empty result, before the first record, after the last, at or before the current block, and by a reader of several
 * files.
 */
public final class ReadControl<T> {
    final Handle handle;
    private final AvroSource<T> source;
    private final AtomicLong taken = new AtomicLong();

    ReadControl(AvroSource<T> source) throws IOException {
        this.source = source;
        handle = source.handle().start(Native::readerNew, Native::readerCancel, Native::readerFree);
    }

    /** The records that the caller has taken so far. */
    public long recordsTaken() {
        return taken.get();
    }

    /** How far the reader has come. */
    public Progress progress() throws IOException {
        long[] points = new long[2];
        double fraction = handle.call(reader -> Native.readerProgress(reader, recordsTaken(), points));
        return new Progress(fraction, points[0], points[1]);
    }

    /** Splits at {@code fraction} of the way from the first block to the range's end, as Beam does. */
    public Optional<AvroSource<T>> splitAtFraction(double fraction) throws IOException {
        return split(reader -> Native.readerSplitAtFraction(reader, fraction));
    }

    /** Keeps {@code fraction} of what is not read yet, and splits off the rest. */
    public Optional<AvroSource<T>> splitRemainder(double fraction) throws IOException {
        return split(reader -> Native.readerSplitRemainder(reader, fraction, recordsTaken()));
    }

    /** Splits off the blocks that start at or after {@code offset}. */
    public Optional<AvroSource<T>> splitAtOffset(long offset) throws IOException {
        AvroSource.requireNotNegative(offset, "the offset");
        return split(reader -> Native.readerSplitAtOffset(reader, offset));
    }

    private Optional<AvroSource<T>> split(Handle.Call<Long> cut) throws IOException {
        long rest = handle.call(cut);
        return rest == 0 ? Optional.empty() : Optional.of(source.derived(rest));
    }

    /** What the reader reads: its source, less what was split off. */
    public AvroSource<T> source() throws IOException {
        return source.derived(handle.call(Native::readerSource));
    }

    /** A source of every record not yet taken. It is right after a failure too. Store its descriptor to resume. */
    public AvroSource<T> checkpoint() throws IOException {
        while (true) {
            long count = recordsTaken();
            try {
                return source.derived(handle.call(reader -> Native.readerCheckpoint(reader, count)));
            } catch (RangeioException.InvalidArgument e) {
                // The library forgets a block when the reading thread moves on, which makes the count stale.
                if (count == recordsTaken()) {
                    throw e;
                }
            }
        }
    }

    /** What has been skipped so far, in file order. Look after the last record, and before closing. */
    public List<Damage> damage() throws IOException {
        return damageFrom(0);
    }

    /** Makes the running read, or the next one, fail as cancelled. A call into a storage is not interrupted. */
    public void cancel() {
        handle.cancel();
    }

    List<Damage> damageFrom(int first) throws IOException {
        return Damage.list(handle, Native::readerDamage, first);
    }

    /** Only the reading thread calls this, so it needs no fence of the costly kind. */
    void setRecordsTaken(long records) {
        taken.setRelease(records);
    }

    OptionalLong nextOffset() throws IOException {
        long offset = handle.read(Native::readerNextOffset);
        return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    void endAt(long offset) throws IOException {
        AvroSource.requireNotNegative(offset, "the offset");
        handle.read(reader -> Native.readerEndAt(reader, offset));
    }
}
