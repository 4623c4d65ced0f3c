package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;
import org.apache.beam.sdk.util.CoderUtils;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.Cursor;

/** What the first release left in snapshots. It must keep opening, and a later version must be refused. */
class StoredFormsTest {
    private static final String SOURCE =
            "rO0ABXNyAChvcmcucmFuZ2Vpby5iZWFtLnB1YnN1YmxpdGUuU3RvcmVkU291cmNlAAAAAAAAAAEMAAB4cHcNAQAAAA"
                    + "IAAAADAAAAAXQAOHByb2plY3RzL3Nob3AvbG9jYXRpb25zL3VzLWVhc3QxLWIvc3Vic2NyaXB0aW9ucy9iaWxsaW5n"
                    + "dAAJb3JkZXJzLmRidAAFdG9waWN0AAZvcmRlcnN4";
    private static final int SOURCE_VERSION_AT = 63;

    private static SubscriptionSource open(byte[] stored) throws IOException, ClassNotFoundException {
        return (SubscriptionSource) new ObjectInputStream(new ByteArrayInputStream(stored)).readObject();
    }

    @Test
    void aSource() throws Exception {
        byte[] stored = Base64.getDecoder().decode(SOURCE);
        SubscriptionSource source = open(stored);
        assertEquals("projects/shop/locations/us-east1-b/subscriptions/billing", source.subscription());
        assertEquals("orders.db", source.options.log.address());
        assertEquals(Map.of("topic", "orders"), source.options.log.all());
        assertEquals(List.of(2, 3), List.of(source.first, source.step));
        assertArrayEquals(stored, CoderUtils.encodeToByteArray(SerializableCoder.of(SubscriptionSource.class), source));

        stored[SOURCE_VERSION_AT] = 99;
        assertThrows(InvalidObjectException.class, () -> open(stored));
    }

    @Test
    void aCheckpoint() throws IOException {
        byte[] stored = {1, 2, 0, 5, 3, 9, -128, 0, 0, 0, 0, 0, 0, 42};
        Checkpoint checkpoint = CoderUtils.decodeFromByteArray(Checkpoint.CODER, stored);
        assertEquals(List.of(new Cursor(0, 5), new Cursor(3, 9)), checkpoint.cursors);
        assertEquals(new Instant(42), checkpoint.watermark);
        assertEquals("", checkpoint.history);

        stored[0] = 99;
        assertThrows(CoderException.class, () -> CoderUtils.decodeFromByteArray(Checkpoint.CODER, stored));
    }

    @Test
    void aCheckpointWithItsHistory() throws IOException {
        byte[] stored = {2, 1, 3, 9, -128, 0, 0, 0, 0, 0, 0, 42, 2, '{', '}'};
        Checkpoint checkpoint = CoderUtils.decodeFromByteArray(Checkpoint.CODER, stored);
        assertEquals(List.of(new Cursor(3, 9)), checkpoint.cursors);
        assertEquals("{}", checkpoint.history);
        assertArrayEquals(stored, CoderUtils.encodeToByteArray(Checkpoint.CODER, checkpoint));
    }

    /** Flink finds a step's state by its name. */
    @Test
    void theStepsKeepTheirNames(@TempDir Path folder) throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Pipeline pipeline = Runners.flink(folder, 1);
        pipeline.apply(PubsubLiteIO.read(topic.reading()))
                .apply("Unwrap", TestTopic.unwrap())
                .apply(PubsubLiteIO.addUuids())
                .apply(PubsubLiteIO.write(topic.writing()));
        Runners.whileRunning(pipeline, () -> {});
        List<String> names = Steps.of(pipeline).stream().map(Node::getFullName).collect(Collectors.toList());
        assertTrue(
                names.containsAll(List.of(
                        "Read(SubscriptionSource)",
                        "AddUuids/AwaitCheckpoint/ParMultiDo(AwaitCheckpoint)",
                        "WriteMessages/Publish/ParMultiDo(Publish)")),
                names::toString);
    }

    @Test
    void theCoderKeepsTheNameThatFlinkStores() {
        assertEquals(
                "org.rangeio.beam.pubsublite.Checkpoint$CheckpointCoder",
                Checkpoint.CODER.getClass().getName());
    }
}
