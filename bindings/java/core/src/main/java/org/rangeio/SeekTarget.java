package org.rangeio;

import java.io.Serializable;
import java.time.Instant;

/** Where a subscriber goes on. */
public final class SeekTarget implements Serializable {
    private static final long serialVersionUID = 1;

    /** The oldest message that is still held. */
    public static final SeekTarget BEGINNING = new SeekTarget("beginning");

    /** Behind the newest message. */
    public static final SeekTarget END = new SeekTarget("end");

    private final String text;

    private SeekTarget(String text) {
        this.text = text;
    }

    /** This offset. */
    public static SeekTarget offset(long offset) {
        if (offset < 0) {
            throw new IllegalArgumentException("the offset is negative: " + offset);
        }
        return new SeekTarget(Long.toString(offset));
    }

    /** The first message published at or after this time, or the end if there is none. */
    public static SeekTarget time(Instant time) {
        return new SeekTarget(time.toString());
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof SeekTarget && text.equals(((SeekTarget) other).text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** The target as a value of the option {@code from}. */
    @Override
    public String toString() {
        return text;
    }
}
