package org.rangeio;

import java.io.IOException;

/** Keeps a read's first failure. To read on after it would pass over the records that it lost. */
final class Failure {
    private Throwable first;

    void keep(Throwable thrown) {
        if (first == null) {
            first = thrown;
        }
    }

    void rethrow() throws IOException {
        if (first instanceof IOException) {
            throw (IOException) first;
        } else if (first instanceof RuntimeException) {
            throw (RuntimeException) first;
        } else if (first instanceof Error) {
            throw (Error) first;
        } else if (first != null) {
            // Other JVM languages throw checked exceptions freely.
            throw new IOException(first);
        }
    }
}
