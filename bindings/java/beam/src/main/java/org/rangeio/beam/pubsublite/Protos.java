package org.rangeio.beam.pubsublite;

import static org.rangeio.beam.pubsublite.PubsubLiteIO.TOMBSTONE_ATTRIBUTE;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.Cursor;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import java.time.Instant;
import java.util.Map;
import org.rangeio.Message;
import org.rangeio.Received;

/** Converts between Google's protos and the log's messages. */
final class Protos {
    private static final AttributeValues TRUE = AttributeValues.newBuilder()
            .addValues(ByteString.copyFromUtf8("true"))
            .build();

    private Protos() {}

    static Message toMessage(PubSubMessage proto) {
        boolean isNull = TRUE.equals(proto.getAttributesMap().get(TOMBSTONE_ATTRIBUTE))
                && proto.getData().isEmpty();
        Message message = (isNull
                        ? Message.ofNullData()
                        : Message.of(proto.getData().toByteArray()))
                .withKey(proto.getKey().toByteArray());
        for (Map.Entry<String, AttributeValues> attribute :
                proto.getAttributesMap().entrySet()) {
            if (attribute.getKey().equals(TOMBSTONE_ATTRIBUTE)) {
                continue;
            }
            byte[][] values = attribute.getValue().getValuesList().stream()
                    .map(ByteString::toByteArray)
                    .toArray(byte[][]::new);
            message = message.withAttribute(attribute.getKey(), values);
        }
        Timestamp time = proto.getEventTime();
        return proto.hasEventTime()
                ? message.withEventTime(Instant.ofEpochSecond(time.getSeconds(), time.getNanos()))
                : message;
    }

    static SequencedMessage toProto(Received received) {
        PubSubMessage message = toProto(received.message());
        return SequencedMessage.newBuilder()
                .setMessage(message)
                .setCursor(Cursor.newBuilder().setOffset(received.offset()))
                .setPublishTime(toProto(received.publishTime()))
                .setSizeBytes(message.getSerializedSize())
                .build();
    }

    private static PubSubMessage toProto(Message message) {
        PubSubMessage.Builder proto = PubSubMessage.newBuilder().setKey(ByteString.copyFrom(message.key()));
        message.data().map(ByteString::copyFrom).ifPresent(proto::setData);
        message.eventTime().map(Protos::toProto).ifPresent(proto::setEventTime);
        message.attributes().forEach((name, values) -> {
            AttributeValues.Builder attribute = AttributeValues.newBuilder();
            values.forEach(value -> attribute.addValues(ByteString.copyFrom(value)));
            proto.putAttributes(name, attribute.build());
        });
        // A stored attribute of this name must not turn empty data into a deletion when it is written again.
        proto.removeAttributes(TOMBSTONE_ATTRIBUTE);
        if (message.data().isEmpty()) {
            proto.putAttributes(TOMBSTONE_ATTRIBUTE, TRUE);
        }
        return proto.build();
    }

    private static Timestamp toProto(Instant time) {
        return Timestamp.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano())
                .build();
    }
}
