package org.rangeio;

import java.io.IOException;
import java.io.Serializable;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.SeekableByteChannel;

/**
 * Files that the caller reads for the library.
 *
 * <p>Calls come on the reading thread or a scan's threads, at the same time for different channels but never for one.
 * What they throw becomes the cause of the read's exception. A storage is serialized only if its source is.
 */
@FunctionalInterface
public interface Storage extends Serializable {
    /** A new channel on the file that was listed as {@code name}. The library closes it. Short reads are normal. */
    SeekableByteChannel open(String name) throws IOException;

    /** The open file's version as it is now, to compare with {@link FileInfo#version}. Null if it is not known. */
    default String version(String name, SeekableByteChannel channel) throws IOException {
        return null;
    }

    /** Whether reading again may succeed after this failure. By default, time-outs and broken connections may. */
    default boolean isRetryable(IOException failure) {
        return failure instanceof SocketTimeoutException || failure instanceof SocketException;
    }
}
