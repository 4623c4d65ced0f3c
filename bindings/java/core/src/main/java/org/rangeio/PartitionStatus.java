package org.rangeio;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** How far a partition has been read. */
public final class PartitionStatus implements Serializable {
    private static final long serialVersionUID = 1;

    private final int partition;
    private final long start;
    private final long cursor;
    private final long head;
    private final long backlog;

    PartitionStatus(int partition, long start, long cursor, long head, long backlog) {
        this.partition = partition;
        this.start = start;
        this.cursor = cursor;
        this.head = head;
        this.backlog = backlog;
    }

    /** The partition. */
    public int partition() {
        return partition;
    }

    /** The oldest offset that it still holds. */
    public long start() {
        return start;
    }

    /** The next offset to read. */
    public long cursor() {
        return cursor;
    }

    /** The offset that the next message will get. */
    public long head() {
        return head;
    }

    /** The offsets between cursor and head: 0 when caught up. */
    public long backlog() {
        return backlog;
    }

    static List<PartitionStatus> unpack(long[] numbers) {
        List<PartitionStatus> statuses = new ArrayList<>();
        for (int at = 0; at < numbers.length; at += 5) {
            statuses.add(new PartitionStatus(
                    (int) numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3], numbers[at + 4]));
        }
        return Collections.unmodifiableList(statuses);
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof PartitionStatus)) {
            return false;
        }
        PartitionStatus that = (PartitionStatus) other;
        return partition == that.partition
                && start == that.start
                && cursor == that.cursor
                && head == that.head
                && backlog == that.backlog;
    }

    @Override
    public int hashCode() {
        return Objects.hash(partition, start, cursor, head, backlog);
    }

    @Override
    public String toString() {
        return "partition " + partition + ": start " + start + ", cursor " + cursor + ", head " + head + ", backlog "
                + backlog;
    }
}
