package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.extensions.protobuf.ProtoCoder;
import org.apache.beam.sdk.io.UnboundedSource;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.rangeio.Log;
import org.rangeio.PartitionStatus;

/**
 * Every {@code step}th partition of a subscription, from {@code first} on. A runner splits only once, and this way a
 * partition that is added later already belongs to one of the splits.
 */
final class SubscriptionSource extends UnboundedSource<SequencedMessage, Checkpoint> {
    private static final long serialVersionUID = 1;

    final SubscriberOptions options;
    final int first;
    final int step;

    SubscriptionSource(SubscriberOptions options, int first, int step) {
        this.options = options;
        this.first = first;
        this.step = step;
    }

    String subscription() {
        return options.subscriptionPath().toString();
    }

    /** Null unless an option names it. */
    String topic() {
        return options.log.using().get("topic");
    }

    /** This source's partitions, as they are now. */
    List<PartitionStatus> partitions(Log log) throws IOException {
        List<PartitionStatus> all = topic() == null ? log.status(subscription()) : log.status(subscription(), topic());
        return all.stream().filter(status -> status.partition() % step == first).collect(Collectors.toList());
    }

    @Override
    public List<SubscriptionSource> split(int desired, PipelineOptions pipelineOptions) throws IOException {
        try (Log log = options.log.open()) {
            int count = Math.max(1, Math.min(desired, partitions(log).size()));
            return IntStream.range(0, count)
                    .mapToObj(index -> new SubscriptionSource(options, first + index * step, step * count))
                    .collect(Collectors.toList());
        }
    }

    @Override
    public SubscriptionReader createReader(PipelineOptions pipelineOptions, Checkpoint restored) {
        return new SubscriptionReader(this, restored == null ? Checkpoint.NONE : restored);
    }

    @Override
    public Coder<Checkpoint> getCheckpointMarkCoder() {
        return Checkpoint.CODER;
    }

    @Override
    public Coder<SequencedMessage> getOutputCoder() {
        return ProtoCoder.of(SequencedMessage.class);
    }

    @Override
    public void populateDisplayData(DisplayData.Builder builder) {
        // The log's options may hold passwords.
        builder.add(DisplayData.item("subscription", subscription()))
                .add(DisplayData.item("log", options.log.address()));
    }

    private Object writeReplace() {
        return new StoredSource(this);
    }
}
