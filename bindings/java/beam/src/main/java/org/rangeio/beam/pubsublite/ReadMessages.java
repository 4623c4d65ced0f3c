package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.util.Map;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TupleTag;

/** Reads a subscription without end, in a job that can commit. */
final class ReadMessages extends PTransform<PBegin, PCollection<SequencedMessage>> {
    private static final long serialVersionUID = 1;

    private final SubscriptionSource source;

    ReadMessages(SubscriberOptions options) {
        source = new SubscriptionSource(options, 0, 1);
    }

    @Override
    public PCollection<SequencedMessage> expand(PBegin begin) {
        JobReads.add(begin.getPipeline().getOptions(), source);
        return begin.apply(Read.from(source));
    }

    @Override
    public void validate(
            PipelineOptions options,
            Map<TupleTag<?>, PCollection<?>> inputs,
            Map<TupleTag<?>, PCollection<?>> outputs) {
        if (!Flink.of(options).map(Flink::takesCheckpoints).orElse(true)) {
            throw new IllegalStateException("a Flink job without checkpoints would never commit what it reads from "
                    + source.subscription() + "; set --checkpointingInterval=MILLISECONDS, or bound the read with"
                    + " SubscriberOptions.withMaxNumRecords or withMaxReadTime");
        }
        JobReads.add(options, source);
        // Snapshots know the source by this transform's own name, and not by that of a step within it.
        Steps.replace(this, outputs.values().iterator().next().getPipeline().begin(), Read.from(source));
    }

    @Override
    protected String getKindString() {
        return "Read(SubscriptionSource)";
    }
}
