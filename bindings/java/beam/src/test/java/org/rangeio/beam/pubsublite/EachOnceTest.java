package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.pubsublite.TestTopic.await;
import static org.rangeio.beam.pubsublite.TestTopic.texts;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.PCollection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.Cursor;
import org.rangeio.Log;

/** All four transforms in one pipeline, with copies in the log. Tasks share the test's static fields. */
class EachOnceTest {
    private static final String FATAL = texts(150, 151).get(0);
    private static final AtomicBoolean HAS_FAILED = new AtomicBoolean();
    private static final Queue<String> READ = new ConcurrentLinkedQueue<>();
    private static final Set<String> READERS = ConcurrentHashMap.newKeySet();

    @TempDir
    Path folder;

    /** Portable runners take the second way, and read through a splittable DoFn. */
    @ParameterizedTest
    @ValueSource(strings = {"use_deprecated_read", "use_sdf_read"})
    void onTheDirectRunnerWithTheEmbeddedLog(String experiment) throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 5);
        List<String> texts = texts(0, 100);
        Pipeline pipeline = Runners.direct("--experiments=" + experiment);
        PCollection<PubSubMessage> withIds = pipeline.apply(
                        Create.of(texts.stream().map(TestTopic::proto).collect(Collectors.toList())))
                .apply(PubsubLiteIO.addUuids());
        // This runner never retries, so every bundle is given to a second write.
        withIds.apply("Write", PubsubLiteIO.write(topic.writing()));
        withIds.apply("Retry", PubsubLiteIO.write(topic.writing()));
        Tally tally = Tally.of(deduplicated(pipeline.apply(PubsubLiteIO.read(topic.reading()))));

        Runners.whileRunning(pipeline, () -> {
            await("each message is in the log twice", () -> topic.contents().size() == 2 * texts.size());
            assertEquals(texts, tally.finish(topic));
            assertTrue(topic.uncommitted() < texts.size());
        });
    }

    @Test
    void onFlinkWithKafkaAcrossARestart() throws Exception {
        try (Broker broker = new Broker()) {
            TestTopic input = new TestTopic(broker.address, "input", 2);
            TestTopic topic = new TestTopic(broker.address, "orders", 3);
            Pipeline pipeline = Runners.flink(folder, 2);
            pipeline.apply("Input", PubsubLiteIO.read(input.reading()))
                    .apply(TestTopic.unwrap())
                    .apply(PubsubLiteIO.addUuids())
                    .apply(ParDo.of(new FailOnceStoredFn(topic)))
                    .apply(PubsubLiteIO.write(topic.writing()));
            Tally tally = Tally.of(deduplicated(
                    pipeline.apply(PubsubLiteIO.read(topic.reading())).apply(ParDo.of(new NoteReadingFn()))));

            List<String> early = texts(0, 100);
            Runners.whileRunning(pipeline, () -> {
                input.publish(early);
                await(
                        "a checkpoint covers the early messages",
                        () -> READ.size() == early.size() && topic.uncommitted() == 0);
                input.publish(texts(100, 200));
                await("the retry has left a copy", () -> {
                    List<String> stored = topic.contents();
                    return stored.containsAll(texts(0, 200)) && Collections.frequency(stored, FATAL) == 2;
                });
                assertEquals(texts(0, 200), tally.finish(topic));
                await("all is committed", () -> topic.uncommitted() == 0 && input.uncommitted() == 0);
            });

            assertEquals(Set.of("(1/2)#0", "(2/2)#0", "(1/2)#1", "(2/2)#1"), READERS);
            // Not read again, yet in the tally: both the offsets and the state came from the checkpoint.
            assertEquals(early, READ.stream().filter(early::contains).sorted().collect(Collectors.toList()));
        }
    }

    private static PCollection<SequencedMessage> deduplicated(PCollection<SequencedMessage> messages) {
        return messages.apply(
                PubsubLiteIO.deduplicate(UuidDeduplicationOptions.newBuilder().build()));
    }

    /** Fails the job after the write has stored a message, and before a checkpoint can cover that. */
    private static final class FailOnceStoredFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        private final TestTopic topic;

        FailOnceStoredFn(TestTopic topic) {
            this.topic = topic;
        }

        @ProcessElement
        public void pass(@Element PubSubMessage message, OutputReceiver<PubSubMessage> out) throws Exception {
            out.output(message);
            if (message.getData().toStringUtf8().equals(FATAL) && !HAS_FAILED.getAndSet(true)) {
                await("the message is stored", () -> topic.contents().contains(FATAL));
                // A reader that went by the cursors would now read everything again.
                try (Log log = Log.open(topic.address)) {
                    log.commit(topic.name, List.of(new Cursor(0, 0), new Cursor(1, 0), new Cursor(2, 0)));
                }
                throw new IllegalStateException("the task broke");
            }
        }
    }

    private static final class NoteReadingFn extends DoFn<SequencedMessage, SequencedMessage> {
        private static final long serialVersionUID = 1;

        @ProcessElement
        public void note(@Element SequencedMessage read, OutputReceiver<SequencedMessage> out) {
            // Flink names a task's thread after its index and its attempt.
            READERS.add(Thread.currentThread().getName().replaceFirst(".*(\\(\\d+/\\d+\\)#\\d+).*", "$1"));
            READ.add(TestTopic.text(read));
            out.output(read);
        }
    }
}
