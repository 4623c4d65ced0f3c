package org.rangeio;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads one subscription, in order per partition. Any threads may use it at once.
 *
 * <p>Its cursors move only when it is told to commit. A read that fails or is interrupted hands over nothing and moves
 * nothing, so it can be tried again. The exception is a batch that does not fit in the heap: see {@link #next()}.
 */
public final class Subscriber implements Closeable {
    final Handle handle;

    /** Why a batch that the library counts as handed over never reached the caller. */
    private volatile Throwable undelivered;

    Subscriber(long address) {
        handle = Handle.ofLogPart("subscriber", address, Native::subscriberCancel, Native::subscriberFree);
    }

    /**
     * Waits for the next batch, of at least one message. There is none at the end: the head or the {@code limit} was
     * reached, or the subscriber was drained.
     *
     * <p>If a batch does not fit in the heap, the subscriber refuses all that could pass over it. Only {@link
     * #commit(Collection)} then commits, and a new subscriber reads the batch again.
     *
     * @throws java.io.InterruptedIOException if the thread is interrupted; the subscriber stays usable
     */
    public Optional<List<Received>> next() throws IOException {
        return next(ChronoUnit.FOREVER.getDuration());
    }

    /** As {@link #next()}, but the batch is an empty list if the timeout passes first. Zero or less does not wait. */
    public Optional<List<Received>> next(Duration timeout) throws IOException {
        long nanos = Math.max(NANOSECONDS.convert(timeout), 0);
        long millis = -Math.floorDiv(-nanos, MILLISECONDS.toNanos(1));
        return Interrupts.beforeOrDuring(() -> callIfAllDelivered(subscriber -> {
            long batch = Native.subscriberNext(subscriber, millis);
            if (batch == Native.TIMED_OUT) {
                return Optional.of(List.of());
            }
            return batch == 0 ? Optional.empty() : Optional.of(deliver(batch, Subscriber::unpack));
        }));
    }

    private static List<Received> unpack(long batch) throws RangeioException {
        try {
            return PackedMessages.unpack(Native.messagesPack(batch));
        } finally {
            Native.messagesFree(batch);
        }
    }

    /** Gives the caller what {@code take} makes of a native batch, which that frees. */
    <R> R deliver(long batch, Handle.Call<R> take) throws IOException {
        try {
            return take.on(batch);
        } catch (Throwable thrown) {
            undelivered = thrown;
            throw thrown;
        }
    }

    private void requireAllDelivered() throws RangeioException {
        if (undelivered != null) {
            throw new RangeioException.Limit("a batch did not fit in memory, and the subscriber has passed it;"
                            + " open a new one, with more heap or lower batch_bytes")
                    .causedBy(undelivered);
        }
    }

    /** A call that would take an undelivered batch as dealt with. */
    <R> R callIfAllDelivered(Handle.Call<R> call) throws IOException {
        return handle.call(subscriber -> {
            requireAllDelivered();
            return call.on(subscriber);
        });
    }

    /** Each partition's cursor behind all that {@link #next} has returned, on any thread. */
    public List<Cursor> positions() throws IOException {
        return Cursor.unpack(callIfAllDelivered(Native::subscriberPositions));
    }

    /**
     * Text that names the topic as it has been read. Store it with positions that you keep yourself, and give it to the
     * next subscriber as the option {@code history}. Opening that one throws a {@link RangeioException.Changed} if the
     * topic was created again or restored from a backup.
     */
    public String history() throws IOException {
        return Text.take(handle.call(Native::subscriberHistory));
    }

    /** Commits all that {@link #next} has returned, on any thread. */
    public void commit() throws IOException {
        Interrupts.during(() -> callIfAllDelivered(Native::subscriberCommit));
    }

    /** Commits cursors up to which this subscriber has read. Other partitions stay as they are. */
    public void commit(Collection<Cursor> cursors) throws IOException {
        long[] packed = Cursor.pack(cursors);
        Interrupts.during(() -> handle.call(subscriber -> Native.subscriberCommitCursors(subscriber, packed)));
    }

    /** Goes on at {@code target} in every partition that is read. It commits nothing. */
    public void seek(SeekTarget target) throws IOException {
        seekIn(Native.ALL_PARTITIONS, target);
    }

    /** Goes on at {@code target} in one partition. It commits nothing. */
    public void seek(int partition, SeekTarget target) throws IOException {
        AvroSource.requireNotNegative(partition, "the partition");
        seekIn(partition, target);
    }

    private void seekIn(int partition, SeekTarget target) throws IOException {
        byte[] text = Text.encode(target.toString());
        Interrupts.during(() -> callIfAllDelivered(subscriber -> Native.subscriberSeek(subscriber, partition, text)));
    }

    /** How far each partition has been read, with its head and backlog as they are now. */
    public List<PartitionStatus> status() throws IOException {
        return PartitionStatus.unpack(Interrupts.during(() -> callIfAllDelivered(Native::subscriberStatus)));
    }

    /**
     * The publish time up to which every partition has been read, once that is known. It advances while partitions are
     * idle, never passes the clock, and goes back only with a seek.
     */
    public Optional<Instant> watermark() throws IOException {
        long[] out = new long[2];
        boolean isKnown = callIfAllDelivered(subscriber -> Native.subscriberWatermark(subscriber, out));
        return isKnown ? Optional.of(Instant.ofEpochSecond(out[0], out[1])) : Optional.empty();
    }

    /**
     * Writes messages to Avro files in a local folder, and commits after each file, until reading ends. After a crash or
     * an error at any point, the next export to the folder goes on where its files end. Nothing else may read from or
     * commit for the subscriber meanwhile.
     *
     * @throws java.io.InterruptedIOException if the thread is interrupted, which cancels the subscriber
     */
    public Exported exportTo(Path folder, Map<String, String> options) throws IOException {
        if (folder.getFileSystem() != FileSystems.getDefault()) {
            throw new RangeioException.InvalidArgument(
                    "cannot export to " + folder.toUri() + ": the folder must be in the default file system");
        }
        byte[] path = Text.encode(folder.toString());
        long[] out = new long[2];
        Handle.Call<Boolean> export =
                subscriber -> LogOptions.with(options, given -> Native.subscriberExport(subscriber, path, given, out));
        Interrupts.beforeOrDuring(() -> Interrupts.cancelling(this::cancel, () -> callIfAllDelivered(export)));
        return new Exported(out[0], out[1]);
    }

    /** Makes waiting and later reads give the end, and an export finish its file. Commit afterwards. */
    public void drain() throws IOException {
        handle.call(Native::subscriberDrain);
    }

    /** Makes waiting and later reads and exports fail as cancelled. Committing still works. */
    public void cancel() {
        handle.cancel();
    }

    /** Cancels running reads and exports, and waits for them. It commits nothing. */
    @Override
    public void close() {
        handle.close();
    }
}
