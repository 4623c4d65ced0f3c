package org.rangeio;

import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.FastReaderBuilder;

/**
 * Builds new generic records with one switch for each value, where Avro's fast reader makes several indirect calls.
 * That reader still builds reused records, and values whose class depends on a property or on Avro's version.
 */
final class RecordBuilder implements DatumReader<Object> {
    private static final int NULL = 0;
    private static final int BOOLEAN = 1;
    private static final int INT = 2;
    private static final int LONG = 3;
    private static final int FLOAT = 4;
    private static final int DOUBLE = 5;
    private static final int STRING = 6;
    private static final int BYTES = 7;
    private static final int RECORD = 8;
    private static final int ARRAY = 9;
    private static final int MAP = 10;
    private static final int UNION = 11;
    private static final int BY_AVRO = 12;

    private static final class Node {
        int kind;
        Schema schema;

        /** The fields, the branches, or the one type of the items. */
        Node[] children;

        DatumReader<Object> avro;
    }

    private final DatumReader<Object> reusing;
    private final Node root;

    RecordBuilder(Schema schema, FastReaderBuilder avro) throws IOException {
        reusing = avro.createDatumReader(schema);
        root = compile(schema, avro, new IdentityHashMap<>());
    }

    private static Node compile(Schema schema, FastReaderBuilder avro, Map<Schema, Node> known) throws IOException {
        Node node = known.get(schema);
        if (node != null) {
            return node;
        }
        node = new Node();
        known.put(schema, node);
        node.schema = schema;
        node.kind = kindOf(schema);
        node.avro = node.kind == BY_AVRO ? avro.createDatumReader(schema) : null;
        List<Schema> children = childrenOf(node);
        node.children = new Node[children.size()];
        for (int i = 0; i < children.size(); i++) {
            node.children[i] = compile(children.get(i), avro, known);
        }
        return node;
    }

    private static int kindOf(Schema schema) {
        if (GenericData.get().getConversionFor(schema.getLogicalType()) != null || namesAClass(schema)) {
            return BY_AVRO;
        }
        switch (schema.getType()) {
            case NULL:
                return NULL;
            case BOOLEAN:
                return BOOLEAN;
            case INT:
                return INT;
            case LONG:
                return LONG;
            case FLOAT:
                return FLOAT;
            case DOUBLE:
                return DOUBLE;
            case STRING:
                return STRING;
            case BYTES:
                return BYTES;
            case RECORD:
                return RECORD;
            case ARRAY:
                int item = kindOf(schema.getElementType());
                // Avro may have a class of its own for an array of primitives.
                return item >= STRING && item != BY_AVRO ? ARRAY : BY_AVRO;
            case MAP:
                return MAP;
            case UNION:
                return UNION;
            default:
                return BY_AVRO;
        }
    }

    private static boolean namesAClass(Schema schema) {
        return schema.getObjectProps().keySet().stream().anyMatch(key -> key.contains("java"));
    }

    private static List<Schema> childrenOf(Node node) {
        switch (node.kind) {
            case RECORD:
                return node.schema.getFields().stream()
                        .map(Schema.Field::schema)
                        .collect(Collectors.toList());
            case ARRAY:
                return List.of(node.schema.getElementType());
            case MAP:
                return List.of(node.schema.getValueType());
            case UNION:
                return node.schema.getTypes();
            default:
                return List.of();
        }
    }

    @Override
    public Object read(Object reuse, Decoder in) throws IOException {
        if (reuse != null) {
            return reusing.read(reuse, in);
        }
        return root.kind == RECORD ? record(root, (BlockDecoder) in) : value(root, (BlockDecoder) in);
    }

    private static Node written(Node declared, BlockDecoder in) {
        return declared.kind == UNION ? declared.children[in.readIndex()] : declared;
    }

    private static Object value(Node declared, BlockDecoder in) throws IOException {
        Node type = written(declared, in);
        switch (type.kind) {
            case NULL:
                return null;
            case BOOLEAN:
                return in.readBoolean();
            case INT:
                return in.readInt();
            case LONG:
                return in.readLong();
            case FLOAT:
                return in.readFloat();
            case DOUBLE:
                return in.readDouble();
            case STRING:
                return in.readString(null);
            case BYTES:
                return in.readBytes(null);
            case RECORD:
                return record(type, in);
            case ARRAY:
                return array(type, in);
            case MAP:
                return map(type, in);
            default:
                return type.avro.read(null, in);
        }
    }

    /** The commonest kinds are repeated here, because {@link #value} is too large for the compiler to inline. */
    private static Object record(Node type, BlockDecoder in) throws IOException {
        GenericData.Record record = new GenericData.Record(type.schema);
        Node[] fields = type.children;
        for (int i = 0; i < fields.length; i++) {
            Node field = written(fields[i], in);
            Object value;
            switch (field.kind) {
                case NULL:
                    continue;
                case BOOLEAN:
                    value = in.readBoolean();
                    break;
                case INT:
                    value = in.readInt();
                    break;
                case LONG:
                    value = in.readLong();
                    break;
                case DOUBLE:
                    value = in.readDouble();
                    break;
                case STRING:
                    value = in.readString(null);
                    break;
                default:
                    value = value(field, in);
            }
            record.put(i, value);
        }
        return record;
    }

    private static Object array(Node type, BlockDecoder in) throws IOException {
        long count = in.readArrayStart();
        List<Object> items = new GenericData.Array<>((int) count, type.schema);
        for (; count > 0; count = in.arrayNext()) {
            for (long i = 0; i < count; i++) {
                items.add(value(type.children[0], in));
            }
        }
        return items;
    }

    private static Object map(Node type, BlockDecoder in) throws IOException {
        Map<Object, Object> entries = new HashMap<>();
        for (long count = in.readMapStart(); count > 0; count = in.mapNext()) {
            for (long i = 0; i < count; i++) {
                entries.put(in.readString(null), value(type.children[0], in));
            }
        }
        return entries;
    }

    @Override
    public void setSchema(Schema schema) {
        throw new UnsupportedOperationException("the schema is fixed");
    }
}
