package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Create;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.Log;
import org.rangeio.Message;
import org.rangeio.Publisher;
import org.rangeio.RangeioException;
import org.rangeio.Received;

class WriteTest {
    @TempDir
    Path folder;

    private static AttributeValues values(ByteString... values) {
        return AttributeValues.newBuilder().addAllValues(List.of(values)).build();
    }

    private static List<SequencedMessage> stored(TestTopic topic) throws IOException {
        return topic.messages().stream().map(Protos::toProto).collect(Collectors.toList());
    }

    @Test
    void aFinishedBundleIsInTheLogWithEveryPartOfItsMessages() throws IOException {
        TestTopic topic = TestTopic.embedded(folder, 1);
        ByteString binary = ByteString.copyFrom(new byte[] {-1, 0});
        List<PubSubMessage> messages = List.of(
                TestTopic.proto("coffee").toBuilder()
                        .putAttributes(
                                "several", values(binary, ByteString.EMPTY, ByteString.copyFromUtf8("é"), binary))
                        .putAttributes("none", values())
                        .setEventTime(Timestamp.newBuilder().setSeconds(-5).setNanos(123_456_789))
                        .build(),
                PubSubMessage.newBuilder()
                        .setEventTime(Timestamp.getDefaultInstance())
                        .build(),
                PubSubMessage.getDefaultInstance());
        // Only a flush can send the batch in time.
        WriteMessages.PublishFn write = new WriteMessages.PublishFn(topic.writing().toBuilder()
                .setLogOptions(Map.of("batch_delay", "3600"))
                .build());
        for (PubSubMessage message : messages) {
            write.publish(message);
        }
        write.flush();
        List<SequencedMessage> stored = stored(topic);
        write.close();

        assertEquals(messages, stored.stream().map(SequencedMessage::getMessage).collect(Collectors.toList()));
        assertEquals(2, stored.get(2).getCursor().getOffset());
    }

    @Test
    void anInterruptDuringTeardownLosesNothing() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Map<String, String> held = Map.of("batch_delay", "3600", "batch_messages", "100000", "batch_bytes", "64MiB");
        WriteMessages.PublishFn write = new WriteMessages.PublishFn(
                topic.writing().toBuilder().setLogOptions(held).build());
        for (int count = 0; count < 10_000; count++) {
            write.publish(TestTopic.proto("x".repeat(1000)));
        }
        FutureTask<Void> teardown = new FutureTask<>(() -> {
            write.close();
            return null;
        });
        Thread thread = new Thread(teardown);
        thread.start();
        Thread.sleep(10);
        thread.interrupt();
        thread.join();
        assertEquals(10_000, topic.messages().size());
    }

    @Test
    void aTombstoneIsToldFromEmptyDataAndStaysOne() throws IOException {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Message tombstone = Message.ofNullData().withKey("k");
        Message empty = Message.of("").withKey("k");
        try (Log log = Log.open(topic.address);
                Publisher publisher = log.publisher(topic.name)) {
            publisher.publishAll(
                    List.of(tombstone, empty, empty.withAttribute(PubsubLiteIO.TOMBSTONE_ATTRIBUTE, "true")));
        }
        List<PubSubMessage> read =
                stored(topic).stream().map(SequencedMessage::getMessage).collect(Collectors.toList());
        assertEquals(
                Map.of("x-rangeio-tombstone", values(ByteString.copyFromUtf8("true"))),
                read.get(0).getAttributesMap());
        assertEquals(Map.of(), read.get(1).getAttributesMap());

        WriteMessages.PublishFn write = new WriteMessages.PublishFn(topic.writing());
        for (PubSubMessage message : read) {
            write.publish(message);
        }
        write.publish(read.get(0).toBuilder()
                .setData(ByteString.copyFromUtf8("filled"))
                .build());
        write.close();
        assertEquals(
                List.of(tombstone, empty, empty, Message.of("filled").withKey("k")),
                topic.messages().stream().skip(3).map(Received::message).collect(Collectors.toList()));
    }

    @Test
    void aRefusedMessageFailsThePipeline() throws IOException {
        PublisherOptions options = TestTopic.embedded(folder, 1).writing().toBuilder()
                .setLogOptions(Map.of("max_message_bytes", "1000"))
                .build();
        Pipeline pipeline = Runners.direct();
        pipeline.apply(Create.of(TestTopic.proto("x".repeat(1000)))).apply(PubsubLiteIO.write(options));
        Exception failure = assertThrows(
                Pipeline.PipelineExecutionException.class, () -> pipeline.run().waitUntilFinish());
        assertTrue(failure.getCause() instanceof RangeioException, failure::toString);
    }

    @Test
    void addUuidsReplacesAnIdWithOneInBeamsForm() throws IOException {
        TestTopic topic = TestTopic.embedded(folder, 1);
        String attribute = "x-goog-pubsublite-dataflow-uuid";
        PubSubMessage message = TestTopic.proto("coffee").toBuilder()
                .putAttributes(attribute, values(ByteString.EMPTY, ByteString.EMPTY))
                .build();
        Pipeline pipeline = Runners.direct();
        pipeline.apply(Create.of(message, message))
                .apply(PubsubLiteIO.addUuids())
                .apply(PubsubLiteIO.write(topic.writing()));
        pipeline.run().waitUntilFinish();

        List<ByteString> ids = stored(topic).stream()
                .flatMap(read -> read.getMessage().getAttributesOrThrow(attribute).getValuesList().stream())
                .collect(Collectors.toList());
        assertEquals(2, ids.size());
        assertNotEquals(ids.get(0), ids.get(1));
        assertEquals(24, ids.get(0).size());
        ByteBuffer bits = Base64.getDecoder().decode(ids.get(0).asReadOnlyByteBuffer());
        UUID id = new UUID(bits.getLong(), bits.getLong());
        assertEquals(List.of(4, 2), List.of(id.version(), id.variant()));
    }
}
