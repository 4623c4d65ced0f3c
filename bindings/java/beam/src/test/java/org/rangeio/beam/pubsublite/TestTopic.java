package org.rangeio.beam.pubsublite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.cloud.pubsublite.SubscriptionPath;
import com.google.cloud.pubsublite.TopicPath;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.rangeio.Log;
import org.rangeio.Message;
import org.rangeio.PartitionStatus;
import org.rangeio.Publisher;
import org.rangeio.RangeioException;
import org.rangeio.Received;
import org.rangeio.Subscriber;

/** A topic with a subscription of the same name, and ways to reach them from outside a pipeline. */
final class TestTopic implements Serializable {
    private static final long serialVersionUID = 1;
    private static final String PARENT = "projects/shop/locations/us-east1-b/";

    final String address;
    final String name;

    TestTopic(String address, String name, int partitions) throws IOException {
        this.address = address;
        this.name = name;
        // A broker may still be starting.
        try (Log log = Log.open(address, Map.of("request_timeout", "120"))) {
            log.createTopic(name, partitions);
            log.createSubscription(name, name);
        }
    }

    static TestTopic embedded(Path folder, int partitions) throws IOException {
        return new TestTopic(folder.resolve("log.db").toString(), "orders", partitions);
    }

    PublisherOptions writing() {
        return PublisherOptions.newBuilder()
                .setTopicPath(TopicPath.parse(PARENT + "topics/" + name))
                .setLogAddress(address)
                .build();
    }

    SubscriberOptions reading() {
        return SubscriberOptions.newBuilder()
                .setSubscriptionPath(SubscriptionPath.parse(PARENT + "subscriptions/" + name))
                .setLogAddress(address)
                .setLogOptions(Map.of("watermark_lag", "0.2", "partition_refresh", "0.2"))
                .build();
    }

    /** Each text becomes a message's key and data. */
    void publish(List<String> texts) throws IOException {
        publish(texts.stream().map(text -> Message.of(text).withKey(text)).toArray(Message[]::new));
    }

    void publish(Message... messages) throws IOException {
        try (Log log = Log.open(address);
                Publisher publisher = log.publisher(name, Map.of("add_uuids", "true"))) {
            publisher.publishAll(List.of(messages));
        }
    }

    List<Received> messages() throws IOException {
        List<Received> all = new ArrayList<>();
        try (Log log = Log.open(address);
                Subscriber subscriber = log.subscriber("onlooker", Map.of("topic", name))) {
            for (Optional<List<Received>> batch; (batch = subscriber.next()).isPresent(); ) {
                all.addAll(batch.get());
            }
        }
        return all;
    }

    /** The data of all that the topic holds, sorted. */
    List<String> contents() throws IOException {
        return messages().stream()
                .map(received -> new String(received.message().data().orElseThrow(), UTF_8))
                .sorted()
                .collect(Collectors.toList());
    }

    long uncommitted() throws IOException {
        try (Log log = Log.open(address)) {
            return log.status(name).stream().mapToLong(PartitionStatus::backlog).sum();
        }
    }

    /** Whether a reader has the embedded log's subscription. */
    boolean isBusy() throws IOException {
        try (Log log = Log.open(address)) {
            log.subscriber(name).close();
            return false;
        } catch (RangeioException.Busy busy) {
            return true;
        }
    }

    /** Texts of one length, in their sorted order. */
    static List<String> texts(int first, int end) {
        return IntStream.range(first, end).mapToObj(n -> "m" + (1000 + n)).collect(Collectors.toList());
    }

    static PubSubMessage proto(String text) {
        ByteString bytes = ByteString.copyFromUtf8(text);
        return PubSubMessage.newBuilder().setKey(bytes).setData(bytes).build();
    }

    static MapElements<SequencedMessage, PubSubMessage> unwrap() {
        return MapElements.into(TypeDescriptor.of(PubSubMessage.class)).via(SequencedMessage::getMessage);
    }

    static String text(SequencedMessage read) {
        return read.getMessage().getData().toStringUtf8();
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + Duration.ofSeconds(120).toNanos();
        while (!condition.call()) {
            assertTrue(System.nanoTime() - deadline < 0, "gave up waiting until " + what);
            Thread.sleep(50);
        }
    }
}
