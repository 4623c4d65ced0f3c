package org.rangeio;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * The rows of a subscriber that has the option {@code decode}. The subscriber stays the caller's, to commit, drain and
 * close.
 */
public final class ArrowSubscriber extends MessageBatches {
    private final Subscriber subscriber;

    private ArrowSubscriber(Subscriber subscriber, BufferAllocator allocator) {
        super(allocator);
        this.subscriber = subscriber;
    }

    /** Its batches are charged to {@code allocator}. */
    public static ArrowSubscriber of(Subscriber subscriber, BufferAllocator allocator) {
        return new ArrowSubscriber(subscriber, allocator);
    }

    /**
     * Waits for the next batch, as {@link Subscriber#next()} does. A batch ends before a message that cannot be decoded,
     * and the next call fails there, so a commit never passes it. With {@code on_damage=skip}, it may have no rows.
     */
    public Optional<VectorSchemaRoot> next() throws IOException {
        return Interrupts.beforeOrDuring(() -> subscriber.callIfAllDelivered(address -> {
            if (root == null) {
                root = new BatchRoot(allocator, schema -> Native.subscriberArrowSchema(address, schema));
            }
            root.vectors.clear();
            long batch = Native.subscriberNextBatch(address);
            return batch == 0 ? Optional.empty() : Optional.of(subscriber.deliver(batch, root::load));
        }));
    }

    /**
     * Takes the reports of messages that were skipped since the last call. Each range starts at an offset, and the path
     * of its cause is {@code TOPIC/PARTITION}.
     */
    public List<Damage> takeDamage() throws IOException {
        return Damage.list(
                subscriber.handle, (address, index, range) -> Native.subscriberTakeDamage(address, range), 0);
    }
}
