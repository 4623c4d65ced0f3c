package org.rangeio;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.vector.BufferLayout.BufferType;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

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

    private static final ArrowType EMPTY_FIXED = new ArrowType.FixedSizeBinary(0);

    private final VectorSchemaRoot root;
    private final BufferAllocator allocator;

    /** In the glue's order. */
    private final List<Column> columns = new ArrayList<>();

    /** The root has the {@link #loadable} form of the schema that the library exported. */
    BatchLoader(Schema exported, VectorSchemaRoot root, DictionaryProvider dictionaries, BufferAllocator allocator) {
        this.root = root;
        this.allocator = allocator;
        add(exported.getFields(), root.getFieldVectors(), dictionaries);
    }

    /** Arrow Java's vector of fixed-size values divides by their size, so values of no bytes are plain binary. */
    static Schema loadable(Schema exported) {
        return new Schema(loadable(exported.getFields()), exported.getCustomMetadata());
    }

    private static List<Field> loadable(List<Field> fields) {
        return fields.stream().map(BatchLoader::loadable).collect(Collectors.toList());
    }

    private static Field loadable(Field field) {
        ArrowType type = field.getType().equals(EMPTY_FIXED) ? ArrowType.Binary.INSTANCE : field.getType();
        return new Field(
                field.getName(),
                new FieldType(field.isNullable(), type, field.getDictionary(), field.getMetadata()),
                loadable(field.getChildren()));
    }

    private void add(List<Field> exported, List<FieldVector> vectors, DictionaryProvider dictionaries) {
        for (int i = 0; i < vectors.size(); i++) {
            Field field = exported.get(i);
            columns.add(new Column(field.getType(), vectors.get(i)));
            add(field.getChildren(), vectors.get(i).getChildrenFromFields(), dictionaries);
            DictionaryEncoding encoding = field.getDictionary();
            if (encoding != null) {
                FieldVector symbols = dictionaries.lookup(encoding.getId()).getVector();
                add(List.of(symbols.getField()), List.of(symbols), dictionaries);
            }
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
        private final boolean isEmptyFixed;
        private final List<Buffer> buffers;
        private int at;

        Column(ArrowType exported, FieldVector vector) {
            this.vector = vector;
            isEmptyFixed = exported.equals(EMPTY_FIXED);
            buffers = Buffer.allOf(exported);
            sizes = new long[buffers.size()];
        }

        /** The C interface gives no sizes. They follow from the type, the length and the last offset. */
        long measure(long[] layout, int at) {
            this.at = at;
            long items = layout[at + LENGTH];
            long bytes = 0;
            for (int i = 0; i < sizes.length; i++) {
                long address = layout[at + BUFFERS + i];
                long bits = buffers.get(i).bitsPerItem;
                boolean isOffsets = buffers.get(i).isOffsets;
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
            ArrowFieldNode node = new ArrowFieldNode(layout[at + LENGTH], layout[at + NULL_COUNT]);
            if (!isEmptyFixed) {
                vector.loadFieldBuffers(node, views);
                return;
            }
            try (ArrowBuf offsets = vector.getAllocator().buffer((node.getLength() + 1L) * Integer.BYTES)) {
                views.add(1, offsets.setZero(0, offsets.capacity()));
                vector.loadFieldBuffers(node, views);
            }
        }
    }

    private static final class Buffer {
        final long bitsPerItem;
        final boolean isOffsets;

        private Buffer(long bitsPerItem, boolean isOffsets) {
            this.bitsPerItem = bitsPerItem;
            this.isOffsets = isOffsets;
        }

        static List<Buffer> allOf(ArrowType type) {
            // Arrow's own layout keeps the bits in a short, which overflows at 4,096 bytes.
            if (type instanceof ArrowType.FixedSizeBinary) {
                long bytes = ((ArrowType.FixedSizeBinary) type).getByteWidth();
                return List.of(new Buffer(1, false), new Buffer(bytes * Byte.SIZE, false));
            }
            return TypeLayout.getTypeLayout(type).getBufferLayouts().stream()
                    .map(layout -> new Buffer(layout.getTypeBitWidth(), layout.getType() == BufferType.OFFSET))
                    .collect(Collectors.toList());
        }
    }
}
