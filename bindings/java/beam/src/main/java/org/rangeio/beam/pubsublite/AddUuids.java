package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import java.util.Map;
import java.util.Optional;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TypeDescriptor;

/** Draws ids, and has the runner store them before a later step can publish one. */
final class AddUuids extends PTransform<PCollection<PubSubMessage>, PCollection<PubSubMessage>> {
    private static final long serialVersionUID = 1;

    /** Enough to spread the work, and few enough that a key's bundle holds more than one message. */
    private static final int SHUFFLE_KEYS = 1000;

    private static final String PORTABLE = "org.apache.beam.runners.portability.";

    private boolean isForFlink;

    @Override
    public PCollection<PubSubMessage> expand(PCollection<PubSubMessage> messages) {
        isForFlink = check(messages.getPipeline().getOptions(), messages).isPresent();
        PCollection<PubSubMessage> shuffled = messages.apply(
                        "DrawIds",
                        MapElements.into(TypeDescriptor.of(PubSubMessage.class)).via(AddUuids::withNewId))
                .apply("StoreIds", Reshuffle.<PubSubMessage>viaRandomKey().withNumBuckets(SHUFFLE_KEYS));
        // Stable input cannot be asked for everywhere: some runners refuse it.
        return isForFlink ? shuffled.apply("AwaitCheckpoint", ParDo.of(new AwaitCheckpointFn())) : shuffled;
    }

    @Override
    public void validate(
            PipelineOptions options,
            Map<TupleTag<?>, PCollection<?>> inputs,
            Map<TupleTag<?>, PCollection<?>> outputs) {
        PCollection<?> messages = inputs.values().iterator().next();
        Optional<Flink> flink = check(options, messages);
        if (flink.isPresent() && !isForFlink) {
            throw new IllegalStateException("addUuids was applied before the runner was set to Flink, and so cannot"
                    + " store its ids; give Pipeline.create the options that name the runner");
        }
        flink.ifPresent(job -> FlinkHold.arrange(messages.getPipeline(), options, job));
    }

    /** Refuses what the options alone show to be unsafe. */
    private static Optional<Flink> check(PipelineOptions options, PCollection<?> messages) {
        if (options.getRunner().getName().startsWith(PORTABLE)) {
            throw new IllegalStateException("addUuids cannot tell whether a portable job server stores ids before they"
                    + " are written; set --runner to the engine's own, such as FlinkRunner");
        }
        Optional<Flink> flink = Flink.of(options);
        flink.ifPresent(
                job -> FlinkHold.requireCheckpoints(job, messages.isBounded() == PCollection.IsBounded.BOUNDED));
        return flink;
    }

    private static PubSubMessage withNewId(PubSubMessage message) {
        AttributeValues id =
                AttributeValues.newBuilder().addValues(Uuid.random().value()).build();
        return message.toBuilder().putAttributes(Uuid.DEFAULT_ATTRIBUTE, id).build();
    }

    static final class AwaitCheckpointFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        @RequiresStableInput
        @ProcessElement
        public void pass(@Element PubSubMessage message, OutputReceiver<PubSubMessage> out) {
            out.output(message);
        }
    }
}
