package org.rangeio;

import java.io.Serializable;

/** Turns a record into the caller's type. Readers on different threads may call it at once. */
@FunctionalInterface
public interface ParseFn<T, R> extends Serializable {
    /** An exception fails the reader, and reaches its caller unchanged. */
    R apply(T record);
}
