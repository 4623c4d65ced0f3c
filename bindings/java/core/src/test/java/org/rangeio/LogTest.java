package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LogTest extends LogFixture {
    @Test
    void everyPartOfAMessageComesBack() throws IOException {
        Message plain = Message.of(new byte[] {0, -1});
        List<Message> messages = List.of(
                plain,
                Message.of(""),
                Message.ofNullData(),
                Message.ofNullData().withKey("🚕"),
                Message.of(new byte[3 << 20]),
                plain.withAttribute("none").withAttribute("", "").withAttribute("🚕", new byte[] {0}, new byte[0]),
                plain.withEventTime(Instant.EPOCH),
                plain.withEventTime(Instant.ofEpochSecond(-1, 1)),
                plain.withEventTime(Instant.parse("0001-01-01T00:00:00Z")),
                plain.withEventTime(Instant.parse("9999-12-31T23:59:59.999999999Z")));
        Instant before = Instant.now().minusMillis(1);
        publish(messages);
        try (Subscriber subscriber = log.subscriber("billing")) {
            List<Received> received = readToEnd(subscriber);
            assertEquals(messages, messagesOf(received));
            Received last = received.get(9);
            assertEquals(9, last.offset());
            assertEquals(new Cursor(0, 10), last.nextCursor());
            assertTrue(last.publishTime().isAfter(before) && !last.publishTime().isAfter(Instant.now()));
        }
    }

    @Test
    void randomMessagesComeBack() throws IOException {
        Random random = new Random(7);
        List<Message> messages = new ArrayList<>();
        for (int i = 0; i < 5000; i++) {
            Message message =
                    (random.nextInt(9) == 0 ? Message.ofNullData() : Message.of(bytes(random))).withKey(bytes(random));
            for (int values = random.nextInt(5); values > 0; values--) {
                message = message.withAttribute("é".repeat(random.nextInt(3)), bytes(random));
            }
            messages.add(
                    random.nextBoolean() ? message : message.withEventTime(Instant.ofEpochMilli(random.nextInt())));
        }
        publish(messages);
        assertEquals(messages, backlog());
    }

    private static byte[] bytes(Random random) {
        byte[] bytes = new byte[random.nextInt(20)];
        random.nextBytes(bytes);
        return bytes;
    }

    @Test
    void aHistoryFitsOnlyItsOwnTopic() throws IOException {
        publish(numbered(0, 2));
        Map<String, String> history;
        try (Subscriber subscriber = log.subscriber("billing")) {
            readToEnd(subscriber);
            history = Map.of("history", subscriber.history());
        }
        assertEquals(numbered(0, 2), backlog(history));
        try (Log other = Log.open(folder.resolve("other.db").toString())) {
            other.createTopic("orders", 1);
            other.createSubscription("billing", "orders");
            assertThrows(RangeioException.Changed.class, () -> other.subscriber("billing", history));
        }
    }

    @Test
    void partitionsAreCounted() throws IOException {
        assertEquals(1, log.partitionCount("billing"));
        log.growTopic("orders", 3);
        assertEquals(3, log.partitionCount("audit", "orders"));
        assertThrows(RangeioException.NotFound.class, () -> log.partitionCount("audit"));
    }

    @Test
    void aRefusedBatchQueuesNothing() throws IOException {
        Message good = Message.of("good");
        try (Publisher publisher = log.publisher("orders", Map.of("max_message_bytes", "100"))) {
            assertThrows(
                    RangeioException.Limit.class, () -> publisher.publishAll(List.of(good, Message.of(new byte[101]))));
            assertThrows(
                    RangeioException.InvalidArgument.class,
                    () -> publisher.publishAll(List.of(good, good.withEventTime(Instant.MAX))));
            assertThrows(RangeioException.InvalidArgument.class, () -> publisher.publish(good.withAttribute("a\0b")));
            assertThrows(
                    RangeioException.Limit.class,
                    () -> publisher.publishAll(Collections.nCopies(5000, Message.of(new byte[1 << 20]))));
            publisher.publishAll(List.of());
            publisher.publish(good);
            publisher.flush();
            assertEquals(1, publisher.acknowledged());
        }
        assertEquals(List.of(good), backlog());
    }

    @Test
    void onlyACommitMovesACursor() throws IOException {
        publish(numbered(0, 10));
        assertEquals(numbered(0, 10), backlog());
        try (Subscriber subscriber = log.subscriber("billing", Map.of("limit", "6"))) {
            List<Received> received = readToEnd(subscriber);
            assertEquals(List.of(new Cursor(0, 6)), subscriber.positions());
            assertEquals(List.of(new PartitionStatus(0, 0, 6, 10, 4)), subscriber.status());
            assertEquals(0, log.status("billing").get(0).cursor());
            subscriber.commit(List.of(received.get(2).nextCursor()));
            assertEquals(3, log.status("billing").get(0).cursor());
            subscriber.commit();
        }
        assertEquals(numbered(6, 10), backlog());
        log.commit("billing", List.of(new Cursor(0, 1)));
        assertEquals(numbered(1, 10), backlog());
    }

    @Test
    void aSubscriptionWithoutCursorsNeedsItsTopic() throws IOException {
        publish(numbered(0, 3));
        assertThrows(RangeioException.NotFound.class, () -> log.status("audit"));
        assertEquals(3, log.status("audit", "orders").get(0).backlog());
        log.commit("audit", "orders", List.of(new Cursor(0, 2)));
        assertEquals(1, log.status("audit").get(0).backlog());
    }

    @Test
    void partitionsAreReadSoughtAndCommittedApart() throws IOException {
        log.growTopic("orders", 2);
        publish(numbered(0, 10));
        try (Subscriber subscriber = log.subscriber("billing")) {
            assertEquals(10, readToEnd(subscriber).size());
            subscriber.seek(1, SeekTarget.offset(4));
            assertEquals(List.of(new Cursor(0, 5), new Cursor(1, 4)), subscriber.positions());
            assertEquals(
                    new Cursor(1, 5), subscriber.next().orElseThrow().get(0).nextCursor());
            subscriber.commit(List.of(new Cursor(1, 2), new Cursor(0, 3)));
            assertThrows(RangeioException.InvalidArgument.class, () -> subscriber.seek(-1, SeekTarget.END));
        }
        assertEquals(
                List.of(new PartitionStatus(0, 0, 3, 5, 2), new PartitionStatus(1, 0, 2, 5, 3)), log.status("billing"));
    }

    @Test
    void dataIsNullOnlyOnRequest() throws IOException {
        assertThrows(NullPointerException.class, () -> Message.of((byte[]) null));
        assertThrows(NullPointerException.class, () -> Message.of((String) null));
        publish(List.of(
                Message.of(new byte[0]).withKey("k"), Message.ofNullData().withKey("k")));
        List<Message> read = backlog();
        assertEquals("", textOf(read.get(0)));
        assertEquals(Optional.empty(), read.get(1).data());
    }

    @Test
    void everyTargetIsFound() throws IOException {
        publish(numbered(0, 3));
        publish(numbered(3, 5));
        try (Subscriber subscriber = log.subscriber("billing")) {
            Instant second = readToEnd(subscriber).get(3).publishTime();
            subscriber.seek(SeekTarget.time(second));
            assertEquals(numbered(3, 5), messagesOf(readToEnd(subscriber)));
            subscriber.seek(SeekTarget.BEGINNING);
            assertEquals(List.of(new Cursor(0, 0)), subscriber.positions());
            subscriber.seek(SeekTarget.END);
            assertEquals(Optional.empty(), subscriber.next());
            assertThrows(RangeioException.OutOfRange.class, () -> subscriber.seek(SeekTarget.offset(6)));
        }
        assertEquals(numbered(4, 5), backlog(Map.of("from", SeekTarget.offset(4).toString())));
    }

    @Test
    void trimmedMessagesAreNeverPassedInSilence() throws IOException {
        publish(numbered(0, 10));
        log.trim("orders", List.of(new Cursor(0, 4)));
        assertThrows(RangeioException.OutOfRange.class, this::backlog);
        log.commit("billing", List.of(new Cursor(0, 7)));
        PartitionStatus status = log.status("billing").get(0);
        assertEquals(0, status.partition());
        assertEquals(
                List.of(4L, 7L, 10L, 3L), List.of(status.start(), status.cursor(), status.head(), status.backlog()));
    }

    @Test
    void aMessagePublishedAgainIsDroppedByItsId() throws IOException {
        try (Publisher publisher = log.publisher("orders", Map.of("add_uuids", "true"))) {
            publisher.publishAll(numbered(0, 3));
        }
        List<Message> withIds = backlog();
        publish(withIds);
        assertEquals(6, backlog().size());
        assertEquals(withIds, backlog(Map.of("deduplicate", "true")));
    }

    @Test
    void aTimeoutDiffersFromTheEnd() throws IOException {
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            for (long millis : new long[] {Long.MIN_VALUE, -1, 0, 1, 120}) {
                assertEquals(Optional.of(List.of()), subscriber.next(Duration.ofMillis(millis)));
            }
            publish(numbered(0, 1));
            List<Received> batch =
                    subscriber.next(Duration.ofSeconds(Long.MAX_VALUE)).orElseThrow();
            assertEquals(numbered(0, 1), messagesOf(batch));
            assertFalse(subscriber.watermark().orElseThrow().isAfter(Instant.now()));
            assertFalse(subscriber
                    .watermark()
                    .orElseThrow()
                    .isBefore(batch.get(0).publishTime().minusSeconds(60)));
            subscriber.drain();
            assertEquals(Optional.empty(), subscriber.next(Duration.ZERO));
        }
    }

    @Test
    void theWatermarkIsUnknownBeforeABacklogIsRead() throws IOException {
        publish(numbered(0, 1));
        try (Subscriber subscriber = log.subscriber("billing")) {
            assertEquals(Optional.empty(), subscriber.watermark());
        }
    }

    @Test
    void aPartitionIsBusyUntilItsSubscriberCloses() throws IOException {
        Subscriber first = log.subscriber("billing");
        assertTrue(assertThrows(RangeioException.Busy.class, this::backlog).isRetryable());
        first.close();
        assertEquals(List.of(), backlog());
    }

    @Test
    void badArgumentsAreRefused() {
        assertThrows(RangeioException.NotFound.class, () -> log.publisher("missing"));
        assertThrows(RangeioException.Unsupported.class, () -> Log.open("unknown://log"));
        assertThrows(RangeioException.InvalidArgument.class, () -> log.createTopic("orders", 2));
        assertThrows(RangeioException.InvalidArgument.class, () -> log.createTopic("other", -1));
        assertThrows(RangeioException.InvalidArgument.class, () -> log.publisher("orders\0more"));
        assertThrows(RangeioException.InvalidArgument.class, () -> log.publisher("orders", FOLLOW));
        assertThrows(RangeioException.InvalidArgument.class, () -> backlog(Map.of("folow", "true")));
        assertThrows(NullPointerException.class, () -> log.status("billing", null));
        assertThrows(NullPointerException.class, () -> log.trim("orders", Collections.singleton(null)));
        assertThrows(NullPointerException.class, () -> publish(Collections.singletonList(null)));
    }

    @Test
    void aRefusalShowsNoSecret() {
        for (String secret : List.of("hunter2", "hunter2\0", "hunter2\ud83d")) {
            Exception refusal = assertThrows(
                    RangeioException.InvalidArgument.class,
                    () -> Log.open(address, Map.of("kafka.sasl.password", secret)));
            assertFalse(refusal.getMessage().contains("hunter2") || refusal.getCause() != null, refusal.getMessage());
        }
    }

    @Test
    void publishersAndSubscribersOutliveTheirLog() throws IOException {
        Publisher publisher = log.publisher("orders");
        Subscriber subscriber = log.subscriber("billing", FOLLOW);
        log.close();
        publisher.publish(Message.of("0"));
        publisher.close();
        assertEquals(numbered(0, 1), messagesOf(subscriber.next().orElseThrow()));
        subscriber.close();

        assertEquals(
                "the log is closed",
                assertThrows(RangeioException.Closed.class, () -> log.status("billing"))
                        .getMessage());
        assertThrows(RangeioException.Closed.class, publisher::flush);
        assertThrows(RangeioException.Closed.class, subscriber::next);
        assertThrows(RangeioException.Closed.class, subscriber::commit);
        publisher.cancel();
        publisher.close();
        subscriber.cancel();
        subscriber.close();
    }
}
