package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.rangeio.Fixtures.copyOf;

import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The log's value classes. */
class MessageTest {
    @Test
    void valuesEqualTheirSerializedCopiesAndNothingElse() throws Exception {
        Message plain = Message.of("a");
        List<Serializable> values = List.of(
                plain,
                Message.of(""),
                Message.ofNullData(),
                plain.withKey("k"),
                plain.withEventTime(Instant.EPOCH),
                plain.withAttribute("x"),
                plain.withAttribute("y"),
                plain.withAttribute("x", ""),
                plain.withAttribute("x", "1").withAttribute("x", "2"),
                plain.withAttribute("x", "2").withAttribute("x", "1"),
                new Received(plain, 0, 0, Instant.EPOCH),
                new Received(plain, 1, 0, Instant.EPOCH),
                new Received(plain, 0, 1, Instant.EPOCH),
                new Received(plain, 0, 0, Instant.MAX),
                new Received(Message.of("b"), 0, 0, Instant.EPOCH),
                new Cursor(0, 0),
                new Cursor(0, 1),
                new Cursor(1, 0),
                new PartitionStatus(0, 0, 1, 3, 2),
                new PartitionStatus(0, 1, 1, 3, 2),
                SeekTarget.BEGINNING,
                SeekTarget.offset(0));
        for (Serializable value : values) {
            Serializable copy = copyOf(value);
            assertEquals(value.hashCode(), copy.hashCode());
            values.forEach(other -> assertEquals(other == value, copy.equals(other), value + " and " + other));
        }
    }

    @Test
    void theOrderOfAttributeNamesDoesNotMatter() {
        Message message = Message.of("").withAttribute("b", "1").withAttribute("a", "2");
        assertEquals(Message.of("").withAttribute("a", "2").withAttribute("b", "1"), message);
        assertEquals(List.of("a", "b"), List.copyOf(message.attributes().keySet()));
    }

    @Test
    void noArrayChangesAMessage() {
        byte[] given = {1};
        Message message = Message.of(given).withKey(given).withAttribute("x", given);
        given[0] = 2;
        message.key()[0] = 3;
        message.data().orElseThrow()[0] = 4;
        message.attributes().get("x").get(0)[0] = 5;
        message.withAttribute("x", given);

        assertArrayEquals(new byte[] {1}, message.key());
        assertArrayEquals(new byte[] {1}, message.data().orElseThrow());
        assertArrayEquals(new byte[][] {{1}}, message.attributes().get("x").toArray());
        assertEquals(Optional.empty(), message.eventTime());
    }

    @Test
    void whatWouldChangeOnTheWayIsRefused() {
        assertThrows(IllegalArgumentException.class, () -> Message.of("\ud83d"));
        assertThrows(IllegalArgumentException.class, () -> Message.of("").withKey("\ud83d"));
        assertThrows(IllegalArgumentException.class, () -> Message.of("").withAttribute("\ud83d"));
        assertThrows(NullPointerException.class, () -> Message.of((byte[]) null));
        assertThrows(NullPointerException.class, () -> Message.of("").withAttribute("x", (byte[]) null));
        assertThrows(IllegalArgumentException.class, () -> new Cursor(-1, 0));
        assertThrows(IllegalArgumentException.class, () -> new Cursor(0, -1));
        assertThrows(IllegalArgumentException.class, () -> SeekTarget.offset(-1));
    }

    @Test
    void textForLogsShowsNoContent() {
        assertFalse(Message.of("secret")
                .withKey("secret")
                .withAttribute("x", "secret")
                .toString()
                .contains("secret"));
    }
}
