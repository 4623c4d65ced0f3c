package org.rangeio;

import java.util.Objects;

/** A stretch of a file. */
public final class Range {
    private final long start;
    private final long end;

    Range(long start, long end) {
        this.start = start;
        this.end = end;
    }

    /** The first byte. */
    public long start() {
        return start;
    }

    /** The byte after the last, or {@link Long#MAX_VALUE} for the end of the file. */
    public long end() {
        return end;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof Range)) {
            return false;
        }
        Range that = (Range) other;
        return start == that.start && end == that.end;
    }

    @Override
    public int hashCode() {
        return Objects.hash(start, end);
    }

    @Override
    public String toString() {
        return "[" + start + ", " + end + ")";
    }
}
