package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.Cursor;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.extensions.protobuf.ProtoCoder;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.testing.TestPipeline;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.Deduplicate;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class DeduplicateTest {
    private static final TestStream.Builder<SequencedMessage> STREAM =
            TestStream.create(ProtoCoder.of(SequencedMessage.class));
    private static final UuidDeduplicationOptions DEFAULTS =
            UuidDeduplicationOptions.newBuilder().build();

    private static Instant hour(long hours) {
        return Instant.EPOCH.plus(Duration.standardHours(hours));
    }

    /** A message whose offset is its hour. */
    private static TimestampedValue<SequencedMessage> at(long hours, String... ids) {
        PubSubMessage.Builder message = TestTopic.proto("coffee").toBuilder();
        AttributeValues.Builder values = AttributeValues.newBuilder();
        for (String id : ids) {
            message.putAttributes(
                    Uuid.DEFAULT_ATTRIBUTE,
                    values.addValues(ByteString.copyFromUtf8(id)).build());
        }
        SequencedMessage read = SequencedMessage.newBuilder()
                .setMessage(message)
                .setCursor(Cursor.newBuilder().setOffset(hours))
                .build();
        return TimestampedValue.of(read, hour(hours));
    }

    private static void expect(
            List<Long> hours,
            UuidDeduplicationOptions options,
            WindowFn<Object, ?> windows,
            TestStream.Builder<SequencedMessage> stream) {
        Pipeline pipeline = Runners.direct();
        PCollection<Long> kept = pipeline.apply(stream.advanceWatermarkToInfinity())
                .apply(Window.into(windows))
                .apply(PubsubLiteIO.deduplicate(options))
                .apply(MapElements.into(TypeDescriptors.longs())
                        .via(read -> read.getCursor().getOffset()));
        PAssert.that(kept).containsInAnyOrder(hours);
        PipelineResult result = pipeline.run();
        result.waitUntilFinish();
        TestPipeline.verifyPAssertsSucceeded(pipeline, result);
    }

    @Test
    void anIdLastsADayFromItsFirstMessageEvenIfThatCameBeforeAnyWatermark() {
        expect(
                List.of(0L, 2L, 25L),
                DEFAULTS,
                new GlobalWindows(),
                STREAM.addElements(at(0, "a"))
                        .advanceWatermarkTo(hour(1))
                        .addElements(at(1, "a"), at(2, "b"))
                        .advanceWatermarkTo(hour(23))
                        .addElements(at(23, "a"))
                        .advanceWatermarkTo(hour(25))
                        .addElements(at(25, "a"), at(26, "b")));
    }

    @Test
    void eachWindowHasItsOwnIds() {
        expect(
                List.of(0L, 2L),
                DEFAULTS,
                FixedWindows.of(Duration.standardHours(2)),
                STREAM.addElements(at(0, "a")).addElements(at(1, "a"), at(2, "a")));
    }

    @Test
    void theExtractorTheTimeDomainAndTheDurationCanBeChosen() {
        UuidDeduplicationOptions options = UuidDeduplicationOptions.newBuilder()
                .setUuidExtractor(read -> Uuid.of(read.getMessage().getKey()))
                .setDeduplicate(
                        Deduplicate.<Uuid, SequencedMessage>keyedValues().withDuration(Duration.standardMinutes(3)))
                .build();
        expect(
                List.of(0L, 101L),
                options,
                new GlobalWindows(),
                STREAM.addElements(at(0))
                        .advanceWatermarkTo(hour(100))
                        .advanceProcessingTime(Duration.standardMinutes(2))
                        .addElements(at(100))
                        .advanceProcessingTime(Duration.standardMinutes(2))
                        .addElements(at(101)));
    }

    @Test
    void aMessageWithoutExactlyOneIdFailsThePipeline() {
        for (String[] ids : new String[][] {{}, {"a", "b"}}) {
            Exception failure = assertThrows(
                    Pipeline.PipelineExecutionException.class,
                    () -> expect(List.of(), DEFAULTS, new GlobalWindows(), STREAM.addElements(at(7, ids))));
            assertTrue(failure.getMessage().contains("offset 7 has " + ids.length + " values"), failure::toString);
        }
    }
}
