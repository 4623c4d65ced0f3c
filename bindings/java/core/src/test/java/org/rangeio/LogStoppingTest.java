package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.rangeio.Fixtures.onThread;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interrupts, cancels, closes and failures, none of which may lose a message in silence. */
class LogStoppingTest extends LogFixture {
    /** So that only an interrupt ends a wait. */
    private static final Map<String, String> NO_TIMEOUT = Map.of("request_timeout", "3600");

    private Process locker;

    @AfterEach
    void releaseWriteLock() throws InterruptedException {
        if (locker != null) {
            locker.destroy();
            locker.waitFor();
        }
    }

    @Test
    void anInterruptEndsAWaitingReadAndNoMore() throws Exception {
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            Running<?> read = new Running<>("subscriberNext", subscriber::next);
            read.thread.interrupt();
            assertThrows(InterruptedIOException.class, read::result);
            assertTrue(read.endedInterrupted);
            publish(numbered(0, 1));
            assertEquals(numbered(0, 1), messagesOf(subscriber.next().orElseThrow()));
        }
    }

    private interface Call {
        void run() throws IOException;
    }

    private static void assertInterruptible(String waitsIn, Call call) throws Exception {
        Running<?> running = new Running<>(waitsIn, () -> {
            call.run();
            return null;
        });
        running.thread.interrupt();
        assertThrows(InterruptedIOException.class, running::result, waitsIn);
        assertTrue(running.endedInterrupted, waitsIn);
    }

    @Test
    void anInterruptEndsEachWaitForALockedFile() throws Exception {
        List<Cursor> start = List.of(new Cursor(0, 0));
        try (Log patient = Log.open(address, NO_TIMEOUT);
                Publisher publisher = patient.publisher("orders", Map.of("buffer_bytes", "1"));
                Subscriber subscriber = patient.subscriber("billing")) {
            takeWriteLock();
            publisher.publish(Message.of("0"));
            assertInterruptible("logCreateTopic", () -> patient.createTopic("other", 1));
            assertInterruptible("logGrowTopic", () -> patient.growTopic("orders", 2));
            assertInterruptible("logTrim", () -> patient.trim("orders", start));
            assertInterruptible("logCreateSubscription", () -> patient.createSubscription("other", "orders"));
            assertInterruptible("logCommit", () -> patient.commit("billing", start));
            assertInterruptible("publisherPublish", () -> publisher.publish(Message.of("refused")));
            assertInterruptible("publisherFlush", publisher::flush);
            assertInterruptible("subscriberCommit", subscriber::commit);
            releaseWriteLock();
            subscriber.commit();
        }
        assertEquals(numbered(0, 1), backlog());
    }

    @Test
    void anInterruptEndsAWaitingClose() throws Exception {
        try (Log patient = Log.open(address, NO_TIMEOUT)) {
            Publisher publisher = patient.publisher("orders");
            takeWriteLock();
            publisher.publish(Message.of("given up"));
            Running<?> flushing = new Running<>("publisherFlush", () -> {
                publisher.flush();
                return null;
            });
            assertInterruptible("await", publisher::close);
            assertThrows(RangeioException.Cancelled.class, flushing::result);
            assertThrows(RangeioException.Closed.class, publisher::flush);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"kafka", "pubsublite"})
    void anInterruptEndsEachWaitForASilentServer(String scheme) throws Exception {
        assumeTrue(Rangeio.features().contains(scheme));
        Map<String, String> options = new HashMap<>(NO_TIMEOUT);
        if (scheme.equals("pubsublite")) {
            options.putAll(Map.of("plaintext", "true", "anonymous", "true"));
        }
        String topic = "projects/7/locations/us-east1/topics/t";
        String subscription = "projects/7/locations/us-east1/subscriptions/s";
        // The system accepts the connections, and nobody answers them.
        try (ServerSocket server = new ServerSocket(0, 100, InetAddress.getByName("127.0.0.1"));
                Log silent = Log.open(scheme + "://127.0.0.1:" + server.getLocalPort(), options)) {
            assertInterruptible("logCreateTopic", () -> silent.createTopic(topic, 1));
            assertInterruptible("logStatus", () -> silent.status(subscription));
            assertInterruptible("logPartitionCount", () -> silent.partitionCount(subscription));
            assertInterruptible("publisherOpen", () -> silent.publisher(topic));
            assertInterruptible("subscriberOpen", () -> silent.subscriber(subscription));
        }
    }

    @Test
    void interruptsAtAnyMomentDropNoBatch() throws Exception {
        publish(numbered(0, 5000));
        try (Subscriber subscriber = log.subscriber("billing", Map.of("batch_messages", "3"))) {
            List<Message> read = new ArrayList<>();
            Running<?> reading = new Running<>("next", () -> {
                for (int interrupts = 0; read.size() < 5000 || interrupts == 0; ) {
                    try {
                        read.addAll(messagesOf(subscriber.next().orElseThrow()));
                    } catch (InterruptedIOException e) {
                        interrupts += Thread.interrupted() ? 1 : 0;
                    }
                }
                return null;
            });
            while (reading.thread.isAlive()) {
                reading.thread.interrupt();
                reading.thread.join(1);
            }
            reading.result();
            assertEquals(numbered(0, 5000), read);
        }
    }

    @Test
    void anInterruptedThreadStillFlushesAndCommits() throws IOException {
        publish(numbered(0, 2));
        try (Subscriber subscriber = log.subscriber("billing")) {
            readToEnd(subscriber);
            Thread.currentThread().interrupt();
            publish(numbered(2, 4));
            subscriber.commit();
        } finally {
            assertTrue(Thread.interrupted());
        }
        assertEquals(numbered(2, 4), backlog());
    }

    @Test
    void closingCancelsAWaitingRead() throws Exception {
        Subscriber subscriber = log.subscriber("billing", FOLLOW);
        Running<?> read = new Running<>("subscriberNext", subscriber::next);
        subscriber.close();
        assertThrows(RangeioException.Cancelled.class, read::result);
    }

    @Test
    void drainingEndsAWaitingRead() throws Exception {
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            Running<?> read = new Running<>("subscriberNext", subscriber::next);
            subscriber.drain();
            assertEquals(Optional.empty(), read.result());
        }
    }

    @Test
    void aCancelledSubscriberStillCommits() throws IOException {
        publish(numbered(0, 3));
        try (Subscriber subscriber = log.subscriber("billing", Map.of("batch_messages", "1"))) {
            subscriber.next();
            subscriber.cancel();
            assertThrows(RangeioException.Cancelled.class, subscriber::next);
            subscriber.commit();
        }
        assertEquals(numbered(1, 3), backlog());
    }

    @Test
    void closingFlushesAllThatOtherThreadsPublished() throws Exception {
        Publisher publisher = log.publisher("orders", Map.of("batch_delay", "600", "buffer_bytes", "64KiB"));
        CountDownLatch busy = new CountDownLatch(2000);
        List<Future<Integer>> counts = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            counts.add(onThread(() -> {
                for (int accepted = 0; ; accepted++) {
                    try {
                        publisher.publish(Message.of("x"));
                    } catch (RangeioException.Closed e) {
                        return accepted;
                    }
                    busy.countDown();
                }
            }));
        }
        busy.await();
        publisher.close();
        long stored = log.status("billing").get(0).head();
        int accepted = 0;
        for (Future<Integer> count : counts) {
            accepted += count.get();
        }
        assertEquals(accepted, stored);
    }

    @Test
    void closingReportsAFailedFlush() throws Exception {
        try (Log impatient = Log.open(address, Map.of("request_timeout", "0.2"))) {
            Publisher publisher = impatient.publisher("orders", Map.of("batch_delay", "600"));
            takeWriteLock();
            publisher.publish(Message.of("lost"));
            assertThrows(RangeioException.Busy.class, publisher::close);
            assertThrows(RangeioException.Closed.class, publisher::flush);
        }
    }

    @Test
    void cancellingEndsAWaitingClose() throws Exception {
        Publisher publisher = log.publisher("orders");
        takeWriteLock();
        publisher.publish(Message.of("lost"));
        Running<?> closing = closing(publisher, "publisherFlush");
        publisher.cancel();
        assertThrows(RangeioException.Cancelled.class, closing::result);
    }

    @Test
    void aSecondCloseWaitsForTheFirst() throws Exception {
        Publisher publisher = log.publisher("orders");
        takeWriteLock();
        publisher.publish(Message.of("0"));
        Running<?> first = closing(publisher, "publisherFlush");
        Running<?> second = closing(publisher, "await");
        releaseWriteLock();
        second.result();
        assertEquals(numbered(0, 1), backlog());
        first.result();
    }

    private static Running<?> closing(Publisher publisher, String waitsIn) throws Exception {
        return new Running<>(waitsIn, () -> {
            publisher.close();
            return null;
        });
    }

    @Test
    void aBatchThatDoesNotFitTheHeapIsNotCommitted() throws Exception {
        try (Publisher publisher = log.publisher("orders", Map.of("max_message_bytes", "32MiB"))) {
            publisher.publishAll(List.of(Message.of("0"), Message.of(new byte[24 << 20]), Message.of("2")));
        }
        Process process = startJava("-Xmx16m", SmallHeap.class.getName(), address);
        String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), printed);
        assertEquals(1, log.status("billing").get(0).cursor());
    }

    /** Meets a message that is larger than its heap. */
    static final class SmallHeap {
        public static void main(String[] args) throws IOException {
            try (Log log = Log.open(args[0]);
                    Subscriber subscriber = log.subscriber("billing", Map.of("batch_messages", "1"))) {
                Cursor dealtWith = subscriber.next().orElseThrow().get(0).nextCursor();
                try {
                    throw new AssertionError("it fits: " + subscriber.next());
                } catch (OutOfMemoryError expected) {
                    for (Executable call :
                            List.<Executable>of(subscriber::next, subscriber::commit, subscriber::positions)) {
                        assertEquals(
                                expected,
                                assertThrows(RangeioException.Limit.class, call).getCause());
                    }
                }
                subscriber.commit(List.of(dealtWith));
            }
        }
    }

    private void takeWriteLock() throws IOException {
        locker = startJava(WriteLock.class.getName(), address);
        assertEquals('!', locker.getInputStream().read());
    }

    /** Stalls every writer, as a long transaction would. A lock on a file holds only against other processes. */
    static final class WriteLock {
        /** From the format of SQLite's write-ahead log. */
        private static final int WRITER_BYTE = 120;

        public static void main(String[] args) throws IOException {
            try (FileChannel index = FileChannel.open(Path.of(args[0] + "-shm"), StandardOpenOption.WRITE)) {
                index.lock(WRITER_BYTE, 1, false);
                System.out.println('!');
                System.in.read();
            }
        }
    }
}
