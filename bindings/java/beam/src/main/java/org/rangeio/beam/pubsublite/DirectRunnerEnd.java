package org.rangeio.beam.pubsublite;

/** The direct runner closes no reader when it is cancelled or fails. The only sign is that its threads end. */
final class DirectRunnerEnd {
    private DirectRunnerEnd() {}

    static boolean isOnWorker() {
        return Thread.currentThread().getName().equals("direct-runner-worker");
    }

    /** Runs {@code action} once the calling thread has ended. Interrupt the result to call that off. */
    static Thread watch(Runnable action) {
        Thread worker = Thread.currentThread();
        Thread watcher = new Thread(
                () -> {
                    try {
                        worker.join();
                        action.run();
                    } catch (InterruptedException calledOff) {
                        // Nothing is left to do.
                    }
                },
                "rangeio-direct-runner-end");
        watcher.setDaemon(true);
        watcher.start();
        return watcher;
    }
}
