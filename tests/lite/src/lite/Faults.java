package lite;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.HashMap;
import java.util.Map;

/** The trouble that a test has ordered for one topic and its subscriptions. */
final class Faults {
    private record Failure(Status.Code code, long left) {}

    private final Map<String, Failure> failures = new HashMap<>();
    private long cutPeriod;
    private Status.Code cutCode;
    private boolean cutAfterStoring;

    String token;
    boolean stalling;
    long cuts;

    void fail(String method, Status.Code code, long calls) {
        failures.put(method, new Failure(code, calls));
    }

    /** Throws unless the call may go ahead. */
    void admit(Call call) {
        if (token != null && !("Bearer " + token).equals(call.authorization())) {
            throw Errors.of(Status.Code.UNAUTHENTICATED, "missing or wrong credentials: " + call.authorization());
        }
        Failure failure = failures.get(call.method());
        if (failure != null && failure.left() > 0) {
            fail(call.method(), failure.code(), failure.left() - 1);
            throw Errors.of(failure.code(), "the test made " + call.method() + " fail");
        }
    }

    void cutEvery(long period, Status.Code code) {
        cutPeriod = period;
        cutCode = code;
        cutAfterStoring = false;
    }

    boolean cutsAt(long count) {
        return cutPeriod > 0 && count >= cutPeriod;
    }

    /** Alternates, because a publisher cannot tell a lost batch from a lost acknowledgement and must survive both. */
    boolean storesBeforeCut() {
        boolean stores = cutAfterStoring;
        cutAfterStoring = !stores;
        return stores;
    }

    StatusRuntimeException cut() {
        cuts++;
        return Errors.of(cutCode, "the test cut the stream");
    }
}
