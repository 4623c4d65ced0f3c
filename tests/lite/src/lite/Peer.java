package lite;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.cloud.pubsublite.SubscriptionPath;
import com.google.cloud.pubsublite.TopicPath;
import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Google's client at the test server.
 *
 * <p>{@code PORT prove} runs {@link Proof}. {@code PORT exchange SUBSCRIPTION COUNT TOPIC} publishes its input to the
 * topic, then prints the subscription's messages, each after its partition and offset. A message is a line {@code <KEY>
 * <DATA> SECONDS.NANOS NAME=<VALUE><VALUE> ...}, with bytes in hexadecimal and {@code -} for no event time.
 */
public final class Peer {
    private static final Pattern BYTES = Pattern.compile("<(\\p{XDigit}*)>");

    private Peer() {}

    public static void main(String[] arguments) {
        // The client's threads would keep the JVM alive.
        try {
            var google = new Google(Integer.parseInt(arguments[0]));
            switch (arguments[1]) {
                case "prove" -> new Proof(google).run();
                case "exchange" -> exchange(google, arguments[2], Integer.parseInt(arguments[3]), arguments[4]);
                default -> throw new IllegalArgumentException("no command " + arguments[1]);
            }
            System.exit(0);
        } catch (Exception | AssertionError failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void exchange(Google google, String subscription, int count, String topic) throws Exception {
        String input = new String(System.in.readAllBytes(), UTF_8);
        google.publish(TopicPath.parse(topic), input.lines().map(Peer::parse).toList());
        for (Google.Read read : google.read(SubscriptionPath.parse(subscription), count)) {
            System.out.println(read.partition() + " " + read.offset() + " " + print(read.message()));
        }
    }

    private static PubSubMessage parse(String line) {
        String[] words = line.split(" ");
        var message = PubSubMessage.newBuilder()
                .setKey(values(words[0]).get(0))
                .setData(values(words[1]).get(0));
        if (!words[2].equals("-")) {
            String[] time = words[2].split("\\.");
            message.setEventTime(
                    Timestamp.newBuilder().setSeconds(Long.parseLong(time[0])).setNanos(Integer.parseInt(time[1])));
        }
        for (String attribute : List.of(words).subList(3, words.length)) {
            var values = AttributeValues.newBuilder().addAllValues(values(attribute));
            message.putAttributes(attribute.substring(0, attribute.indexOf('=')), values.build());
        }
        return message.build();
    }

    private static List<ByteString> values(String word) {
        return BYTES.matcher(word)
                .results()
                .map(match -> ByteString.copyFrom(HexFormat.of().parseHex(match.group(1))))
                .toList();
    }

    private static String print(PubSubMessage message) {
        Timestamp time = message.getEventTime();
        var line = new StringBuilder(hex(message.getKey()) + " " + hex(message.getData()) + " ");
        line.append(message.hasEventTime() ? "%d.%09d".formatted(time.getSeconds(), time.getNanos()) : "-");
        new TreeMap<>(message.getAttributesMap()).forEach((name, values) -> {
            line.append(' ').append(name).append('=');
            values.getValuesList().forEach(value -> line.append(hex(value)));
        });
        return line.toString();
    }

    private static String hex(ByteString bytes) {
        return "<" + HexFormat.of().formatHex(bytes.toByteArray()) + ">";
    }
}
