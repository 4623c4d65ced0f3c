package org.rangeio;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** The next offset to read in a partition: one more than that of the last message dealt with. */
public final class Cursor implements Serializable {
    private static final long serialVersionUID = 1;

    private final int partition;
    private final long offset;

    /** Both count from 0. */
    public Cursor(int partition, long offset) {
        if (partition < 0 || offset < 0) {
            throw new IllegalArgumentException("a cursor is negative: partition " + partition + ", offset " + offset);
        }
        this.partition = partition;
        this.offset = offset;
    }

    /** The partition. */
    public int partition() {
        return partition;
    }

    /** The next offset to read. */
    public long offset() {
        return offset;
    }

    static long[] pack(Collection<Cursor> cursors) {
        return cursors.stream()
                .flatMapToLong(cursor -> LongStream.of(cursor.partition, cursor.offset))
                .toArray();
    }

    static List<Cursor> unpack(long[] numbers) {
        List<Cursor> cursors = new ArrayList<>();
        for (int at = 0; at < numbers.length; at += 2) {
            cursors.add(new Cursor((int) numbers[at], numbers[at + 1]));
        }
        return Collections.unmodifiableList(cursors);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Cursor && partition == ((Cursor) other).partition && offset == ((Cursor) other).offset;
    }

    @Override
    public int hashCode() {
        return 31 * Long.hashCode(offset) + partition;
    }

    @Override
    public String toString() {
        return "partition " + partition + ", offset " + offset;
    }
}
