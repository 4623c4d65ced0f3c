package org.rangeio.beam.pubsublite;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import org.rangeio.Cursor;
import org.rangeio.Log;
import org.rangeio.RangeioException;
import org.rangeio.SeekTarget;
import org.rangeio.Subscriber;

/** A reader's connection to the log. Its checkpoints commit through it from any thread, even once it is closed. */
final class SubscriptionClient implements AutoCloseable {
    /** Kafka forgets cursors that are not committed for long, so unchanged ones are sent again this often. */
    private static final long RENEWAL_NANOS = MINUTES.toNanos(1);

    /** Where a closed client finds the one that has taken its place. */
    private static final Set<SubscriptionClient> SUBSCRIBED =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private final SubscriptionSource source;
    private final Checkpoint restored;

    /** The subscription's cursors, as this client last saw or left them. */
    private final Map<Integer, Long> committed = new TreeMap<>();

    private Log log;
    private Subscriber subscriber;
    private long latestFinalised;
    private List<Cursor> sent;
    private long sentAt;

    SubscriptionClient(SubscriptionSource source, Checkpoint restored) {
        this.source = source;
        this.restored = restored;
    }

    List<Integer> partitions() throws IOException {
        return source.partitions(log());
    }

    private synchronized Log log() throws IOException {
        if (log == null) {
            log = source.options.log.open();
        }
        return log;
    }

    /** Replaces the subscriber. The new one starts at {@code starts}, and elsewhere at the committed cursors. */
    synchronized Subscriber subscribe(Collection<Integer> partitions, List<Cursor> starts, String history)
            throws IOException {
        open(partitions, history);
        try {
            seek(starts);
        } catch (IOException e) {
            closeSubscriber();
            throw e;
        }
        SUBSCRIBED.add(this);
        return subscriber;
    }

    private void open(Collection<Integer> partitions, String history) throws IOException {
        // The embedded log would refuse a second reader.
        closeSubscriber();
        Map<String, String> options = source.options.log.using();
        options.remove(SubscriberOptions.REFRESH);
        options.put("follow", "true");
        options.put("partitions", partitions.stream().map(String::valueOf).collect(Collectors.joining(",")));
        if (!history.isEmpty()) {
            options.put("history", history);
        }
        subscriber = log().subscriber(source.subscription(), options);
        noteCommitted(subscriber.positions());
    }

    private void seek(List<Cursor> cursors) throws IOException {
        for (Cursor cursor : cursors) {
            subscriber.seek(cursor.partition(), SeekTarget.offset(cursor.offset()));
        }
    }

    /** Checkpoints are numbered as they are taken, since a runner may finalise them in any order. */
    synchronized void commit(Checkpoint checkpoint, long number) throws IOException {
        if (number < latestFinalised) {
            return;
        }
        latestFinalised = number;
        if (checkpoint.cursors.equals(sent) && System.nanoTime() - sentAt < RENEWAL_NANOS) {
            return;
        }
        if (subscriber != null) {
            // It is connected already, and knows which cursors an administrator's seek has made void.
            send(checkpoint.cursors);
        } else if (!committed.isEmpty() && commitLate(checkpoint)) {
            noteCommitted(checkpoint.cursors);
        }
    }

    /** Commits only if the topic is the same, and nobody has moved the cursors. Leaving it undone loses nothing. */
    private boolean commitLate(Checkpoint checkpoint) throws IOException {
        for (SubscriptionClient other : SUBSCRIBED.toArray(new SubscriptionClient[0])) {
            if (other.source.name().equals(source.name())
                    && other.restored.cursors.equals(checkpoint.cursors)
                    && other.restored.history.equals(checkpoint.history)) {
                return other.commitRestored(committed);
            }
        }
        // Only a subscriber can tell, and on Lite it would take the partitions from the one that reads them now.
        if (source.options.log.isLite()) {
            return false;
        }
        try (SubscriptionClient own = new SubscriptionClient(source, checkpoint)) {
            own.open(
                    checkpoint.cursors.stream().map(Cursor::partition).collect(Collectors.toList()),
                    checkpoint.history);
            if (!own.agreesWith(committed)) {
                return false;
            }
            own.seek(checkpoint.cursors);
            own.send(checkpoint.cursors);
            return true;
        } catch (RangeioException.Busy anotherReaderCommits) {
            return false;
        }
    }

    private synchronized boolean commitRestored(Map<Integer, Long> expected) throws IOException {
        if (subscriber == null || sent != null || !agreesWith(expected)) {
            return false;
        }
        send(restored.cursors);
        return true;
    }

    private boolean agreesWith(Map<Integer, Long> expected) {
        return restored.cursors.stream()
                .map(Cursor::partition)
                .allMatch(partition -> committed.get(partition).equals(expected.get(partition)));
    }

    private void send(List<Cursor> cursors) throws IOException {
        subscriber.commit(cursors);
        noteCommitted(cursors);
        sent = cursors;
        sentAt = System.nanoTime();
    }

    private void noteCommitted(List<Cursor> cursors) {
        cursors.forEach(cursor -> committed.put(cursor.partition(), cursor.offset()));
    }

    @Override
    public synchronized void close() {
        closeSubscriber();
        if (log != null) {
            log.close();
        }
    }

    private void closeSubscriber() {
        SUBSCRIBED.remove(this);
        if (subscriber != null) {
            subscriber.close();
            subscriber = null;
        }
    }
}
