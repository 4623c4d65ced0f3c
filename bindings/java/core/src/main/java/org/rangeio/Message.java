package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is published: data, a key, attributes and an event time. A message never changes, so arrays are copied on the
 * way in and out. Text becomes UTF-8, and half a surrogate pair in it is an {@link IllegalArgumentException}.
 */
public final class Message implements Serializable {
    private static final long serialVersionUID = 1;

    /** Shared by all messages without attributes. */
    static final TreeMap<String, byte[][]> NO_ATTRIBUTES = new TreeMap<>();

    static final byte[] NO_BYTES = {};

    // Messages share these, and nothing may write to them. The data and the event time may be null.
    final byte[] key;
    final byte[] data;
    final TreeMap<String, byte[][]> attributes;
    final Instant eventTime;

    Message(byte[] key, byte[] data, TreeMap<String, byte[][]> attributes, Instant eventTime) {
        this.key = key;
        this.data = data;
        this.attributes = attributes;
        this.eventTime = eventTime;
    }

    /** A message with this data. */
    public static Message of(byte[] data) {
        return new Message(NO_BYTES, data.clone(), NO_ATTRIBUTES, null);
    }

    /** A message with this data. */
    public static Message of(String data) {
        return new Message(NO_BYTES, utf8(data), NO_ATTRIBUTES, null);
    }

    /** A message whose data is Kafka's null value, which differs from an empty one. */
    public static Message ofNullData() {
        return new Message(NO_BYTES, null, NO_ATTRIBUTES, null);
    }

    /** Sets the key, which chooses the partition. Empty means none. */
    public Message withKey(byte[] key) {
        return new Message(key.clone(), data, attributes, eventTime);
    }

    /** Sets the key, which chooses the partition. Empty means none. */
    public Message withKey(String key) {
        return new Message(utf8(key), data, attributes, eventTime);
    }

    /** Adds any number of values to an attribute, behind those that it has. */
    public Message withAttribute(String name, byte[]... values) {
        utf8(name);
        Stream<byte[]> before = Stream.of(attributes.getOrDefault(name, new byte[0][]));
        TreeMap<String, byte[][]> extended = new TreeMap<>(attributes);
        extended.put(name, Stream.concat(before, copies(values)).toArray(byte[][]::new));
        return new Message(key, data, extended, eventTime);
    }

    /** Adds a value to an attribute, behind those that it has. */
    public Message withAttribute(String name, String value) {
        return withAttribute(name, utf8(value));
    }

    /** Sets the event time. A publisher accepts the years 1 to 9999. */
    public Message withEventTime(Instant time) {
        return new Message(key, data, attributes, requireNonNull(time, "time"));
    }

    /** The key, which is empty if there is none. */
    public byte[] key() {
        return key.clone();
    }

    /** The data. Only Kafka's null value is absent. */
    public Optional<byte[]> data() {
        return Optional.ofNullable(data).map(byte[]::clone);
    }

    /** Each attribute's values in order, sorted by name. */
    public Map<String, List<byte[]>> attributes() {
        Map<String, List<byte[]>> copy = new TreeMap<>();
        attributes.forEach((name, values) -> copy.put(name, copies(values).collect(Collectors.toUnmodifiableList())));
        return Collections.unmodifiableMap(copy);
    }

    /** The time that the publisher chose. */
    public Optional<Instant> eventTime() {
        return Optional.ofNullable(eventTime);
    }

    private static Stream<byte[]> copies(byte[][] values) {
        return Stream.of(values).map(byte[]::clone);
    }

    /** Java would write a question mark for half a pair, and two keys could become one. */
    private static byte[] utf8(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        if (!new String(bytes, UTF_8).equals(text)) {
            throw new IllegalArgumentException("the text holds half a surrogate pair");
        }
        return bytes;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof Message)) {
            return false;
        }
        Message that = (Message) other;
        return Arrays.equals(key, that.key)
                && Arrays.equals(data, that.data)
                && Objects.equals(eventTime, that.eventTime)
                && attributes.keySet().equals(that.attributes.keySet())
                && Arrays.deepEquals(
                        attributes.values().toArray(), that.attributes.values().toArray());
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new Object[] {
            key, data, eventTime, attributes.keySet(), attributes.values().toArray()
        });
    }

    /** Sizes and names, for logs. It shows no content. */
    @Override
    public String toString() {
        return (data == null ? "null data" : data.length + " bytes of data")
                + (key.length == 0 ? "" : ", " + key.length + " bytes of key")
                + (attributes.isEmpty() ? "" : ", attributes " + attributes.keySet())
                + (eventTime == null ? "" : ", event time " + eventTime);
    }
}
