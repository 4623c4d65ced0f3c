package org.rangeio;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A stretch of a file whose records were skipped, or a message that was. */
public final class Damage {
    private final Range range;
    private final RangeioException cause;

    Damage(Range range, RangeioException cause) {
        this.range = range;
        this.cause = cause;
    }

    /** The bytes lost or, for a message, its index or offset alone. */
    public Range range() {
        return range;
    }

    /** What was wrong, and in which file. */
    public RangeioException cause() {
        return cause;
    }

    interface Lookup {
        RangeioException find(long handle, int index, long[] range) throws RangeioException;
    }

    /** The reports of a reader or scan, from index {@code first} on. */
    static List<Damage> list(Handle handle, Lookup lookup, int first) throws IOException {
        return handle.call(address -> {
            List<Damage> reports = new ArrayList<>();
            long[] range = new long[2];
            RangeioException cause;
            while ((cause = lookup.find(address, first + reports.size(), range)) != null) {
                reports.add(new Damage(new Range(range[0], range[1]), cause));
            }
            return reports;
        });
    }

    @Override
    public String toString() {
        return "lost " + range + ": " + cause.getMessage();
    }
}
