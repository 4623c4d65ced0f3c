package lite;

import static lite.Errors.requireState;

import com.google.protobuf.Message;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The handshake and the ending that all streams share. Subclasses run under the store's lock, and throw to end. */
abstract class Stream<Q extends Message, R> implements StreamObserver<Q> {
    /** The initial reply is held back this long, to catch a client that does not wait for it. */
    private static final long HANDSHAKE_MILLIS = 5;

    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    private enum Phase {
        NEW,
        GREETING,
        OPEN,
        ENDED
    }

    final Store store;
    private final StreamObserver<R> out;
    private Phase phase = Phase.NEW;
    private long count;

    Stream(Store store, StreamObserver<R> out) {
        this.store = store;
        this.out = out;
        // Without a handler, gRPC throws at whoever sends to a stream that its client has just left.
        ((ServerCallStreamObserver<R>) out).setOnCancelHandler(() -> {});
    }

    abstract boolean isInitial(Q request);

    /** Takes the initial request, and returns its reply. */
    abstract R begin(Q request);

    abstract void handle(Q request);

    /** Undoes a {@link #begin} that succeeded. */
    abstract void release();

    @Override
    public final void onNext(Q request) {
        synchronized (store) {
            if (phase == Phase.ENDED) {
                return;
            }
            try {
                Call.requireSize(request);
                if (phase == Phase.NEW) {
                    Errors.require(isInitial(request), "the first request must be the initial one");
                    R reply = begin(request);
                    phase = Phase.GREETING;
                    TIMER.schedule(() -> greet(reply), HANDSHAKE_MILLIS, TimeUnit.MILLISECONDS);
                } else {
                    Errors.require(!isInitial(request), "the initial request came twice");
                    requireState(phase == Phase.OPEN, "a request came before the reply to the initial one");
                    handle(request);
                }
            } catch (StatusRuntimeException error) {
                end(error);
            }
        }
    }

    @Override
    public final void onError(Throwable error) {
        synchronized (store) {
            leave();
        }
    }

    @Override
    public final void onCompleted() {
        synchronized (store) {
            if (phase == Phase.GREETING) {
                // The reply is still owed, and the timer runs its tasks in order.
                TIMER.schedule(this::onCompleted, HANDSHAKE_MILLIS, TimeUnit.MILLISECONDS);
            } else if (leave()) {
                out.onCompleted();
            }
        }
    }

    final void send(R response) {
        out.onNext(response);
    }

    final void end(RuntimeException error) {
        if (leave()) {
            out.onError(error);
        }
    }

    /** Counts a batch or a delivery, and says whether the stream is to be cut at it. */
    final boolean countTowardsCut(Faults faults) {
        return faults.cutsAt(++count);
    }

    final void restartCount() {
        count = 0;
    }

    private void greet(R reply) {
        synchronized (store) {
            if (phase == Phase.GREETING) {
                phase = Phase.OPEN;
                send(reply);
            }
        }
    }

    private boolean leave() {
        Phase before = phase;
        phase = Phase.ENDED;
        if (before == Phase.GREETING || before == Phase.OPEN) {
            release();
        }
        return before != Phase.ENDED;
    }
}
