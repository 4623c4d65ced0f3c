package lite;

import io.grpc.Status;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Google's quotas of calls a minute. They are a project's; here each topic has its own, so tests stay apart. */
final class Quotas {
    enum Kind {
        READ,
        WRITE,
        HEAD,
        STATS,
        /** No quota is published for these, so they are only counted. */
        STREAM
    }

    private final Map<Kind, Long> ever = new EnumMap<>(Kind.class);
    private final Map<Kind, Long> thisMinute = new EnumMap<>(Kind.class);
    private long minuteBegan;
    private long limit = Long.MAX_VALUE;

    long refusals;

    /** Also begins a new minute, and the counts anew. */
    void enforce(long callsPerMinute) {
        limit = callsPerMinute;
        ever.clear();
        beginMinute();
    }

    void beginMinute() {
        minuteBegan = System.nanoTime();
        thisMinute.clear();
    }

    /** As another program of the project would. */
    void exhaust(Kind kind) {
        thisMinute.put(kind, limit);
    }

    long calls(Kind kind) {
        return ever.getOrDefault(kind, 0L);
    }

    void admit(String method) {
        if (System.nanoTime() - minuteBegan >= TimeUnit.MINUTES.toNanos(1)) {
            beginMinute();
        }
        Kind kind = kindOf(method);
        ever.merge(kind, 1L, Long::sum);
        if (kind != Kind.STREAM && thisMinute.merge(kind, 1L, Long::sum) > limit) {
            refusals++;
            throw Errors.of(Status.Code.RESOURCE_EXHAUSTED, "Quota exceeded for " + kind + " calls per minute");
        }
    }

    private static Kind kindOf(String method) {
        return switch (method) {
            case "Publish", "Subscribe", "StreamingCommitCursor" -> Kind.STREAM;
            case "ComputeHeadCursor" -> Kind.HEAD;
            // The quota page does not name time cursors. This is the stricter guess.
            case "ComputeMessageStats", "ComputeTimeCursor" -> Kind.STATS;
            default -> method.startsWith("Get") || method.startsWith("List") ? Kind.READ : Kind.WRITE;
        };
    }
}
