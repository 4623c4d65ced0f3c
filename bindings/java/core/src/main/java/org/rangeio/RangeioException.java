package org.rangeio;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;

/** A failure of rangeio. Each kind has a nested subclass, and later releases may add more. */
public class RangeioException extends IOException {
    private static final long serialVersionUID = 1;

    private String path;
    private long offset = -1;
    private boolean isRetryable;

    RangeioException(String message) {
        super(message);
    }

    /** The file concerned. */
    public Optional<String> path() {
        return Optional.ofNullable(path);
    }

    /** The offset of the block concerned. */
    public OptionalLong offset() {
        return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    /** Whether trying again may succeed. A reader must start again from a checkpoint. */
    public boolean isRetryable() {
        return isRetryable;
    }

    RangeioException at(String path, long offset) {
        this.path = path;
        this.offset = offset;
        return this;
    }

    RangeioException retryable(boolean isRetryable) {
        this.isRetryable = isRetryable;
        return this;
    }

    RangeioException causedBy(Throwable cause) {
        initCause(cause);
        return this;
    }

    /** The class for a {@code rangeio_status}. */
    static RangeioException of(int status, String message) {
        switch (status) {
            case -1:
                return new InvalidArgument(message);
            case -2:
                return new NotFound(message);
            case -3:
                return new Io(message);
            case -4:
                return new Changed(message);
            case -5:
                return new NotAvro(message);
            case -6:
                return new Damaged(message);
            case -7:
                return new InvalidSchema(message);
            case -8:
                return new SchemaMismatch(message);
            case -9:
                return new Unrepresentable(message);
            case -10:
                return new Limit(message);
            case -11:
                return new Unsupported(message);
            case -12:
                return new Cancelled(message);
            case -13:
                return new Internal(message);
            case -14:
                return new OutOfRange(message);
            case -15:
                return new Busy(message);
            default:
                return new RangeioException(message);
        }
    }

    /** A bad option, range or descriptor, or calls in the wrong order. */
    public static final class InvalidArgument extends RangeioException {
        private static final long serialVersionUID = 1;

        InvalidArgument(String message) {
            super(message);
        }
    }

    /** A file, topic, subscription or partition is missing, or a location matches nothing. */
    public static final class NotFound extends RangeioException {
        private static final long serialVersionUID = 1;

        NotFound(String message) {
            super(message);
        }
    }

    /** The storage or broker failed or refused. What a {@link Storage} threw is the cause. */
    public static final class Io extends RangeioException {
        private static final long serialVersionUID = 1;

        Io(String message) {
            super(message);
        }
    }

    /** A file is no longer the one that the source matched, or a topic the one that was read. */
    public static final class Changed extends RangeioException {
        private static final long serialVersionUID = 1;

        Changed(String message) {
            super(message);
        }
    }

    /** A file is not an Avro container file. */
    public static final class NotAvro extends RangeioException {
        private static final long serialVersionUID = 1;

        NotAvro(String message) {
            super(message);
        }
    }

    /** A file is truncated or corrupt. */
    public static final class Damaged extends RangeioException {
        private static final long serialVersionUID = 1;

        Damaged(String message) {
            super(message);
        }
    }

    /** Schema text is not a valid schema. */
    public static final class InvalidSchema extends RangeioException {
        private static final long serialVersionUID = 1;

        InvalidSchema(String message) {
            super(message);
        }
    }

    /** The data does not fit the reader schema, class or columns. */
    public static final class SchemaMismatch extends RangeioException {
        private static final long serialVersionUID = 1;

        SchemaMismatch(String message) {
            super(message);
        }
    }

    /** The output's type cannot hold a value. */
    public static final class Unrepresentable extends RangeioException {
        private static final long serialVersionUID = 1;

        Unrepresentable(String message) {
            super(message);
        }
    }

    /** Input passes a limit. The message says how to raise it. */
    public static final class Limit extends RangeioException {
        private static final long serialVersionUID = 1;

        Limit(String message) {
            super(message);
        }
    }

    /** A codec, address or descriptor that this build does not know. */
    public static final class Unsupported extends RangeioException {
        private static final long serialVersionUID = 1;

        Unsupported(String message) {
            super(message);
        }
    }

    /** The call was cancelled, or closed while it ran. */
    public static final class Cancelled extends RangeioException {
        private static final long serialVersionUID = 1;

        Cancelled(String message) {
            super(message);
        }
    }

    /** A fault in rangeio itself. */
    public static final class Internal extends RangeioException {
        private static final long serialVersionUID = 1;

        Internal(String message) {
            super(message);
        }
    }

    /** A cursor is outside the messages that its partition holds. */
    public static final class OutOfRange extends RangeioException {
        private static final long serialVersionUID = 1;

        OutOfRange(String message) {
            super(message);
        }
    }

    /** Another subscriber, export or writer has what was asked for. */
    public static final class Busy extends RangeioException {
        private static final long serialVersionUID = 1;

        Busy(String message) {
            super(message);
        }
    }

    /** A reader, scan, log, publisher or subscriber was used after it was closed. */
    public static final class Closed extends RangeioException {
        private static final long serialVersionUID = 1;

        Closed(String message) {
            super(message);
        }
    }
}
