package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.Message;
import org.rangeio.Received;

class IdlePartitionTest {
    private static final AtomicLong COUNTED = new AtomicLong();

    @TempDir
    Path folder;

    /** Flink also gets a task that has no partition at all. */
    @ParameterizedTest(name = "on Flink: {0}")
    @ValueSource(booleans = {false, true})
    void aWindowClosesAlthoughOnePartitionIsIdle(boolean isFlink) throws Exception {
        COUNTED.set(0);
        TestTopic topic = TestTopic.embedded(folder, 2);
        Message message = Message.of("coffee").withKey("one key");
        topic.publish(message, message, message);
        assertEquals(
                1, topic.messages().stream().map(Received::partition).distinct().count());

        Pipeline pipeline = isFlink ? Runners.flink(folder, 3) : Runners.direct();
        pipeline.apply(PubsubLiteIO.read(topic.reading()))
                // Its timers, a day ahead, must not hold the window open either.
                .apply(PubsubLiteIO.deduplicate(
                        UuidDeduplicationOptions.newBuilder().build()))
                .apply(MapElements.into(TypeDescriptors.strings()).via(TestTopic::text))
                .apply(Window.into(FixedWindows.of(Duration.millis(500))))
                .apply(Combine.globally(Count.<String>combineFn()).withoutDefaults())
                .apply(MapElements.into(TypeDescriptors.longs()).via(count -> COUNTED.addAndGet(count)));

        Runners.whileRunning(pipeline, () -> {
            TestTopic.await("the first window closes", () -> COUNTED.get() == 3);
            topic.publish(message);
            TestTopic.await("a later window closes", () -> COUNTED.get() > 3);
        });
        assertEquals(4, COUNTED.get());
    }
}
