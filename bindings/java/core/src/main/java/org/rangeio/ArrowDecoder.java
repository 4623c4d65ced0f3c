package org.rangeio;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.avro.Schema;

/**
 * Decodes messages that each hold one Avro record: in the single-object encoding, in Confluent's framing, or bare. A
 * call that fails gives nothing, and the decoder stays usable.
 */
public final class ArrowDecoder extends MessageBatches {
    private final Handle handle;

    private ArrowDecoder(long address, BufferAllocator allocator) {
        super(allocator);
        handle = Handle.ofLogPart("decoder", address, decoder -> {}, Native::decoderFree);
    }

    /** A decoder with options such as {@code schema_registry}, whose batches are charged to {@code allocator}. */
    public static ArrowDecoder open(Map<String, String> options, BufferAllocator allocator) throws IOException {
        return open(List.of(), options, allocator);
    }

    /** The same, with schemas that messages were written with. */
    public static ArrowDecoder open(
            Collection<Schema> writerSchemas, Map<String, String> options, BufferAllocator allocator)
            throws IOException {
        List<Map.Entry<String, String>> pairs = new ArrayList<>(options.entrySet());
        writerSchemas.forEach(schema -> pairs.add(Map.entry("writer_schema", schema.toString())));
        long given = Native.decoderOptionsNew();
        try {
            for (Map.Entry<String, String> pair : pairs) {
                String key = pair.getKey();
                Native.decoderOptionsSet(given, Text.encode(key), Text.encodeOption(key, pair.getValue()));
            }
            return new ArrowDecoder(Native.decoderNew(given), allocator);
        } finally {
            Native.decoderOptionsFree(given);
        }
    }

    /**
     * A row for each payload that is not skipped, in order. A null payload is a tombstone, and gives a row of nulls.
     *
     * @throws java.io.InterruptedIOException if the thread is interrupted while it waits for a registry
     */
    public VectorSchemaRoot decode(List<byte[]> payloads) throws IOException {
        byte[][] all = payloads.toArray(new byte[0][]);
        int[] sizes = new int[all.length];
        long total = 0;
        for (int i = 0; i < all.length; i++) {
            sizes[i] = all[i] == null ? -1 : all[i].length;
            total += Math.max(sizes[i], 0);
        }
        if (total > Native.LARGEST_ARRAY) {
            throw new RangeioException.Limit("the payloads of one call have more than 2 GiB; pass fewer");
        }
        byte[] packed = new byte[(int) total];
        for (int i = 0, at = 0; i < all.length; at += Math.max(sizes[i++], 0)) {
            if (all[i] != null) {
                System.arraycopy(all[i], 0, packed, at, sizes[i]);
            }
        }
        return Interrupts.during(() -> handle.read(decoder -> load(decoder, packed, sizes)));
    }

    private VectorSchemaRoot load(long decoder, byte[] packed, int[] sizes) throws IOException {
        // A schema without columns may only be unknown so far.
        if (root != null && !root.vectors.getFieldVectors().isEmpty()) {
            root.vectors.clear();
            return root.load(Native.decoderDecode(decoder, packed, sizes, 0));
        }
        freeRoot();
        long[] batch = {0};
        try {
            root = new BatchRoot(allocator, schema -> batch[0] = Native.decoderDecode(decoder, packed, sizes, schema));
        } catch (Throwable thrown) {
            if (batch[0] != 0) {
                Native.batchFree(batch[0]);
            }
            throw thrown;
        }
        return root.load(batch[0]);
    }

    /** The messages that the latest call skipped. Each range starts at the index of a payload. */
    public List<Damage> damage() throws IOException {
        return Damage.list(handle, Native::decoderDamage, 0);
    }

    /** Frees the decoder and the current batch. It first waits for a call on another thread. */
    @Override
    public void close() {
        handle.close(super::close);
    }
}
