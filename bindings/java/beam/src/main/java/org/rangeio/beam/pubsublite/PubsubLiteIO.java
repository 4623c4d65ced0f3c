package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;

/** Reads and writes a partitioned log, in the place of Beam's class of this name. */
public final class PubsubLiteIO {
    private PubsubLiteIO() {}

    /**
     * Reads a subscription without end, from the runner's checkpoint or else the committed cursors. An element's
     * timestamp is its publish time, or the watermark if that is later. Cursors move when a checkpoint is finalised.
     */
    public static PTransform<PBegin, PCollection<SequencedMessage>> read(SubscriberOptions options) {
        return Read.from(new SubscriptionSource(requireNonNull(options, "options"), 0, 1));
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
