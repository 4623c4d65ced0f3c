package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.apache.avro.io.DatumReader;

/** A copy of consecutive records of one block, which are built one by one. */
final class Block {
    // What the glue stores. Its array holds the data, then the path, then the schema if that is new.
    private static final int DATA_SIZE = 0;
    private static final int PATH_SIZE = 1;
    private static final int SCHEMA_SIZE = 2;
    private static final int SCHEMA_NUMBER = 3;
    private static final int COUNT = 4;
    private static final int OFFSET = 5;
    private static final int FIRST_INDEX = 6;

    private final Mapping<?> mapping;
    private final BlockDecoder decoder = new BlockDecoder();
    private final long[] facts = new long[FIRST_INDEX + 1];
    private byte[] bytes = new byte[0];
    private DatumReader<Object> datumReader;
    private int size;
    private int left;

    Block(Mapping<?> mapping) {
        this.mapping = mapping;
    }

    boolean isEmpty() {
        return left == 0;
    }

    /** Replaces the records with the reader's next ones. False at the end. */
    boolean fetch(Handle reader) throws IOException {
        byte[] filled = reader.read(address -> mapping.json == null
                ? Native.readerNextBlock(address, facts[SCHEMA_NUMBER], bytes, facts)
                : Native.readerNextJson(address, mapping.json.code, bytes, facts));
        if (filled == null) {
            return false;
        }
        bytes = filled;
        size = (int) facts[DATA_SIZE];
        left = (int) facts[COUNT];
        decoder.reset(bytes);
        if (facts[SCHEMA_SIZE] > 0) {
            compile(new String(bytes, size + (int) facts[PATH_SIZE], (int) facts[SCHEMA_SIZE], UTF_8));
        }
        return true;
    }

    private void compile(String schema) throws IOException {
        try {
            datumReader = mapping.readerOf(schema);
        } catch (RangeioException e) {
            throw e.at(path(), -1);
        }
    }

    Object next(Object reuse) throws RangeioException {
        left--;
        Object datum;
        try {
            datum = mapping.json == null ? datumReader.read(reuse, decoder) : decoder.readText(size);
        } catch (IOException | RuntimeException e) {
            throw locate(new RangeioException.Unrepresentable(position() + ": the datum reader failed: " + e), e);
        } catch (StackOverflowError e) {
            throw locate(new RangeioException.Limit(position() + ": too deep for the stack; raise -Xss"), e);
        }
        if (decoder.position() > size || (left == 0 && decoder.position() != size)) {
            String used = ": the datum reader has used " + decoder.position() + " of the block's " + size + " bytes";
            throw locate(new RangeioException.SchemaMismatch(position() + used), null);
        }
        return datum;
    }

    private RangeioException locate(RangeioException error, Throwable cause) {
        return error.at(path(), offset()).causedBy(cause);
    }

    long offset() {
        return facts[OFFSET];
    }

    /** That of the record that was built last. */
    RecordPosition position() {
        return new RecordPosition(path(), offset(), facts[FIRST_INDEX] + facts[COUNT] - left - 1);
    }

    private String path() {
        return new String(bytes, size, (int) facts[PATH_SIZE], UTF_8);
    }
}
