package org.rangeio;

import java.io.Closeable;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;

/**
 * Avro messages as Arrow batches, which come without a copy. One thread uses it at a time.
 *
 * <p>The next batch replaces the root's vectors, and closing frees them: transfer those that must live longer. An enum's
 * symbols are a dictionary, found by {@link #lookup}.
 */
public abstract class MessageBatches implements DictionaryProvider, Closeable {
    final BufferAllocator allocator;

    /** Null before the first batch. */
    BatchRoot root;

    MessageBatches(BufferAllocator allocator) {
        this.allocator = allocator;
    }

    @Override
    public Dictionary lookup(long id) {
        return root == null ? null : root.symbols.lookup(id);
    }

    @Override
    public Set<Long> getDictionaryIds() {
        return root == null ? Set.of() : Set.copyOf(root.symbols.getDictionaryIds());
    }

    final void freeRoot() {
        if (root != null) {
            root.close();
            root = null;
        }
    }

    /** Frees the current batch. Closing again does nothing. */
    @Override
    public void close() {
        freeRoot();
    }
}
