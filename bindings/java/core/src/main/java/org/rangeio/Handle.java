package org.rangeio;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.LongConsumer;

/** Owns a native pointer, and frees it only when no call is using it. */
final class Handle {
    private static final Cleaner CLEANER = Cleaner.create();

    interface Call<R> {
        R on(long address) throws IOException;
    }

    private final long address;
    private final StorageBridge bridge;
    private final LongConsumer cancel;
    private final Cleaner.Cleanable cleanable;
    private int calls;
    private boolean isReading;
    private volatile boolean isClosed;
    private volatile boolean isCancelled;

    private Handle(long address, StorageBridge bridge, LongConsumer cancel, Runnable free) {
        this.address = address;
        this.bridge = bridge;
        this.cancel = cancel;
        this.cleanable = CLEANER.register(this, free);
    }

    /** A source holds no file open, so the collector frees it. */
    static Handle ofSource(long address, StorageBridge bridge) {
        return new Handle(address, bridge, source -> {}, () -> Native.sourceFree(address));
    }

    /** A reader or scan of this source. */
    Handle start(Call<Long> create, LongConsumer cancel, LongConsumer free) throws IOException {
        long started = call(create);
        // Freeing closes files through the bridge. A local keeps this handle out of the cleaning action.
        StorageBridge kept = bridge;
        return new Handle(started, kept, cancel, () -> {
            free.accept(started);
            Reference.reachabilityFence(kept);
        });
    }

    /** Owns a source that was made from this handle. */
    Handle adopt(long source) {
        return ofSource(source, bridge);
    }

    <R> R call(Call<R> call) throws IOException {
        return run(call, false);
    }

    /** A call that needs the handle to itself: another read would free what this one is lent. */
    <R> R read(Call<R> call) throws IOException {
        return run(call, true);
    }

    private <R> R run(Call<R> call, boolean isRead) throws IOException {
        enter(isRead);
        try {
            return call.on(address);
        } catch (RangeioException e) {
            if (bridge != null) {
                bridge.explain(e);
            }
            throw e;
        } finally {
            leave(isRead);
            Reference.reachabilityFence(this);
        }
    }

    private synchronized void enter(boolean isRead) throws RangeioException {
        requireOpen();
        if (isRead && isReading) {
            throw new RangeioException.InvalidArgument("another read is running; one thread reads at a time");
        }
        isReading |= isRead;
        calls++;
    }

    private synchronized void leave(boolean isRead) {
        isReading &= !isRead;
        if (--calls == 0 && isClosed) {
            notifyAll();
        }
    }

    void requireOpen() throws RangeioException {
        if (isClosed) {
            throw new RangeioException.Closed("the reader is closed");
        }
    }

    /** True after closing too. */
    boolean isCancelled() {
        return isCancelled;
    }

    synchronized void cancel() {
        if (!isClosed) {
            cancel.accept(address);
            isCancelled = true;
        }
    }

    /** Cancels running calls, and waits for them. */
    void close() {
        close(() -> {});
    }

    /** As {@link #close()}, and then runs {@code afterwards}, which no call can disturb. */
    void close(Runnable afterwards) {
        synchronized (this) {
            cancel();
            isClosed = true;
        }
        Runnable finish = () -> {
            awaitCalls();
            cleanable.clean();
            afterwards.run();
        };
        if (bridge != null && bridge.isInCallback()) {
            // The callback is a part of what it would wait for.
            Thread closer = new Thread(finish, "rangeio-close");
            closer.setDaemon(true);
            closer.start();
        } else {
            finish.run();
        }
    }

    private synchronized void awaitCalls() {
        boolean wasInterrupted = false;
        while (calls > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
