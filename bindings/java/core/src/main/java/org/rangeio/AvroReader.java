package org.rangeio;

import java.io.Closeable;
import java.io.IOException;
import java.util.NoSuchElementException;
import java.util.OptionalLong;

/**
 * Reads a source's records from front to back, on the calling thread. After a failure it gives only that failure.
 *
 * <p>One thread reads at a time. Any thread may use the {@link #control}, or {@link #close} the reader.
 *
 * <pre>{@code
 * try (AvroReader<GenericRecord> reader = source.createReader()) {
 *     while (reader.advance()) {
 *         System.out.println(reader.current());
 *     }
 * }
 * }</pre>
 */
public final class AvroReader<T> implements Closeable {
    private final ReadControl<T> control;
    private final Handle handle;
    private final Mapping<T> mapping;
    private final Block block;
    private final Failure failure = new Failure();
    private boolean hasCurrent;
    private long taken;
    private Object datum;
    private T current;

    AvroReader(ReadControl<T> control, Mapping<T> mapping) {
        this.control = control;
        this.mapping = mapping;
        handle = control.handle;
        block = new Block(mapping);
    }

    /** Moves to the next record, which is a new object. False at the end. */
    public boolean advance() throws IOException {
        return advance(null);
    }

    /** As {@link #advance()}, but faster: it may overwrite the previous record, and the values inside it. */
    public boolean advanceReusing() throws IOException {
        return advance(datum);
    }

    private boolean advance(Object reuse) throws IOException {
        boolean isInsideBlock = hasCurrent && !block.isEmpty() && !handle.isCancelled();
        hasCurrent = false;
        try {
            if (!isInsideBlock && !fetch()) {
                return false;
            }
            Object next = block.next(reuse);
            T parsed = mapping.parse(next);
            // Storing a reference costs a collector barrier, and a reused record is there already.
            if (next != datum || parsed != current) {
                datum = next;
                current = parsed;
            }
        } catch (Throwable thrown) {
            failure.keep(thrown);
            throw thrown;
        }
        control.setRecordsTaken(++taken);
        hasCurrent = true;
        return true;
    }

    private boolean fetch() throws IOException {
        requireUsable();
        return block.fetch(handle);
    }

    private void requireUsable() throws IOException {
        handle.requireOpen();
        failure.rethrow();
        if (!block.isEmpty() && handle.isCancelled()) {
            throw new RangeioException.Cancelled("the call was cancelled");
        }
    }

    /**
     * The record that the reader moved to.
     *
     * @throws NoSuchElementException unless the last move gave true
     */
    public T current() {
        requireCurrent();
        return current;
    }

    /** Where the {@link #current} record is stored. */
    public RecordPosition position() {
        requireCurrent();
        return block.position();
    }

    private void requireCurrent() {
        if (!hasCurrent) {
            throw new NoSuchElementException("the reader is not at a record");
        }
    }

    /** Whether the next move goes to the library, which is when it may meet damage. */
    boolean isBetweenBlocks() {
        return block.isEmpty();
    }

    /**
     * The offset of the next record's block, without claiming it. Empty at the end. With {@link #endAt}, this lets the
     * caller's own tracker decide which blocks are read.
     */
    public OptionalLong nextOffset() throws IOException {
        requireUsable();
        return block.isEmpty() ? control.nextOffset() : OptionalLong.of(block.offset());
    }

    /**
     * Ends the range at {@code offset}, which must be past every block read. Then read on to the end, which checks that
     * the next piece starts where this one stopped.
     */
    public void endAt(long offset) throws IOException {
        control.endAt(offset);
    }

    /** Splits, progress, checkpoints, damage reports and cancelling. */
    public ReadControl<T> control() {
        return control;
    }

    /** Frees the reader. It first cancels a read on another thread, and waits for it. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }
}
