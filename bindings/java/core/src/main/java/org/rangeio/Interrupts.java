package org.rangeio;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;

/** Lets {@link Thread#interrupt} end a call. The thread stays marked as interrupted. */
final class Interrupts {
    private Interrupts() {}

    static void check() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw interruption();
        }
    }

    /**
     * Native code cannot see an interrupt, so {@code work} gets a thread of its own while this one waits. An interrupt
     * runs {@code cancel}, and the work's end is still awaited: nothing goes on behind the caller's back.
     */
    static <R> R cancelling(String threadName, Runnable cancel, Callable<R> work) throws IOException {
        check();
        AtomicReference<R> result = new AtomicReference<>();
        Failure failure = new Failure();
        Runnable task = () -> {
            try {
                result.set(work.call());
            } catch (Throwable thrown) {
                failure.keep(thrown);
            }
        };
        Thread worker = new Thread(task, threadName);
        worker.start();
        boolean wasInterrupted = join(worker, cancel);
        try {
            failure.rethrow();
            return result.get();
        } catch (RangeioException.Cancelled e) {
            throw wasInterrupted ? (IOException) interruption().initCause(e) : e;
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Whether this thread was interrupted meanwhile. */
    private static boolean join(Thread worker, Runnable cancel) {
        boolean wasInterrupted = false;
        while (true) {
            try {
                worker.join();
                return wasInterrupted;
            } catch (InterruptedException e) {
                wasInterrupted = true;
                cancel.run();
            }
        }
    }

    private static InterruptedIOException interruption() {
        return new InterruptedIOException("the thread was interrupted");
    }
}
