package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** An embedded log with the topic "orders", of one partition, and its subscription "billing". */
abstract class LogFixture {
    static final Map<String, String> FOLLOW = Map.of("follow", "true");

    @TempDir
    Path folder;

    String address;
    Log log;

    @BeforeEach
    void openLog() throws IOException {
        address = folder.resolve("log.db").toString();
        log = Log.open(address);
        log.createTopic("orders", 1);
        log.createSubscription("billing", "orders");
    }

    @AfterEach
    void closeLog() {
        log.close();
    }

    /** Messages whose data counts from {@code first} up to {@code end}. */
    static List<Message> numbered(int first, int end) {
        return IntStream.range(first, end)
                .mapToObj(number -> Message.of("" + number))
                .collect(Collectors.toList());
    }

    void publish(List<Message> messages) throws IOException {
        try (Publisher publisher = log.publisher("orders")) {
            publisher.publishAll(messages);
        }
    }

    static List<Received> readToEnd(Subscriber subscriber) throws IOException {
        List<Received> all = new ArrayList<>();
        for (Optional<List<Received>> batch; (batch = subscriber.next()).isPresent(); ) {
            all.addAll(batch.get());
        }
        return all;
    }

    /** What is not committed yet. */
    List<Message> backlog(Map<String, String> options) throws IOException {
        try (Subscriber subscriber = log.subscriber("billing", options)) {
            return messagesOf(readToEnd(subscriber));
        }
    }

    List<Message> backlog() throws IOException {
        return backlog(Map.of());
    }

    static List<Message> messagesOf(List<Received> received) {
        return received.stream().map(Received::message).collect(Collectors.toList());
    }

    static String textOf(Message message) {
        return new String(message.data().orElseThrow(), UTF_8);
    }

    static Process startJava(String... arguments) throws IOException {
        return java(arguments).start();
    }

    /** A JVM on the tests' class path. */
    static ProcessBuilder java(String... arguments) {
        Stream<String> java =
                Stream.of(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path"));
        return new ProcessBuilder(Stream.concat(java, Stream.of(arguments)).toArray(String[]::new))
                .redirectErrorStream(true);
    }

    /** A call on a thread of its own. */
    static final class Running<T> {
        final Thread thread;
        private final FutureTask<T> task;
        volatile boolean endedInterrupted;

        /** Returns once the call has reached a method of this name. */
        Running(String method, Callable<T> call) throws Exception {
            task = new FutureTask<>(() -> {
                try {
                    return call.call();
                } finally {
                    endedInterrupted = Thread.currentThread().isInterrupted();
                }
            });
            thread = new Thread(task);
            thread.start();
            while (Arrays.stream(thread.getStackTrace())
                    .noneMatch(frame -> frame.getMethodName().equals(method))) {
                if (task.isDone()) {
                    throw new AssertionError("the call did not wait, and gave " + result());
                }
                Thread.sleep(1);
            }
        }

        T result() throws Exception {
            try {
                return task.get();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof Exception ? (Exception) e.getCause() : e;
            }
        }
    }
}
