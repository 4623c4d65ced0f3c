package org.rangeio;

import java.util.Objects;

/** Where a record is stored. It is the same however the file is split. */
public final class RecordPosition {
    private final String path;
    private final long blockOffset;
    private final long index;

    RecordPosition(String path, long blockOffset, long index) {
        this.path = path;
        this.blockOffset = blockOffset;
        this.index = index;
    }

    /** The file. */
    public String path() {
        return path;
    }

    /** The offset of the record's block. */
    public long blockOffset() {
        return blockOffset;
    }

    /** The record's index in its block. */
    public long index() {
        return index;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof RecordPosition)) {
            return false;
        }
        RecordPosition that = (RecordPosition) other;
        return Objects.equals(path, that.path) && blockOffset == that.blockOffset && index == that.index;
    }

    @Override
    public int hashCode() {
        return Objects.hash(path, blockOffset, index);
    }

    @Override
    public String toString() {
        return path + ": block at offset " + blockOffset + ": record " + index;
    }
}
