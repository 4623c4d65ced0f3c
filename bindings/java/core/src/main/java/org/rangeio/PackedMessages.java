package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A batch of messages as one array, which crosses to or from the glue at once. Numbers are in the machine's byte order,
 * and are ints unless marked.
 *
 * <pre>
 * published = count, all attributes, all values, message...
 * received  = count, (message, partition, long offset, time)...
 * message   = flags, time, bytes key, bytes data, count, (bytes name, count, bytes value...)...
 * time      = long seconds, nanos
 * bytes     = size, byte...
 * </pre>
 */
final class PackedMessages {
    private static final int COUNTS_BYTES = 3 * Integer.BYTES;
    private static final int EMPTY_MESSAGE_BYTES = 5 * Integer.BYTES + Long.BYTES;
    private static final int EMPTY_ATTRIBUTE_BYTES = 2 * Integer.BYTES;

    private PackedMessages() {}

    /** The list must not change meanwhile, because the glue allocates by the counts. */
    static byte[] pack(List<Message> messages) throws RangeioException {
        long size = COUNTS_BYTES;
        int attributes = 0;
        int values = 0;
        for (Message message : messages) {
            size += (long) EMPTY_MESSAGE_BYTES + message.key.length + (message.data == null ? 0 : message.data.length);
            attributes += message.attributes.size();
            for (Map.Entry<String, byte[][]> attribute : message.attributes.entrySet()) {
                size += (long) EMPTY_ATTRIBUTE_BYTES + attribute.getKey().getBytes(UTF_8).length;
                values += attribute.getValue().length;
                for (byte[] value : attribute.getValue()) {
                    size += (long) Integer.BYTES + value.length;
                }
            }
        }
        if (size > Native.LARGEST_ARRAY) {
            throw new RangeioException.Limit("the messages do not fit in a Java array; publish fewer at once");
        }
        ByteBuffer out = ByteBuffer.allocate((int) size).order(ByteOrder.nativeOrder());
        out.putInt(messages.size()).putInt(attributes).putInt(values);
        messages.forEach(message -> putMessage(out, message));
        return out.array();
    }

    private static void putMessage(ByteBuffer out, Message message) {
        out.putInt((message.data == null ? Native.DATA_IS_NULL : 0)
                | (message.eventTime == null ? 0 : Native.HAS_EVENT_TIME));
        Instant time = message.eventTime == null ? Instant.EPOCH : message.eventTime;
        out.putLong(time.getEpochSecond()).putInt(time.getNano());
        putBytes(out, message.key);
        putBytes(out, message.data == null ? Message.NO_BYTES : message.data);
        out.putInt(message.attributes.size());
        message.attributes.forEach((name, values) -> {
            putBytes(out, name.getBytes(UTF_8));
            out.putInt(values.length);
            for (byte[] value : values) {
                putBytes(out, value);
            }
        });
    }

    private static void putBytes(ByteBuffer out, byte[] bytes) {
        out.putInt(bytes.length).put(bytes);
    }

    static List<Received> unpack(byte[] packed) {
        ByteBuffer in = ByteBuffer.wrap(packed).order(ByteOrder.nativeOrder());
        int count = in.getInt();
        List<Received> messages = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            messages.add(new Received(getMessage(in), in.getInt(), in.getLong(), getTime(in)));
        }
        return Collections.unmodifiableList(messages);
    }

    private static Message getMessage(ByteBuffer in) {
        int flags = in.getInt();
        Instant time = getTime(in);
        byte[] key = getBytes(in);
        byte[] data = getBytes(in);
        int count = in.getInt();
        TreeMap<String, byte[][]> attributes = count == 0 ? Message.NO_ATTRIBUTES : new TreeMap<>();
        for (int i = 0; i < count; i++) {
            String name = new String(getBytes(in), UTF_8);
            byte[][] values = new byte[in.getInt()][];
            for (int j = 0; j < values.length; j++) {
                values[j] = getBytes(in);
            }
            attributes.put(name, values);
        }
        boolean isDataNull = (flags & Native.DATA_IS_NULL) != 0;
        boolean hasEventTime = (flags & Native.HAS_EVENT_TIME) != 0;
        return new Message(key, isDataNull ? null : data, attributes, hasEventTime ? time : null);
    }

    private static Instant getTime(ByteBuffer in) {
        return Instant.ofEpochSecond(in.getLong(), in.getInt());
    }

    private static byte[] getBytes(ByteBuffer in) {
        int size = in.getInt();
        byte[] bytes = size == 0 ? Message.NO_BYTES : new byte[size];
        in.get(bytes);
        return bytes;
    }
}
