package org.rangeio;

import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Topics with numbered partitions, and subscriptions with a cursor per partition, in a local file, on Kafka or on
 * Pub/Sub Lite. Any threads may use it at once. Its publishers and subscribers may outlive it.
 *
 * <p>Options are pairs of text, such as {@code Map.of("deduplicate", "true")}. Each call refuses those that it would
 * ignore, with a {@link RangeioException.InvalidArgument}.
 *
 * <p>An interrupt ends a waiting call of a log, publisher or subscriber with an {@link java.io.InterruptedIOException},
 * and the thread's flag stays set. The call may or may not have taken effect, and is safe to repeat. An interrupt from
 * before the call stops only reads, imports and exports, so an interrupted thread can still commit, flush and close.
 */
public final class Log implements Closeable {
    private final Handle handle;

    private Log(long address) {
        handle = Handle.ofLogPart("log", address, log -> {}, Native::logFree);
    }

    /**
     * The log in a file, at {@code kafka://HOST:PORT[,HOST:PORT...]} or at {@code pubsublite://[HOST:PORT]}. Nothing is
     * touched until it is needed.
     */
    public static Log open(String address) throws IOException {
        return open(address, Map.of());
    }

    /** As {@link #open(String)}, with options for connecting. */
    public static Log open(String address, Map<String, String> options) throws IOException {
        return LogOptions.with(options, given -> new Log(Native.logOpen(Text.encode(address), given)));
    }

    /** Creates a topic, and an embedded log's file with it. One that exists must have this many partitions. */
    public void createTopic(String topic, int partitions) throws IOException {
        AvroSource.requireNotNegative(partitions, "the number of partitions");
        interruptibly(log -> Native.logCreateTopic(log, Text.encode(topic), partitions));
    }

    /** Raises a topic's number of partitions. Keys then move, so their old and new messages have no order. */
    public void growTopic(String topic, int partitions) throws IOException {
        AvroSource.requireNotNegative(partitions, "the number of partitions");
        interruptibly(log -> Native.logGrowTopic(log, Text.encode(topic), partitions));
    }

    /** Deletes the messages before each cursor, read or not. */
    public void trim(String topic, Collection<Cursor> cursors) throws IOException {
        interruptibly(log -> Native.logTrim(log, Text.encode(topic), Cursor.pack(cursors)));
    }

    /** Creates a subscription at the topic's oldest messages. Cursors that exist stay as they are. */
    public void createSubscription(String subscription, String topic) throws IOException {
        interruptibly(log -> Native.logCreateSubscription(log, Text.encode(subscription), Text.encode(topic)));
    }

    /** How many partitions a subscription's topic has. It asks less of a service than {@link #status(String)} does. */
    public int partitionCount(String subscription) throws IOException {
        return interruptibly(log -> Native.logPartitionCount(log, Text.encode(subscription), null));
    }

    /** As {@link #partitionCount(String)}, for a subscription that may have no cursor yet. */
    public int partitionCount(String subscription, String topic) throws IOException {
        return interruptibly(log -> Native.logPartitionCount(log, Text.encode(subscription), Text.encode(topic)));
    }

    /** Each partition's committed cursor, head and backlog. */
    public List<PartitionStatus> status(String subscription) throws IOException {
        return PartitionStatus.unpack(interruptibly(log -> Native.logStatus(log, Text.encode(subscription), null)));
    }

    /** As {@link #status(String)}, for a subscription that may have no cursor yet. */
    public List<PartitionStatus> status(String subscription, String topic) throws IOException {
        return PartitionStatus.unpack(
                interruptibly(log -> Native.logStatus(log, Text.encode(subscription), Text.encode(topic))));
    }

    /** Moves a subscription's cursors, forwards or back, without a subscriber. */
    public void commit(String subscription, Collection<Cursor> cursors) throws IOException {
        interruptibly(log -> Native.logCommit(log, Text.encode(subscription), null, Cursor.pack(cursors)));
    }

    /** As {@link #commit(String, Collection)}, for a subscription that may have no cursor yet. */
    public void commit(String subscription, String topic, Collection<Cursor> cursors) throws IOException {
        interruptibly(
                log -> Native.logCommit(log, Text.encode(subscription), Text.encode(topic), Cursor.pack(cursors)));
    }

    /** A publisher to a topic that exists. */
    public Publisher publisher(String topic) throws IOException {
        return publisher(topic, Map.of());
    }

    /** As {@link #publisher(String)}, with options for batching and writing. */
    public Publisher publisher(String topic, Map<String, String> options) throws IOException {
        byte[] name = Text.encode(topic);
        return new Publisher(
                LogOptions.with(options, given -> interruptibly(log -> Native.publisherOpen(log, name, given))));
    }

    /** A subscriber that starts at the subscription's committed cursors, and ends at the head. */
    public Subscriber subscriber(String subscription) throws IOException {
        return subscriber(subscription, Map.of());
    }

    /** As {@link #subscriber(String)}, with options for batching, reading and deduplicating. */
    public Subscriber subscriber(String subscription, Map<String, String> options) throws IOException {
        byte[] name = Text.encode(subscription);
        return new Subscriber(
                LogOptions.with(options, given -> interruptibly(log -> Native.subscriberOpen(log, name, given))));
    }

    /** Waits for running calls. Publishers and subscribers stay open. */
    @Override
    public void close() {
        handle.close();
    }

    private <R> R interruptibly(Handle.Call<R> call) throws IOException {
        return Interrupts.during(() -> handle.call(call));
    }
}
