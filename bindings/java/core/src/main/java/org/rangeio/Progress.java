package org.rangeio;

import java.util.OptionalDouble;
import java.util.OptionalLong;

/** How far a reader has come. A figure that is not known is empty. */
public final class Progress {
    private final double fractionConsumed;
    private final long splitPointsConsumed;
    private final long splitPointsRemaining;

    Progress(double fractionConsumed, long splitPointsConsumed, long splitPointsRemaining) {
        this.fractionConsumed = fractionConsumed;
        this.splitPointsConsumed = splitPointsConsumed;
        this.splitPointsRemaining = splitPointsRemaining;
    }

    /** From 0 to 1, counting the records of the current block in proportion. */
    public OptionalDouble fractionConsumed() {
        return fractionConsumed < 0 ? OptionalDouble.empty() : OptionalDouble.of(fractionConsumed);
    }

    /** The blocks finished. */
    public OptionalLong splitPointsConsumed() {
        return known(splitPointsConsumed);
    }

    /** The blocks left, the current one included. It is known only at the last block and after it. */
    public OptionalLong splitPointsRemaining() {
        return known(splitPointsRemaining);
    }

    private static OptionalLong known(long count) {
        return count < 0 ? OptionalLong.empty() : OptionalLong.of(count);
    }

    @Override
    public String toString() {
        return fractionConsumed < 0 ? "unknown" : Math.round(fractionConsumed * 100) + "%";
    }
}
