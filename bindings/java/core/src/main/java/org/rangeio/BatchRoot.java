package org.rangeio;

import java.io.IOException;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.CDataDictionaryProvider;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** The vectors and dictionaries that native batches of one schema are loaded into. */
final class BatchRoot implements AutoCloseable {
    final CDataDictionaryProvider symbols = new CDataDictionaryProvider();
    final VectorSchemaRoot vectors;
    private final BatchLoader loader;

    /** {@code export} fills the C struct at the address that it gets. */
    BatchRoot(BufferAllocator allocator, Handle.Call<?> export) throws IOException {
        try {
            Schema exported = importSchema(allocator, symbols, export);
            vectors = VectorSchemaRoot.create(BatchLoader.loadable(exported), allocator);
            loader = new BatchLoader(exported, vectors, symbols, allocator);
        } catch (Throwable thrown) {
            symbols.close();
            throw thrown;
        }
    }

    static Schema importSchema(BufferAllocator allocator, CDataDictionaryProvider symbols, Handle.Call<?> export)
            throws IOException {
        try (ArrowSchema schema = ArrowSchema.allocateNew(allocator)) {
            export.on(schema.memoryAddress());
            return Data.importSchema(allocator, schema, symbols);
        } catch (IllegalStateException | UnsupportedOperationException e) {
            throw new RangeioException.Unrepresentable("Arrow Java refuses the schema: " + e.getMessage()).causedBy(e);
        }
    }

    /** Takes over the batch. After a failure, the vectors are empty. */
    VectorSchemaRoot load(long batch) throws RangeioException {
        try {
            loader.load(batch);
            return vectors;
        } catch (Throwable thrown) {
            vectors.clear();
            throw thrown;
        }
    }

    @Override
    public synchronized void close() {
        vectors.close();
        symbols.close();
    }
}
