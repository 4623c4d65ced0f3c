package org.rangeio.beam.pubsublite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.pubsublite.TestTopic.await;
import static org.rangeio.beam.pubsublite.TestTopic.texts;

import com.google.cloud.pubsublite.SubscriptionPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.io.UnboundedSource.UnboundedReader;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.util.SerializableUtils;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.Cursor;
import org.rangeio.Log;
import org.rangeio.RangeioException;

/** Calls the source as a runner does. */
class ReaderTest {
    private final List<SubscriptionReader> opened = new ArrayList<>();
    private final List<String> seen = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void closeReaders() {
        opened.forEach(SubscriptionReader::close);
    }

    private static SubscriptionSource source(TestTopic topic) {
        return new SubscriptionSource(topic.reading(), 0, 1);
    }

    /** The source and the checkpoint arrive as they would on another worker. */
    private SubscriptionReader start(SubscriptionSource source, Checkpoint checkpoint) throws IOException {
        SubscriptionReader reader = SerializableUtils.clone(source)
                .createReader(null, checkpoint == null ? null : CoderUtils.clone(Checkpoint.CODER, checkpoint));
        opened.add(reader);
        if (reader.start()) {
            seen.add(TestTopic.text(reader.getCurrent()));
        }
        return reader;
    }

    private void readUntil(int total, SubscriptionReader... readers) throws Exception {
        await(total + " messages are read", () -> {
            for (SubscriptionReader reader : readers) {
                while (seen.size() < total && reader.advance()) {
                    seen.add(TestTopic.text(reader.getCurrent()));
                }
            }
            return seen.size() == total;
        });
    }

    private static void grow(TestTopic topic, int partitions) throws IOException {
        try (Log log = Log.open(topic.address)) {
            log.growTopic(topic.name, partitions);
        }
    }

    @Test
    void onlyFinalisingCommitsAndOnlyWhatItsCheckpointCovers() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 10));
        SubscriptionReader reader = start(source(topic), null);
        readUntil(3, reader);
        Checkpoint first = reader.getCheckpointMark();
        readUntil(7, reader);
        Checkpoint second = reader.getCheckpointMark();
        readUntil(10, reader);
        assertEquals(10, topic.uncommitted());

        first.finalizeCheckpoint();
        assertEquals(7, topic.uncommitted());
        reader.close();
        assertEquals(7, topic.uncommitted());
        second.finalizeCheckpoint();
        assertEquals(3, topic.uncommitted());

        seen.clear();
        readUntil(3, start(source(topic), null));
        assertEquals(texts(7, 10), seen);
    }

    @Test
    void aCheckpointOutranksTheCursorsEvenInPartitionsThatItDoesNotKnow() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 2);
        topic.publish(texts(0, 20));
        SubscriptionReader reader = start(source(topic), null);
        readUntil(5, reader);
        Checkpoint old = reader.getCheckpointMark();
        grow(topic, 3);
        topic.publish(texts(20, 40));
        readUntil(40, reader);
        reader.getCheckpointMark().finalizeCheckpoint();
        reader.close();
        assertEquals(0, topic.uncommitted());

        seen.subList(5, 40).clear();
        readUntil(40, start(source(topic), old));
        Collections.sort(seen);
        assertEquals(texts(0, 40), seen);
    }

    @Test
    void theSplitsShareNewPartitions() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 2);
        assertEquals(1, source(topic).split(1, null).size());
        List<SubscriptionSource> splits = source(topic).split(100, null);
        assertEquals(2, splits.size());
        SubscriptionReader[] readers = {start(splits.get(0), null), start(splits.get(1), null)};
        topic.publish(texts(0, 20));
        readUntil(10, readers);

        grow(topic, 5);
        topic.publish(texts(20, 80));
        readUntil(80, readers);
        Collections.sort(seen);
        assertEquals(texts(0, 80), seen);
        assertEquals(3, readers[0].getCheckpointMark().cursors.size());
        assertEquals(2, readers[1].getCheckpointMark().cursors.size());
    }

    @Test
    void messagesDeletedAfterACheckpointAreAnError() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 10));
        SubscriptionReader reader = start(source(topic), null);
        readUntil(3, reader);
        Checkpoint checkpoint = reader.getCheckpointMark();
        reader.close();
        try (Log log = Log.open(topic.address)) {
            log.trim(topic.name, List.of(new Cursor(0, 5)));
        }
        assertThrows(RangeioException.OutOfRange.class, () -> start(source(topic), checkpoint));
    }

    /** Reads 3 messages of 10, and closes. */
    private Checkpoint readSome(TestTopic topic) throws Exception {
        topic.publish(texts(0, 10));
        try (SubscriptionReader reader = start(source(topic), null)) {
            readUntil(3, reader);
            return reader.getCheckpointMark();
        }
    }

    private void deleteLog() throws IOException {
        for (String suffix : List.of("", "-wal", "-shm")) {
            Files.deleteIfExists(folder.resolve("log.db" + suffix));
        }
    }

    private void assertRefused(Checkpoint checkpoint, TestTopic replaced) throws IOException {
        replaced.publish(texts(100, 112));
        assertThrows(RangeioException.Changed.class, () -> start(source(replaced), checkpoint));
        assertThrows(RangeioException.Changed.class, checkpoint::finalizeCheckpoint);
        assertEquals(12, replaced.uncommitted());
    }

    @Test
    void aCheckpointDoesNotFitATopicThatWasCreatedAgain() throws Exception {
        Checkpoint checkpoint = readSome(TestTopic.embedded(folder, 1));
        deleteLog();
        assertRefused(checkpoint, TestTopic.embedded(folder, 1));
    }

    @Test
    void aCheckpointDoesNotFitARestoredBackup() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Path backup = Files.copy(Path.of(topic.address), folder.resolve("backup.db"));
        Checkpoint checkpoint = readSome(topic);
        // Readers that read nothing, or never start, must pass the history on.
        Checkpoint passedOn = source(topic).createReader(null, checkpoint).getCheckpointMark();
        deleteLog();
        Files.copy(backup, Path.of(topic.address));
        assertRefused(checkpoint, topic);
        assertThrows(RangeioException.Changed.class, () -> start(source(topic), passedOn));
    }

    @Test
    void aCheckpointWithoutAHistoryRestoresAndGainsOne() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 10));
        byte[] released = {1, 1, 0, 7, -128, 0, 0, 0, 0, 0, 0, 42};
        SubscriptionReader reader = start(source(topic), CoderUtils.decodeFromByteArray(Checkpoint.CODER, released));
        readUntil(3, reader);
        assertEquals(texts(7, 10), seen);
        reader.close();
        deleteLog();
        assertRefused(reader.getCheckpointMark(), TestTopic.embedded(folder, 1));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void aLateFinalisationLeavesCursorsThatWereMoved(int moved) throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Checkpoint checkpoint = readSome(topic);
        try (Log log = Log.open(topic.address)) {
            log.commit(topic.name, List.of(new Cursor(0, moved)));
        }
        checkpoint.finalizeCheckpoint();
        assertEquals(10 - moved, topic.uncommitted());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLateFinalisationCommitsUnlessTheNextReaderHas(boolean hasCommitted) throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        Checkpoint checkpoint = readSome(topic);
        SubscriptionReader next = start(source(topic), checkpoint);
        readUntil(6, next);
        Checkpoint older = next.getCheckpointMark();
        readUntil(8, next);
        if (hasCommitted) {
            next.getCheckpointMark().finalizeCheckpoint();
            older.finalizeCheckpoint();
        }
        checkpoint.finalizeCheckpoint();
        assertEquals(hasCommitted ? 2 : 7, topic.uncommitted());
    }

    @Test
    void theRefreshTakesUnits() throws Exception {
        SubscriberOptions.Builder options = TestTopic.embedded(folder, 1).reading().toBuilder();
        Map.of("1.5", 1500L, "500ms", 500L, "10s", 10_000L, "2 minutes", 120_000L, "1h 30m", 5_400_000L)
                .forEach((text, millis) -> assertEquals(
                        millis * 1_000_000,
                        options.setLogOptions(Map.of("partition_refresh", text)).build().refreshNanos));
        for (String text : List.of("", "0s", "-1", "s", "1 2", "1month", "1s!", "1.2.3")) {
            options.setLogOptions(Map.of("partition_refresh", text));
            assertThrows(IllegalArgumentException.class, options::build, text);
        }
    }

    @Test
    void theBacklogFallsToZeroAndRisesWithNewMessages() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 10));
        SubscriberOptions singly = topic.reading().toBuilder()
                .setLogOptions(Map.of("batch_messages", "1", "partition_refresh", "0.000001"))
                .build();
        SubscriptionSource source = new SubscriptionSource(singly, 0, 1);
        assertEquals(
                UnboundedReader.BACKLOG_UNKNOWN, source.createReader(null, null).getSplitBacklogBytes());
        SubscriptionReader reader = start(source, null);
        readUntil(5, reader);
        long size = reader.getCurrent().getSizeBytes();
        // The current message still counts.
        assertEquals(6 * size, reader.getSplitBacklogBytes());
        readUntil(10, reader);
        assertFalse(reader.advance());
        assertEquals(0, reader.getSplitBacklogBytes());

        topic.publish(texts(10, 14));
        readUntil(11, reader);
        assertEquals(4 * size, reader.getSplitBacklogBytes());
    }

    @Test
    void theWatermarkWaitsForTheRestOfABatch() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 1));
        Thread.sleep(5);
        topic.publish(texts(1, 3));
        SubscriptionReader reader = start(source(topic), null);
        readUntil(1, reader);
        Instant first = reader.getCurrentTimestamp();
        assertEquals(topic.messages().get(0).publishTime().toEpochMilli(), first.getMillis());
        assertFalse(reader.getWatermark().isAfter(first));
        readUntil(3, reader);
        Instant last = reader.getCurrentTimestamp();
        await(
                "the watermark passes all",
                () -> !reader.advance() && reader.getWatermark().isAfter(last));
    }

    @Test
    void aMessageBehindTheWatermarkIsNotLate() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 1));
        Instant reported = Instant.now().plus(Duration.standardHours(1));
        SubscriptionReader reader = start(source(topic), new Checkpoint(List.of(new Cursor(0, 0)), reported, null));
        readUntil(1, reader);
        assertEquals(reported, reader.getCurrentTimestamp());
        assertEquals(
                topic.messages().get(0).publishTime().getEpochSecond(),
                reader.getCurrent().getPublishTime().getSeconds());
    }

    @Test
    void theOptionTopicStartsANewSubscription() throws Exception {
        TestTopic topic = TestTopic.embedded(folder, 1);
        topic.publish(texts(0, 2));
        SubscriberOptions.Builder options = topic.reading().toBuilder()
                .setSubscriptionPath(SubscriptionPath.parse("projects/shop/locations/us-east1/subscriptions/new"));
        assertThrows(RangeioException.NotFound.class, () -> start(new SubscriptionSource(options.build(), 0, 1), null));

        options.setLogOptions(Map.of("topic", topic.name, "request_timeout", "60"));
        SubscriptionReader reader = start(new SubscriptionSource(options.build(), 0, 1), null);
        readUntil(2, reader);
        reader.close();
        reader.getCheckpointMark().finalizeCheckpoint();
        try (Log log = Log.open(topic.address)) {
            assertEquals(2, log.status("new").get(0).cursor());
        }
    }

    @Test
    void optionsThatWouldBeIgnoredOrSkipMessagesAreRefused() throws Exception {
        SubscriberOptions.Builder options = TestTopic.embedded(folder, 1).reading().toBuilder();
        for (String key : List.of("from", "history", "partitions", "limit", "partition_refresh")) {
            Exception refusal =
                    assertThrows(IllegalArgumentException.class, options.setLogOptions(Map.of(key, "0"))::build);
            assertTrue(refusal.getMessage().contains(key));
        }
        SubscriberOptions misplaced =
                options.setLogOptions(Map.of("routing", "murmur2")).build();
        assertThrows(
                RangeioException.InvalidArgument.class, () -> new SubscriptionSource(misplaced, 0, 1).split(1, null));
        assertThrows(IllegalStateException.class, SubscriberOptions.newBuilder()::build);
    }
}
