import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's own client, as the other side of the tests in tests/log/kafka/java.rs. */
public final class Peer {
    private Peer() {}

    /** Takes the broker, a topic and group to read as, a topic for odd records, and one for keyed ones. */
    public static void main(String[] arguments) {
        read(arguments[0], arguments[1], arguments[2]);
        write(arguments[0], arguments[3], arguments[4]);
    }

    /** Prints partition 0 from the group's offset on, and commits. */
    private static void read(String broker, String topic, String group) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", broker, "group.id", group, "auto.offset.reset", "none");
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            var partition = new TopicPartition(topic, 0);
            consumer.assign(Set.of(partition));
            long head = consumer.endOffsets(Set.of(partition)).get(partition);
            while (consumer.position(partition) < head) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    var line =
                            new StringBuilder(record.timestamp() + " " + hex(record.key()) + " " + hex(record.value()));
                    record.headers().forEach(header -> line.append(" " + header.key() + "=" + hex(header.value())));
                    System.out.println(line);
                }
            }
            consumer.commitSync();
        }
    }

    private static void write(String broker, String odd, String keyed) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", broker, "transactional.id", odd, "compression.type", "gzip");
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(odd, bytes("aborted"), bytes("aborted")));
            producer.flush();
            producer.abortTransaction();

            producer.beginTransaction();
            var headed = new ProducerRecord<>(odd, 0, 1_700_000_000_123L, bytes("k"), new byte[] {(byte) 0xff, 0});
            headed.headers()
                    .add("tag", bytes("b"))
                    .add("bare", null)
                    .add("tag", bytes(""))
                    .add("tag", bytes("a"))
                    .add("x-goog-pubsublite-event-time-timestamp-proto", bytes("CAEQAg=="));
            for (var record : List.of(
                    headed,
                    new ProducerRecord<byte[], byte[]>(odd, null, null),
                    new ProducerRecord<>(odd, bytes(""), bytes("")))) {
                producer.send(record);
            }
            for (int key = 0; key < 50; key++) {
                producer.send(new ProducerRecord<>(keyed, bytes("key-" + key), bytes("java")));
            }
            producer.commitTransaction();
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static String hex(byte[] bytes) {
        return bytes == null ? "null" : "<" + HexFormat.of().formatHex(bytes) + ">";
    }
}
