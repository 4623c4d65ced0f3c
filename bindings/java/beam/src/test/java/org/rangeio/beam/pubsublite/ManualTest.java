package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.cloud.pubsublite.SubscriptionPath;
import com.google.cloud.pubsublite.TopicPath;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.Log;

/** Runs the code in docs/using/beam-pubsublite.md. The core's PagesTest checks that all of it is here. */
class ManualTest {
    @Test
    void theExampleGivesItsResult(@TempDir Path folder) throws Exception {
        String address = folder.resolve("rangeio.db").toString();
        TestTopic topic = new TestTopic(address, "orders", 2);
        try (Log log = Log.open(address)) {
            log.createSubscription("billing", "orders");
        }
        Pipeline pipeline = Runners.direct();
        PCollection<PubSubMessage> orders =
                pipeline.apply(Create.of(TestTopic.proto("coffee"), TestTopic.proto("tea")));

        PublisherOptions writing = PublisherOptions.newBuilder()
                .setTopicPath(TopicPath.parse("projects/shop/locations/us-east1-b/topics/orders"))
                .setLogAddress(address)
                .build();
        orders.apply(PubsubLiteIO.addUuids()).apply(PubsubLiteIO.write(writing));

        SubscriberOptions reading = SubscriberOptions.newBuilder()
                .setSubscriptionPath(SubscriptionPath.parse("projects/shop/locations/us-east1-b/subscriptions/billing"))
                .setLogAddress(address)
                .setLogOptions(Map.of("buffer_bytes", "16MiB"))
                .build();
        PCollection<SequencedMessage> toBill = pipeline.apply(PubsubLiteIO.read(reading))
                .apply(PubsubLiteIO.deduplicate(
                        UuidDeduplicationOptions.newBuilder().build()));

        Tally tally = Tally.of(toBill);
        Runners.whileRunning(pipeline, () -> {
            TestTopic.await("both are written", () -> topic.contents().size() == 2);
            assertEquals(List.of("coffee", "tea"), tally.finish(topic));
        });
    }

    @Test
    void theBoundedReadEnds(@TempDir Path folder) throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 3);
        topic.publish(TestTopic.texts(0, 150));
        SubscriberOptions reading = topic.reading();
        Pipeline pipeline = Runners.direct();

        PCollection<SequencedMessage> sample = pipeline.apply(
                PubsubLiteIO.read(reading.withMaxNumRecords(100).withMaxReadTime(Duration.standardMinutes(1))));

        assertEquals(PCollection.IsBounded.BOUNDED, sample.isBounded());
        PAssert.thatSingleton(sample.apply(Count.globally())).isEqualTo(100L);
        pipeline.run().waitUntilFinish();
        assertEquals(150, topic.uncommitted());
    }
}
