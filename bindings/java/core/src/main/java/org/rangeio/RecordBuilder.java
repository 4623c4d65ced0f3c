package org.rangeio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.FastReaderBuilder;

/**
 * Builds the generic records that Avro's fast reader builds, with one switch for each value where that reader makes
 * several indirect calls. Each method's {@code old} is a value that it may overwrite, or null.
 */
final class RecordBuilder implements DatumReader<Object> {
    private final TypeNode root;

    RecordBuilder(Schema schema, FastReaderBuilder avro) throws IOException {
        root = TypeNode.compile(schema, avro);
    }

    @Override
    public Object read(Object reuse, Decoder decoder) throws IOException {
        BlockDecoder in = (BlockDecoder) decoder;
        if (!root.isReused) {
            return newValue(root, in);
        }
        return root.kind == TypeNode.RECORD ? record(root, reuse, in) : value(root, reuse, in);
    }

    private static boolean readsNull(TypeNode type, BlockDecoder in) {
        return type.nullIndex != TypeNode.NOT_OPTIONAL && in.readIndex() == type.nullIndex;
    }

    private static Object newValue(TypeNode type, BlockDecoder in) throws IOException {
        return readsNull(type, in) ? null : value(type, null, in);
    }

    private static Object value(TypeNode type, Object old, BlockDecoder in) throws IOException {
        switch (type.kind) {
            case TypeNode.NULL:
                return null;
            case TypeNode.BOOLEAN:
                return in.readBoolean();
            case TypeNode.INT:
                return in.readInt();
            case TypeNode.LONG:
                return in.readLong();
            case TypeNode.FLOAT:
                return in.readFloat();
            case TypeNode.DOUBLE:
                return in.readDouble();
            case TypeNode.STRING:
                return in.readString(null);
            case TypeNode.BYTES:
                return in.readBytes(old instanceof ByteBuffer ? (ByteBuffer) old : null);
            case TypeNode.RECORD:
                return record(type, old, in);
            case TypeNode.ARRAY:
                return array(type, old, in);
            case TypeNode.MAP:
                return map(type, in);
            case TypeNode.UNION:
                return value(type.children[in.readIndex()], null, in);
            default:
                return type.avro.read(old, in);
        }
    }

    /** The commonest kinds are repeated here, because {@link #value} is too large for the compiler to inline. */
    private static Object record(TypeNode type, Object old, BlockDecoder in) throws IOException {
        boolean fits = old instanceof IndexedRecord && ((IndexedRecord) old).getSchema() == type.schema;
        IndexedRecord record = fits ? (IndexedRecord) old : new GenericData.Record(type.schema);
        TypeNode[] fields = type.children;
        for (int i = 0; i < fields.length; i++) {
            TypeNode field = fields[i];
            if (readsNull(field, in)) {
                record.put(i, null);
                continue;
            }
            Object value;
            switch (field.kind) {
                case TypeNode.BOOLEAN:
                    value = in.readBoolean();
                    break;
                case TypeNode.INT:
                    value = in.readInt();
                    break;
                case TypeNode.LONG:
                    value = in.readLong();
                    break;
                case TypeNode.FLOAT:
                    value = in.readFloat();
                    break;
                case TypeNode.DOUBLE:
                    value = in.readDouble();
                    break;
                case TypeNode.STRING:
                    value = in.readString(null);
                    break;
                default:
                    value = value(field, field.isReused ? record.get(i) : null, in);
            }
            record.put(i, value);
        }
        return record;
    }

    @SuppressWarnings("unchecked") // A generic record's list takes any object.
    private static Object array(TypeNode type, Object old, BlockDecoder in) throws IOException {
        long count = in.readArrayStart();
        List<Object> items;
        if (old instanceof List) {
            items = (List<Object>) old;
            items.clear();
        } else {
            items = new GenericData.Array<>((int) count, type.schema);
        }
        for (; count > 0; count = in.arrayNext()) {
            for (long i = 0; i < count; i++) {
                items.add(newValue(type.children[0], in));
            }
        }
        return items;
    }

    private static Object map(TypeNode type, BlockDecoder in) throws IOException {
        Map<Object, Object> entries = new HashMap<>();
        for (long count = in.readMapStart(); count > 0; count = in.mapNext()) {
            for (long i = 0; i < count; i++) {
                entries.put(in.readString(null), newValue(type.children[0], in));
            }
        }
        return entries;
    }

    @Override
    public void setSchema(Schema schema) {
        throw new UnsupportedOperationException("the schema is fixed");
    }
}
