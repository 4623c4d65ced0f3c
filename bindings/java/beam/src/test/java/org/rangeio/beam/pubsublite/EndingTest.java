package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.pubsublite.TestTopic.await;
import static org.rangeio.beam.pubsublite.TestTopic.texts;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Filter;
import org.joda.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads that end, by a bound or a cancel, on the direct runner. */
class EndingTest {
    private static final Queue<String> READ = new ConcurrentLinkedQueue<>();

    private TestTopic topic;

    @BeforeEach
    void createTopic(@TempDir Path folder) throws IOException {
        topic = TestTopic.embedded(folder, 1);
        READ.clear();
    }

    private static Pipeline reading(SubscriberOptions options, String... arguments) {
        Pipeline pipeline = Runners.direct(arguments);
        pipeline.apply(PubsubLiteIO.read(options)).apply(Filter.by(read -> READ.add(TestTopic.text(read))));
        return pipeline;
    }

    @Test
    void aTimeEndsAReadThatHasTooFewMessages() throws IOException {
        topic.publish(texts(0, 3));
        reading(topic.reading().withMaxReadTime(Duration.standardSeconds(2)).withMaxNumRecords(4))
                .run()
                .waitUntilFinish();
        assertEquals(3, READ.size());
        assertEquals(3, topic.uncommitted());
    }

    @Test
    void aBoundOfZeroReadsNothingAndLessIsRefused() throws IOException {
        topic.publish(texts(0, 3));
        reading(topic.reading().withMaxNumRecords(0)).run().waitUntilFinish();
        reading(topic.reading().withMaxReadTime(Duration.ZERO)).run().waitUntilFinish();
        assertTrue(READ.isEmpty());
        assertThrows(IllegalArgumentException.class, () -> topic.reading().withMaxNumRecords(-1));
    }

    @ParameterizedTest
    @CsvSource({"use_deprecated_read,false", "use_sdf_read,false", "use_deprecated_read,true"})
    void aCancelLetsGoOfThePartitions(String experiment, boolean isBounded) throws Exception {
        SubscriberOptions first = isBounded ? topic.reading().withMaxNumRecords(100) : topic.reading();
        Runners.whileRunning(reading(first, "--experiments=" + experiment), () -> await("it reads", topic::isBusy));

        topic.publish(texts(0, 1));
        reading(topic.reading().withMaxNumRecords(1)).run().waitUntilFinish();
        assertTrue(READ.contains(texts(0, 1).get(0)));
    }
}
