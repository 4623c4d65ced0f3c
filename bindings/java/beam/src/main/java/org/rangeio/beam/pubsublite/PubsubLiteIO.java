package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;

/** Reads and writes a partitioned log, in the place of Beam's class of this name. */
public final class PubsubLiteIO {
    /**
     * The attribute that stands for null data, which deletes its key from a compacted Kafka topic. A read sets it to
     * "true". A write stores null data for a message that has this value and no data. It is never stored itself.
     */
    public static final String TOMBSTONE_ATTRIBUTE = "x-rangeio-tombstone";

    private PubsubLiteIO() {}

    /**
     * Reads a subscription without end, from the runner's checkpoint or else the committed cursors. An element's
     * timestamp is its publish time, or the watermark if that is later. Cursors move when a checkpoint is finalised.
     *
     * <p>{@link SubscriberOptions#withMaxNumRecords} and {@link SubscriberOptions#withMaxReadTime} bound the read.
     */
    public static PTransform<PBegin, PCollection<SequencedMessage>> read(SubscriberOptions options) {
        return requireNonNull(options, "options").isBounded() ? new ReadSome(options) : new ReadMessages(options);
    }

    /** Publishes each message at least once: a bundle that is retried is published again. */
    public static PTransform<PCollection<PubSubMessage>, PDone> write(PublisherOptions options) {
        return new WriteMessages(requireNonNull(options, "options"));
    }

    /** Gives each message a new id, which a retried write sends again unchanged. It does not keep their order. */
    public static PTransform<PCollection<PubSubMessage>, PCollection<PubSubMessage>> addUuids() {
        return new AddUuids();
    }

    /** Drops messages whose id has been seen in their window, in any partition. */
    public static PTransform<PCollection<SequencedMessage>, PCollection<SequencedMessage>> deduplicate(
            UuidDeduplicationOptions options) {
        return new DropCopies(requireNonNull(options, "options"));
    }
}
