package lite;

import com.google.cloud.pubsublite.proto.Subscription;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A subscription. Each map is by partition. */
final class SubscriptionState {
    final Subscription config;
    final TopicState topic;
    final TreeMap<Long, Long> cursors = new TreeMap<>();
    final Map<Long, Long> pendingSeeks = new HashMap<>();
    final Map<Long, SubscribeStream> readers = new HashMap<>();

    SubscriptionState(Subscription config, TopicState topic) {
        this.config = config;
        this.topic = topic;
    }

    void commit(long partition, long offset) {
        topic.partition(partition);
        Errors.require(offset >= 0, "offset " + offset + " is negative");
        cursors.put(partition, offset);
    }

    /** The cursor moves only when a reader comes back for it, so that its last commits cannot undo the seek. */
    void seek(long partition, long offset) {
        topic.partition(partition).requireWithin(offset);
        pendingSeeks.put(partition, offset);
        endReader(partition, Errors.reset());
    }

    /** The least that a client can count on: the cursor moves at once, and the reader learns of it later. */
    void seekAtOnce(long partition, long offset) {
        topic.partition(partition).requireWithin(offset);
        commit(partition, offset);
        SubscribeStream reader = readers.get(partition);
        if (reader != null) {
            reader.endWhenAsked(Errors.reset());
        }
    }

    void endStreams(RuntimeException error) {
        List.copyOf(readers.values()).forEach(stream -> stream.end(error));
        List.copyOf(topic.committers).stream()
                .filter(stream -> stream.subscription == this)
                .forEach(stream -> stream.end(error));
    }

    void endReader(long partition, RuntimeException error) {
        SubscribeStream reader = readers.get(partition);
        if (reader != null) {
            reader.end(error);
        }
    }
}
