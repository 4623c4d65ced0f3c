package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.beam.sdk.io.UnboundedSource;
import org.joda.time.Instant;
import org.rangeio.Cursor;
import org.rangeio.PartitionStatus;
import org.rangeio.RangeioException;
import org.rangeio.Received;
import org.rangeio.Subscriber;

/** Hands a subscriber's batches to the runner. Its offsets and watermark cover only what the runner has been given. */
final class SubscriptionReader extends UnboundedSource.UnboundedReader<SequencedMessage> {
    /** Stands in for the mean size until a message has been read. */
    private static final long GUESSED_MESSAGE_BYTES = 256;

    private static final Duration LONGEST_HANDOVER = Duration.ofSeconds(5);

    private final SubscriptionSource source;
    private final SubscriptionClient client;
    private final Map<Integer, Long> offsets = new TreeMap<>();
    private final Map<Integer, Long> heads = new TreeMap<>();
    private final Queue<Received> batch = new ArrayDeque<>();
    private Subscriber subscriber;
    private String history;
    private Thread runnerWatch;
    private boolean isClosed;
    private long checkpoints;
    private long lookedAt;
    private long messagesRead;
    private long bytesRead;
    private Instant watermark;
    private SequencedMessage current;
    private Instant timestamp;

    /** Flink asks for it from another thread. */
    private volatile long backlogBytes = BACKLOG_UNKNOWN;

    SubscriptionReader(SubscriptionSource source, Checkpoint restored) {
        this.source = source;
        client = new SubscriptionClient(source, restored);
        history = restored.history;
        watermark = restored.watermark;
        moveTo(restored.cursors);
    }

    @Override
    public synchronized boolean start() throws IOException {
        try {
            if (DirectRunnerEnd.isOnWorker()) {
                runnerWatch = DirectRunnerEnd.watch(this::close);
                takeOver();
            } else {
                lookAtPartitions();
            }
            return advance();
        } catch (IOException | RuntimeException e) {
            // Not every runner closes a reader that failed to start.
            close();
            throw e;
        }
    }

    /** A pipeline that has just been cancelled may take a moment to let go of the partitions. */
    private void takeOver() throws IOException {
        long began = System.nanoTime();
        while (true) {
            try {
                lookAtPartitions();
                return;
            } catch (RangeioException.Busy busy) {
                if (System.nanoTime() - began > LONGEST_HANDOVER.toNanos()) {
                    throw busy;
                }
                LockSupport.parkNanos(LONGEST_HANDOVER.toNanos() / 100);
            }
        }
    }

    @Override
    public synchronized boolean advance() throws IOException {
        current = null;
        if (isClosed) {
            return false;
        }
        if (batch.isEmpty()) {
            fetch();
        }
        Received received = batch.peek();
        if (received == null) {
            return false;
        }
        current = Protos.toProto(received);
        // Publish times can fall, as with several writers on Kafka, and a window would drop what is late without a
        // word.
        timestamp = notBeforeWatermark(received.publishTime());
        offsets.put(received.partition(), received.offset() + 1);
        messagesRead++;
        bytesRead += current.getSizeBytes();
        batch.remove();
        return true;
    }

    /** Only between batches are the subscriber's positions and watermark also the runner's. */
    private void fetch() throws IOException {
        moveTo(subscriber.positions());
        if (System.nanoTime() - lookedAt >= source.options.refreshNanos) {
            lookAtPartitions();
        }
        subscriber.watermark().ifPresent(time -> watermark = notBeforeWatermark(time));
        estimateBacklog();
        // A runner's thread may serve other readers too, so it must not wait here.
        batch.addAll(subscriber
                .next(Duration.ZERO)
                .orElseThrow(() -> new IOException("a subscriber that follows the log has ended")));
        if (!batch.isEmpty()) {
            // Taken after the batch, so that it vouches for every offset that a checkpoint can hold.
            history = subscriber.history();
        }
    }

    private void lookAtPartitions() throws IOException {
        List<Integer> partitions = client.partitions();
        if (subscriber == null || !offsets.keySet().containsAll(partitions)) {
            Map<Integer, Long> starts = new TreeMap<>(offsets);
            if (!offsets.isEmpty()) {
                // All of a new partition is unread, even if a checkpoint later than the restored one has committed
                // there.
                partitions.forEach(partition -> starts.putIfAbsent(partition, 0L));
            }
            // A topic that has lost all of this split's partitions must still be an error.
            subscriber =
                    client.subscribe(partitions.isEmpty() ? starts.keySet() : partitions, cursors(starts), history);
            history = subscriber.history();
            moveTo(subscriber.positions());
        }
        for (PartitionStatus status : subscriber.status()) {
            heads.put(status.partition(), status.head());
        }
        lookedAt = System.nanoTime();
    }

    private static List<Cursor> cursors(Map<Integer, Long> offsets) {
        List<Cursor> cursors = new ArrayList<>();
        offsets.forEach((partition, offset) -> cursors.add(new Cursor(partition, offset)));
        return cursors;
    }

    private void moveTo(List<Cursor> cursors) {
        cursors.forEach(cursor -> offsets.put(cursor.partition(), cursor.offset()));
    }

    private Instant notBeforeWatermark(java.time.Instant time) {
        return new Instant(Math.max(time.toEpochMilli(), watermark.getMillis()));
    }

    private void estimateBacklog() {
        long messages = 0;
        for (Map.Entry<Integer, Long> head : heads.entrySet()) {
            messages += Math.max(0, head.getValue() - offsets.get(head.getKey()));
        }
        backlogBytes = messages * (messagesRead == 0 ? GUESSED_MESSAGE_BYTES : Math.max(1, bytesRead / messagesRead));
    }

    @Override
    public SequencedMessage getCurrent() {
        if (current == null) {
            throw new NoSuchElementException("the reader is not at a message");
        }
        return current;
    }

    @Override
    public Instant getCurrentTimestamp() {
        getCurrent();
        return timestamp;
    }

    @Override
    public Instant getWatermark() {
        return watermark;
    }

    @Override
    public long getSplitBacklogBytes() {
        return backlogBytes;
    }

    @Override
    public Checkpoint getCheckpointMark() {
        long number = ++checkpoints;
        return new Checkpoint(cursors(offsets), watermark, history, mark -> client.commit(mark, number));
    }

    @Override
    public SubscriptionSource getCurrentSource() {
        return source;
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        client.close();
        if (runnerWatch != null) {
            runnerWatch.interrupt();
        }
    }
}
