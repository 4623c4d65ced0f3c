package org.rangeio;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.avro.generic.GenericRecord;

/**
 * Writes to one topic, in batches, in order per partition. Any threads may use it at once.
 *
 * <p>A message is safe once {@link #flush} or {@link #close} has returned. After a message is lost, every call fails
 * with the cause. An interrupt ends a wait as {@link Log} describes, and queued messages are still sent. A publish that
 * throws for an interrupt has queued nothing.
 */
public final class Publisher implements Closeable {
    private final Handle handle;

    /** The readers of running imports, which closing must not wait out. */
    private final Set<Handle> imports = ConcurrentHashMap.newKeySet();

    Publisher(long address) {
        handle = Handle.ofLogPart("publisher", address, Native::publisherCancel, Native::publisherFree);
    }

    /**
     * Queues a message, and waits while {@code buffer_bytes} are unacknowledged. One that is too large or malformed is
     * refused, and the publisher stays usable.
     */
    public void publish(Message message) throws IOException {
        publishAll(List.of(message));
    }

    /** Queues messages in order, with one native call. If one is too large or malformed, none is queued. */
    public void publishAll(List<Message> messages) throws IOException {
        byte[] packed = PackedMessages.pack(List.copyOf(messages));
        interruptibly(publisher -> Native.publisherPublish(publisher, packed));
    }

    /** Returns once every message queued before the call has been acknowledged. */
    public void flush() throws IOException {
        interruptibly(Native::publisherFlush);
    }

    /** How many messages have been acknowledged. */
    public long acknowledged() throws IOException {
        return handle.call(Native::publisherAcknowledged);
    }

    /**
     * Publishes each record of a source, flushes, and returns how many there were. Ids are the same on every run, so an
     * import that did not finish is simply run again.
     *
     * <p>Records never become Java objects, so the source must have no function or datum reader. What {@link
     * AvroSource#withSkipDamage} skips is thrown, once the rest is published.
     *
     * @throws java.io.InterruptedIOException if the thread is interrupted; the publisher stays usable
     */
    public long importFrom(AvroSource<GenericRecord> source, Map<String, String> options) throws IOException {
        return runImport(source, options, null);
    }

    /** As {@link #importFrom(AvroSource, Map)}, but what was skipped goes to {@code onDamage} at the end. */
    public long importFrom(
            AvroSource<GenericRecord> source, Map<String, String> options, Consumer<? super Damage> onDamage)
            throws IOException {
        return runImport(source, options, requireNonNull(onDamage, "onDamage"));
    }

    private long runImport(AvroSource<?> source, Map<String, String> options, Consumer<? super Damage> onDamage)
            throws IOException {
        if (!source.isGeneric()) {
            throw new RangeioException.InvalidArgument("an import would ignore the source's function or datum reader");
        }
        ReadControl<?> control = new ReadControl<>(source);
        try {
            imports.add(control.handle);
            long records = LogOptions.with(options, given -> importRecords(control.handle, given));
            for (Damage damage : control.damage()) {
                if (onDamage == null) {
                    throw damage.cause();
                }
                onDamage.accept(damage);
            }
            return records;
        } finally {
            imports.remove(control.handle);
            control.handle.close();
        }
    }

    private long importRecords(Handle reader, long options) throws IOException {
        Handle.Call<Long> call = publisher -> reader.read(from -> Native.publisherImport(publisher, from, options));
        return Interrupts.beforeOrDuring(() -> Interrupts.cancelling(reader::cancel, () -> handle.call(call)));
    }

    /**
     * Makes waiting and later calls fail as cancelled, {@link #close} included. Messages that were not acknowledged may
     * or may not be in the log.
     */
    public void cancel() {
        handle.cancel();
        cancelImports();
    }

    /**
     * Cancels running imports, waits for other running calls, and flushes. The publisher is closed even if that fails.
     * An interrupt meanwhile acts as {@link #cancel}.
     */
    @Override
    public void close() throws IOException {
        Interrupts.during(() -> Interrupts.cancelling(this::cancel, () -> {
            handle.finish(this::cancelImports, Native::publisherFlush);
            return null;
        }));
    }

    private void cancelImports() {
        imports.forEach(Handle::cancel);
    }

    private <R> R interruptibly(Handle.Call<R> call) throws IOException {
        return Interrupts.during(() -> handle.call(call));
    }
}
