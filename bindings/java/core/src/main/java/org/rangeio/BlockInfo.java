package org.rangeio;

import java.util.Objects;

/** Where a block is stored. */
public final class BlockInfo {
    private final long offset;
    private final long records;
    private final long bytes;

    BlockInfo(long offset, long records, long bytes) {
        this.offset = offset;
        this.records = records;
        this.bytes = bytes;
    }

    /** The first byte of the block, just after the preceding sync marker. */
    public long offset() {
        return offset;
    }

    /** The number of records that the block states. */
    public long records() {
        return records;
    }

    /** The full stored size: count, length, payload and sync marker. */
    public long bytes() {
        return bytes;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof BlockInfo)) {
            return false;
        }
        BlockInfo that = (BlockInfo) other;
        return offset == that.offset && records == that.records && bytes == that.bytes;
    }

    @Override
    public int hashCode() {
        return Objects.hash(offset, records, bytes);
    }

    @Override
    public String toString() {
        return records + " records in " + bytes + " bytes at offset " + offset;
    }
}
