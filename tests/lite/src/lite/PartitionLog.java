package lite;

import com.google.cloud.pubsublite.proto.Cursor;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import io.grpc.Status;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The retained messages of a partition. */
final class PartitionLog {
    private final TreeMap<Long, SequencedMessage> messages = new TreeMap<>();
    private long head;
    private long gap;
    private long publishMicros;
    private long behindMicros;

    /** The next sequence number of each client id. */
    final Map<ByteString, Long> sequences = new HashMap<>();

    static Cursor cursor(long offset) {
        return Cursor.newBuilder().setOffset(offset).build();
    }

    long head() {
        return head;
    }

    /** Stores the messages at consecutive offsets, and returns the first. */
    long append(List<PubSubMessage> batch) {
        publishMicros = Math.max(publishMicros, ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - behindMicros);
        head += gap;
        gap = 0;
        for (PubSubMessage message : batch) {
            var stored = SequencedMessage.newBuilder()
                    .setCursor(cursor(head))
                    .setPublishTime(Timestamps.fromMicros(publishMicros))
                    .setMessage(message)
                    .setSizeBytes(message.getSerializedSize());
            messages.put(head++, stored.build());
        }
        return head - batch.size();
    }

    Collection<SequencedMessage> range(long start, long end) {
        return start < end ? messages.subMap(start, end).values() : List.of();
    }

    void trim(long offset) {
        messages.headMap(offset).clear();
    }

    /** The protocol does not promise that publish times never fall. */
    void setClockBack(long millis) {
        behindMicros += millis * 1_000;
        publishMicros = 0;
    }

    void skip(long offsets) {
        gap += offsets;
    }

    void requireWithin(long offset) {
        Errors.require(offset >= 0, "offset " + offset + " is negative");
        if (offset > head) {
            throw Errors.of(Status.Code.OUT_OF_RANGE, "offset " + offset + " is past the head, " + head);
        }
    }
}
