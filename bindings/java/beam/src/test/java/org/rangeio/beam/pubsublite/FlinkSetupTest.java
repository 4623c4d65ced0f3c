package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.pubsublite.TestTopic.await;
import static org.rangeio.beam.pubsublite.TestTopic.texts;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkRunner;
import org.apache.beam.runners.portability.JobServerStandIn;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.PCollection;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way to set a Flink job up either writes every message with a stored id, or is refused. */
class FlinkSetupTest {
    private static final List<String> TEXTS = texts(0, 20);
    private static final AtomicInteger ARRIVED = new AtomicInteger();

    /** So the only checkpoint is the one at the end. */
    private static final long NEVER = 1_000_000_000L;

    @TempDir
    Path folder;

    private TestTopic topic;

    /** What comes between addUuids and the write. */
    enum Between {
        NOTHING(messages -> messages),
        NO_CHAINING(messages -> messages, "pipeline.operator-chaining.enabled: false"),
        A_FILTER(messages -> messages.apply(Filter.by(message -> true))),
        A_SHUFFLE(messages -> messages.apply(Reshuffle.viaRandomKey())),
        A_BUFFER(messages -> messages.apply(ParDo.of(new BufferFn()))),
        MORE_IDS(messages -> messages.apply("Again", PubsubLiteIO.addUuids()));

        final UnaryOperator<PCollection<PubSubMessage>> steps;
        final String[] configuration;

        Between(UnaryOperator<PCollection<PubSubMessage>> steps, String... configuration) {
            this.steps = steps;
            this.configuration = configuration;
        }
    }

    @BeforeEach
    void createTopic() throws IOException {
        topic = TestTopic.embedded(folder, 1);
        ARRIVED.set(0);
    }

    private Pipeline flink(Consumer<FlinkPipelineOptions> settings, String... configuration) throws IOException {
        Pipeline pipeline = Runners.flink(folder, 2, configuration);
        FlinkPipelineOptions options = pipeline.getOptions().as(FlinkPipelineOptions.class);
        options.setAttachedMode(true);
        options.setShutdownSourcesAfterIdleMs(0L);
        options.setCheckpointingInterval(NEVER);
        settings.accept(options);
        return pipeline;
    }

    private static PCollection<PubSubMessage> create(Pipeline pipeline) {
        return pipeline.apply(Create.of(TEXTS.stream().map(TestTopic::proto).collect(Collectors.toList())));
    }

    private Pipeline write(PCollection<PubSubMessage> messages, Between between) {
        between.steps.apply(messages.apply(PubsubLiteIO.addUuids())).apply(PubsubLiteIO.write(topic.writing()));
        return messages.getPipeline();
    }

    @ParameterizedTest
    @EnumSource
    void aJobThatEndsWritesWhatItHolds(Between between) throws IOException {
        write(create(flink(options -> {}, between.configuration)), between).run();
        assertEquals(TEXTS, topic.contents());
    }

    @ParameterizedTest
    @EnumSource(names = {"NOTHING", "A_SHUFFLE"})
    void aDrainWritesWhatIsHeldAndCommits(Between between) throws Exception {
        TestTopic input = new TestTopic(topic.address, "input", 2);
        input.publish(TEXTS);
        Pipeline pipeline = flink(options -> {
            options.setAttachedMode(false);
            options.setStreaming(false);
        });
        PCollection<PubSubMessage> read = pipeline.apply(PubsubLiteIO.read(input.reading()))
                .apply(TestTopic.unwrap())
                .apply("Count", Filter.by(message -> ARRIVED.incrementAndGet() > 0));
        PipelineResult running = write(read, between).run();
        try {
            await("all is read", () -> ARRIVED.get() == TEXTS.size());
            // Time for a write that did not wait to show itself.
            Thread.sleep(500);
            assertEquals(List.of(), topic.contents());
        } finally {
            Runners.flinkClient(running)
                    .stopWithSavepoint(true, folder.toUri().toString(), SavepointFormatType.CANONICAL);
        }
        // The cluster ends with the job, and may not answer.
        await(
                "all is written and committed",
                () -> topic.contents().size() >= TEXTS.size() && input.uncommitted() == 0);
        assertEquals(TEXTS, topic.contents());
        await("the job has let go", () -> !input.isBusy());
    }

    private void assertRefused(String advice, Pipeline pipeline, Consumer<Pipeline> steps) throws IOException {
        Exception refusal = assertThrows(IllegalStateException.class, () -> {
            steps.accept(pipeline);
            pipeline.run();
        });
        assertTrue(refusal.getMessage().contains(advice), refusal::getMessage);
        assertEquals(List.of(), topic.contents());
    }

    @Test
    void whatWouldLoseMessagesOrLetCopiesThroughIsRefused() throws IOException {
        Consumer<Pipeline> write = pipeline -> write(create(pipeline), Between.NOTHING);
        assertRefused("--checkpointingInterval", flink(options -> options.setCheckpointingInterval(-1L)), write);
        assertRefused("EXACTLY_ONCE", flink(options -> options.setCheckpointingMode("AT_LEAST_ONCE")), write);
        assertRefused("--streaming", flink(options -> options.setStreaming(false)), write);
        assertRefused(Flink.FINAL_CHECKPOINT, flink(options -> {}, Flink.FINAL_CHECKPOINT + ": false"), write);
        assertRefused("--runner", flink(options -> options.setRunner(JobServerStandIn.class)), write);
        assertRefused(
                "Pipeline.create",
                flink(options -> options.setRunner(DirectRunner.class)),
                write.andThen(pipeline -> pipeline.getOptions().setRunner(FlinkRunner.class)));
        assertRefused(
                "--enableStableInputDrain",
                flink(options -> {}),
                pipeline -> write(create(pipeline).apply(ParDo.of(new StableFn())), Between.NOTHING));
        assertRefused(
                "PubsubLiteIO.write",
                flink(options -> {}),
                pipeline -> Between.A_BUFFER.steps.apply(create(pipeline).apply(PubsubLiteIO.addUuids())));
        assertRefused(
                "--checkpointingInterval",
                flink(options -> options.setCheckpointingInterval(-1L)),
                pipeline -> pipeline.apply(PubsubLiteIO.read(topic.reading())));
    }

    @Test
    void checkpointsFromFlinksOwnConfigurationLetAReadCommit() throws Exception {
        topic.publish(TEXTS);
        Pipeline pipeline = flink(
                options -> {
                    options.setAttachedMode(false);
                    options.setCheckpointingInterval(-1L);
                },
                "execution.checkpointing.interval: 200 ms");
        pipeline.apply(PubsubLiteIO.read(topic.reading()));
        Runners.whileRunning(pipeline, () -> await("all is committed", () -> topic.uncommitted() == 0));
    }

    @Test
    void aBoundedReadNeedsNoCheckpoints() throws IOException {
        TestTopic input = new TestTopic(topic.address, "input", 2);
        input.publish(TEXTS);
        Pipeline pipeline = flink(options -> {
            options.setStreaming(false);
            options.setCheckpointingInterval(-1L);
        });
        pipeline.apply(PubsubLiteIO.read(input.reading().withMaxNumRecords(TEXTS.size())))
                .apply(TestTopic.unwrap())
                .apply(PubsubLiteIO.write(topic.writing()));
        pipeline.run();
        assertEquals(TEXTS, topic.contents());
    }

    private static final class BufferFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        private final ArrayList<PubSubMessage> kept = new ArrayList<>();

        @ProcessElement
        public void keep(@Element PubSubMessage message) {
            kept.add(message);
        }

        @FinishBundle
        public void release(FinishBundleContext context) {
            kept.forEach(
                    message -> context.output(message, GlobalWindow.INSTANCE.maxTimestamp(), GlobalWindow.INSTANCE));
            kept.clear();
        }
    }

    private static final class StableFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        @RequiresStableInput
        @ProcessElement
        public void pass(@Element PubSubMessage message, OutputReceiver<PubSubMessage> out) {
            out.output(message);
        }
    }
}
