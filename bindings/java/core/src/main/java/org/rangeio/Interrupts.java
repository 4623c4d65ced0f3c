package org.rangeio;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;

/**
 * What {@link Thread#interrupt} does to the log's calls. The library looks at the calling thread's flag while it waits,
 * and cancels the call if that is set. The flag stays set.
 */
final class Interrupts {
    interface Work<R> {
        R run() throws IOException;
    }

    private Interrupts() {}

    /** For a read, import or export, which an interrupted thread does not begin. */
    static <R> R beforeOrDuring(Work<R> work) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw interruption(null);
        }
        return explained(work);
    }

    /** For any other call. An earlier interrupt does not count, so that a thread that is stopping can save its work. */
    static <R> R during(Work<R> work) throws IOException {
        boolean wasInterrupted = Thread.interrupted();
        try {
            return explained(work);
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** For a wait that does not look at the flag: an interrupt meanwhile runs {@code cancel}. */
    static <R> R cancelling(Runnable cancel, Work<R> work) throws IOException {
        return new Hook(cancel).around(work);
    }

    private static <R> R explained(Work<R> work) throws IOException {
        try {
            return work.run();
        } catch (RangeioException e) {
            // An interrupt also makes a storage's own I/O fail.
            boolean isStopped = e instanceof RangeioException.Cancelled
                    || e.getCause() instanceof AsynchronousCloseException
                    || e.getCause() instanceof InterruptedIOException;
            throw isStopped && Thread.currentThread().isInterrupted() ? interruption(e) : e;
        }
    }

    private static IOException interruption(Throwable cause) {
        return (IOException) new InterruptedIOException("the thread was interrupted").initCause(cause);
    }

    /** Closing a channel is the only code that the JDK runs on behalf of an interrupt. */
    private static final class Hook extends AbstractInterruptibleChannel {
        private final Runnable cancel;

        Hook(Runnable cancel) {
            this.cancel = cancel;
        }

        <R> R around(Work<R> work) throws IOException {
            begin();
            try {
                return work.run();
            } finally {
                try {
                    end(true);
                } catch (AsynchronousCloseException interrupted) {
                    // The work's own outcome says whether it was cut short.
                }
            }
        }

        @Override
        protected void implCloseChannel() {
            cancel.run();
        }
    }
}
