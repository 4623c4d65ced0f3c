package org.rangeio;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/** Owns a native pointer, and frees it only when no call is using it. */
final class Handle {
    private static final Cleaner CLEANER = Cleaner.create();

    /** Freeing a part of the log can wait for a broker, which must not hold up the freeing of readers. */
    private static final class LogCleaner {
        static final Cleaner INSTANCE = Cleaner.create();
    }

    interface Call<R> {
        R on(long address) throws IOException;
    }

    private final String name;
    private final long address;
    private final StorageBridge bridge;
    private final LongConsumer cancel;
    private final Cleaner.Cleanable cleanable;
    private int calls;
    private boolean isReading;
    private boolean isFinishing;
    private volatile boolean isClosed;
    private volatile boolean isCancelled;

    private Handle(
            String name, long address, StorageBridge bridge, LongConsumer cancel, Cleaner cleaner, Runnable free) {
        this.name = name;
        this.address = address;
        this.bridge = bridge;
        this.cancel = cancel;
        this.cleanable = cleaner.register(this, free);
    }

    /** A source holds no file open, so the collector frees it. */
    static Handle ofSource(long address, StorageBridge bridge) {
        return new Handle("source", address, bridge, source -> {}, CLEANER, () -> Native.sourceFree(address));
    }

    /** A log, publisher, subscriber or decoder. */
    static Handle ofLogPart(String name, long address, LongConsumer cancel, LongConsumer free) {
        return new Handle(name, address, null, cancel, LogCleaner.INSTANCE, () -> free.accept(address));
    }

    /** A reader or scan of this source. */
    Handle start(Call<Long> create, LongConsumer cancel, LongConsumer free) throws IOException {
        long started = call(create);
        // Freeing closes files through the bridge. A local keeps this handle out of the cleaning action.
        StorageBridge kept = bridge;
        return new Handle("reader", started, kept, cancel, CLEANER, () -> {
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
            throw new RangeioException.Closed("the " + name + " is closed");
        }
    }

    /** True after closing too. */
    boolean isCancelled() {
        return isCancelled;
    }

    synchronized void cancel() {
        if (!isClosed || isFinishing) {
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

    /**
     * Closes without cancelling: refuses new calls, runs {@code hurry}, waits for the running calls, and makes the
     * {@code last} one. {@link #cancel} works throughout. A second caller only waits for the first.
     */
    void finish(Runnable hurry, Call<?> last) throws IOException {
        synchronized (this) {
            if (isClosed) {
                await(() -> !isFinishing);
                return;
            }
            isClosed = true;
            isFinishing = true;
        }
        try {
            hurry.run();
            awaitCalls();
            last.on(address);
        } finally {
            synchronized (this) {
                awaitCalls();
                isFinishing = false;
                notifyAll();
            }
            cleanable.clean();
            Reference.reachabilityFence(this);
        }
    }

    private void awaitCalls() {
        await(() -> calls == 0);
    }

    private synchronized void await(BooleanSupplier isDone) {
        boolean wasInterrupted = false;
        while (!isDone.getAsBoolean()) {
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
