package org.rangeio;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.time.Instant;
import java.util.Objects;

/** A message with its place in the log. It never changes. */
public final class Received implements Serializable {
    private static final long serialVersionUID = 1;

    private final Message message;
    private final int partition;
    private final long offset;
    private final Instant publishTime;

    /** For coders and tests. A {@link Subscriber} makes its own. */
    public Received(Message message, int partition, long offset, Instant publishTime) {
        if (partition < 0 || offset < 0) {
            throw new IllegalArgumentException("a place is negative: partition " + partition + ", offset " + offset);
        }
        this.message = requireNonNull(message, "message");
        this.partition = partition;
        this.offset = offset;
        this.publishTime = requireNonNull(publishTime, "publishTime");
    }

    /** What was published. */
    public Message message() {
        return message;
    }

    /** Its partition. */
    public int partition() {
        return partition;
    }

    /** Its offset there. Offsets rise, and may have gaps. */
    public long offset() {
        return offset;
    }

    /** When it was published. */
    public Instant publishTime() {
        return publishTime;
    }

    /** The cursor to commit once this message and all before it in its partition are dealt with. */
    public Cursor nextCursor() {
        return new Cursor(partition, offset + 1);
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof Received)) {
            return false;
        }
        Received that = (Received) other;
        return partition == that.partition
                && offset == that.offset
                && publishTime.equals(that.publishTime)
                && message.equals(that.message);
    }

    @Override
    public int hashCode() {
        return Objects.hash(message, partition, offset, publishTime);
    }

    @Override
    public String toString() {
        return "partition " + partition + ", offset " + offset + ", published " + publishTime + ": " + message;
    }
}
