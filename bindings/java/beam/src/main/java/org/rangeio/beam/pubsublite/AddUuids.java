package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.StreamingOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptor;

/** Draws ids, and has the runner store them before a later step can publish one. */
final class AddUuids extends PTransform<PCollection<PubSubMessage>, PCollection<PubSubMessage>> {
    private static final long serialVersionUID = 1;

    /** Enough to spread the work, and few enough that a key's bundle holds more than one message. */
    private static final int SHUFFLE_KEYS = 1000;

    private static final String FLINK = "org.apache.beam.runners.flink.";

    @Override
    public PCollection<PubSubMessage> expand(PCollection<PubSubMessage> messages) {
        PCollection<PubSubMessage> shuffled = messages.apply(
                        "DrawIds",
                        MapElements.into(TypeDescriptor.of(PubSubMessage.class)).via(AddUuids::withNewId))
                .apply("StoreIds", Reshuffle.<PubSubMessage>viaRandomKey().withNumBuckets(SHUFFLE_KEYS));
        PipelineOptions options = messages.getPipeline().getOptions();
        // A batch job takes no checkpoints, whatever its options say.
        boolean isStreaming = messages.isBounded() == PCollection.IsBounded.UNBOUNDED
                || options.as(StreamingOptions.class).isStreaming();
        return isStreaming && isFlinkWithCheckpoints(options)
                ? shuffled.apply("AwaitCheckpoint", ParDo.of(new AwaitCheckpointFn()))
                : shuffled;
    }

    private static PubSubMessage withNewId(PubSubMessage message) {
        AttributeValues id =
                AttributeValues.newBuilder().addValues(Uuid.random().value()).build();
        return message.toBuilder().putAttributes(Uuid.DEFAULT_ATTRIBUTE, id).build();
    }

    /**
     * Flink's shuffle stores nothing, so a restart would draw other ids. Stable input cannot be asked for everywhere:
     * some runners refuse it, as Flink does without exactly-once checkpoints.
     */
    private static boolean isFlinkWithCheckpoints(PipelineOptions options) {
        Class<?> runner = options.getRunner();
        if (!runner.getName().startsWith(FLINK)) {
            return false;
        }
        try {
            Class<? extends PipelineOptions> type = Class.forName(
                            FLINK + "FlinkPipelineOptions", true, runner.getClassLoader())
                    .asSubclass(PipelineOptions.class);
            PipelineOptions flink = options.as(type);
            return (Long) type.getMethod("getCheckpointingInterval").invoke(flink) > 0
                    && "EXACTLY_ONCE"
                            .equals(type.getMethod("getCheckpointingMode").invoke(flink));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot tell whether Flink takes checkpoints", e);
        }
    }

    private static final class AwaitCheckpointFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        @RequiresStableInput
        @ProcessElement
        public void pass(@Element PubSubMessage message, OutputReceiver<PubSubMessage> out) {
            out.output(message);
        }
    }
}
