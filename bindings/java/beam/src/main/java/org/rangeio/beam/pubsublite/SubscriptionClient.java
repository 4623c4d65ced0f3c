package org.rangeio.beam.pubsublite;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.rangeio.Cursor;
import org.rangeio.Log;
import org.rangeio.PartitionStatus;
import org.rangeio.SeekTarget;
import org.rangeio.Subscriber;

/** A reader's connection to the log. Its checkpoints commit through it from any thread, even once it is closed. */
final class SubscriptionClient {
    /** Kafka forgets cursors that are not committed for long, so unchanged ones are sent again this often. */
    private static final long RENEWAL_NANOS = MINUTES.toNanos(1);

    private final SubscriptionSource source;
    private Log log;
    private Subscriber subscriber;
    private List<Cursor> committed;
    private long committedAt;

    SubscriptionClient(SubscriptionSource source) {
        this.source = source;
    }

    List<PartitionStatus> partitions() throws IOException {
        return source.partitions(log());
    }

    private synchronized Log log() throws IOException {
        if (log == null) {
            log = source.options.log.open();
        }
        return log;
    }

    /** Replaces the subscriber. The new one starts at {@code offsets}, and elsewhere at the committed cursors. */
    synchronized Subscriber subscribe(Collection<Integer> partitions, Map<Integer, Long> offsets) throws IOException {
        // The embedded log would refuse a second reader.
        closeSubscriber();
        Map<String, String> options = source.options.log.using();
        options.remove(SubscriberOptions.REFRESH);
        options.put("follow", "true");
        options.put("partitions", partitions.stream().map(String::valueOf).collect(Collectors.joining(",")));
        subscriber = log().subscriber(source.subscription(), options);
        try {
            for (Map.Entry<Integer, Long> offset : offsets.entrySet()) {
                subscriber.seek(offset.getKey(), SeekTarget.offset(offset.getValue()));
            }
        } catch (IOException e) {
            closeSubscriber();
            throw e;
        }
        return subscriber;
    }

    synchronized void commit(List<Cursor> cursors) throws IOException {
        if (cursors.equals(committed) && System.nanoTime() - committedAt < RENEWAL_NANOS) {
            return;
        }
        if (subscriber != null) {
            // It is connected already, and knows which cursors an administrator's seek has made void.
            subscriber.commit(cursors);
        } else {
            commitAlone(cursors);
        }
        committed = cursors;
        committedAt = System.nanoTime();
    }

    private void commitAlone(List<Cursor> cursors) throws IOException {
        try (Log own = source.options.log.open()) {
            if (source.topic() == null) {
                own.commit(source.subscription(), cursors);
            } else {
                own.commit(source.subscription(), source.topic(), cursors);
            }
        }
    }

    synchronized void close() {
        closeSubscriber();
        if (log != null) {
            log.close();
        }
    }

    private void closeSubscriber() {
        if (subscriber != null) {
            subscriber.close();
            subscriber = null;
        }
    }
}
