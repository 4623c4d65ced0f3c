package org.rangeio;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.arrow.c.CDataDictionaryProvider;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A source as Arrow batches, which come without a copy. Each has at least one row, all from one file. After a failure
 * there is only that failure.
 *
 * <p>As with any {@link ArrowReader}, the next batch replaces the root's vectors, and closing frees them: transfer
 * those that must live longer. An enum's symbols are a dictionary, found by {@link #lookup}.
 */
public abstract class ArrowBatches extends ArrowReader {
    final Handle handle;
    private final Handle.Call<Long> next;
    private final Failure failure = new Failure();
    private final BatchRoot root;
    private volatile long recordsRead;

    ArrowBatches(AvroSource<?> source, BufferAllocator allocator, Handle handle, Handle.Call<Long> next)
            throws IOException {
        super(allocator);
        this.handle = handle;
        this.next = next;
        try {
            root = new BatchRoot(allocator, exporter(source));
        } catch (Throwable thrown) {
            handle.close();
            throw thrown;
        }
    }

    /** The schema of the source's batches, for planning. It reads at most the files' headers. */
    public static Schema arrowSchema(AvroSource<?> source, BufferAllocator allocator) throws IOException {
        try (CDataDictionaryProvider unused = new CDataDictionaryProvider()) {
            return BatchLoader.loadable(BatchRoot.importSchema(allocator, unused, exporter(source)));
        }
    }

    private static Handle.Call<?> exporter(AvroSource<?> source) {
        return schema -> source.handle().call(address -> Native.sourceArrowSchema(address, schema));
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        // All of it is inside the call, so that closing from another thread waits before it frees the vectors.
        return handle.read(this::load);
    }

    private boolean load(long address) throws IOException {
        failure.rethrow();
        root.vectors.clear();
        try {
            long batch = next.on(address);
            if (batch == 0) {
                return false;
            }
            root.load(batch);
        } catch (Throwable thrown) {
            failure.keep(thrown);
            throw thrown;
        }
        recordsRead += root.vectors.getRowCount();
        return true;
    }

    /** The records in all batches so far. Any thread may ask. */
    public long recordsRead() {
        return recordsRead;
    }

    @Override
    public VectorSchemaRoot getVectorSchemaRoot() {
        return root.vectors;
    }

    @Override
    protected Schema readSchema() {
        return root.vectors.getSchema();
    }

    @Override
    public Dictionary lookup(long id) {
        return root.symbols.lookup(id);
    }

    @Override
    public Set<Long> getDictionaryIds() {
        return Set.copyOf(root.symbols.getDictionaryIds());
    }

    @Override
    public Map<Long, Dictionary> getDictionaryVectors() {
        return getDictionaryIds().stream().collect(Collectors.toMap(id -> id, this::lookup));
    }

    /**
     * Frees the read and the current batch. It first cancels a load on another thread, and waits for it. Closing again
     * does nothing.
     */
    @Override
    public void close() {
        handle.close(root::close);
    }

    /** The caller has no other way to close the files, so they are closed in any case. */
    @Override
    public void close(boolean closeReadSource) {
        close();
    }

    @Override
    protected void closeReadSource() {
        close();
    }
}
