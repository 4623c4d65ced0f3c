package org.rangeio;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.vector.BufferLayout;
import org.apache.arrow.vector.BufferLayout.BufferType;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

/**
 * Points a root's vectors at native batches, each charged as one allocation.
 *
 * <p>Arrow's own importer builds a second set of vectors for every batch and an allocation for every buffer, which is
 * slow for wide tables. It also leaks the batch when the allocator is full.
 */
final class BatchLoader {
    // The numbers that the glue gives for each array. The addresses of its buffers follow, then its children's numbers,
    // then its dictionary's.
    private static final int LENGTH = 0;
    private static final int NULL_COUNT = 1;
    private static final int OFFSET = 2;
    private static final int BUFFER_COUNT = 3;
    private static final int BUFFERS = 4;

    private final VectorSchemaRoot root;
    private final BufferAllocator allocator;

    /** In the glue's order. */
    private final List<Column> columns = new ArrayList<>();

    BatchLoader(VectorSchemaRoot root, DictionaryProvider dictionaries, BufferAllocator allocator) {
        this.root = root;
        this.allocator = allocator;
        root.getFieldVectors().forEach(vector -> add(vector, dictionaries));
    }

    private void add(FieldVector vector, DictionaryProvider dictionaries) {
        columns.add(new Column(vector));
        vector.getChildrenFromFields().forEach(child -> add(child, dictionaries));
        DictionaryEncoding encoding = vector.getField().getDictionary();
        if (encoding != null) {
            add(dictionaries.lookup(encoding.getId()).getVector(), dictionaries);
        }
    }

    /** Takes over the batch, which is freed with the last of its buffers. */
    void load(long batch) throws RangeioException {
        AtomicLong unfreed = new AtomicLong(batch);
        ArrowBuf whole;
        long[] layout;
        try {
            columns.forEach(column -> column.vector.clear());
            layout = Native.batchLayout(batch);
            whole = allocator.wrapForeignAllocation(new ForeignAllocation(measure(layout), batch) {
                @Override
                protected void release0() {
                    free(unfreed);
                }
            });
        } catch (Throwable thrown) {
            free(unfreed);
            throw thrown;
        }
        try (whole) {
            columns.forEach(column -> column.load(layout, whole.getReferenceManager()));
            root.setRowCount(Math.toIntExact(layout[LENGTH]));
        }
    }

    /** An allocator that fails may or may not have done this. */
    private static void free(AtomicLong unfreed) {
        long batch = unfreed.getAndSet(0);
        if (batch != 0) {
            Native.batchFree(batch);
        }
    }

    private long measure(long[] layout) throws RangeioException {
        long bytes = 0;
        int at = BUFFERS + (int) layout[BUFFER_COUNT];
        for (Column column : columns) {
            require(layout[at + OFFSET] == 0 && layout[at + NULL_COUNT] >= 0);
            require(layout[at + BUFFER_COUNT] == column.sizes.length);
            bytes += column.measure(layout, at);
            at += BUFFERS + column.sizes.length;
        }
        require(at == layout.length);
        return bytes;
    }

    private static void require(boolean isAsExpected) throws RangeioException {
        if (!isAsExpected) {
            throw new RangeioException.Internal("internal error: a batch is sliced, or does not fit its schema");
        }
    }

    private static final class Column {
        final FieldVector vector;
        final long[] sizes;
        private final List<BufferLayout> buffers;
        private int at;

        Column(FieldVector vector) {
            this.vector = vector;
            buffers = TypeLayout.getTypeLayout(vector.getField().getType()).getBufferLayouts();
            sizes = new long[buffers.size()];
        }

        /** The C interface gives no sizes. They follow from the type, the length and the last offset. */
        long measure(long[] layout, int at) {
            this.at = at;
            long items = layout[at + LENGTH];
            long bytes = 0;
            for (int i = 0; i < sizes.length; i++) {
                long address = layout[at + BUFFERS + i];
                int bits = buffers.get(i).getTypeBitWidth();
                boolean isOffsets = buffers.get(i).getType() == BufferType.OFFSET;
                sizes[i] = address == 0 ? 0 : ((isOffsets ? items + 1 : items) * bits + 7) / 8;
                bytes += sizes[i];
                if (isOffsets && address != 0) {
                    ArrowBuf offsets = new ArrowBuf(ReferenceManager.NO_OP, null, sizes[i], address);
                    items = bits == Integer.SIZE ? offsets.getInt(items * 4) : offsets.getLong(items * 8);
                }
            }
            return bytes;
        }

        void load(long[] layout, ReferenceManager owner) {
            List<ArrowBuf> views = new ArrayList<>(sizes.length);
            for (int i = 0; i < sizes.length; i++) {
                views.add(new ArrowBuf(owner, null, sizes[i], layout[at + BUFFERS + i]));
            }
            vector.loadFieldBuffers(new ArrowFieldNode(layout[at + LENGTH], layout[at + NULL_COUNT]), views);
        }
    }
}
