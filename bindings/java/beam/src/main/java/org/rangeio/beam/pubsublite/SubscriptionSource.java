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

    /** The same for all splits of a read, in every job that has it. */
    String name() {
        return options.log.address() + " " + subscription() + (topic() == null ? "" : " " + topic());
    }

    /** This source's partitions, as they are now. */
    List<Integer> partitions(Log log) throws IOException {
        int count = topic() == null ? log.partitionCount(subscription()) : log.partitionCount(subscription(), topic());
        return IntStream.iterate(first, partition -> partition < count, partition -> partition + step)
                .boxed()
                .collect(Collectors.toList());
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
        return new SubscriptionReader(
                JobReads.update(pipelineOptions, this), restored == null ? Checkpoint.NONE : restored);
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
        builder.add(DisplayData.item("subscription", subscription()))
                .add(DisplayData.item("log", options.log.address()));
    }

    private Object writeReplace() {
        return new StoredSource(this);
    }
}
