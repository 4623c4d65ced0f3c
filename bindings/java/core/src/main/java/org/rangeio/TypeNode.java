package org.rangeio;

import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.FastReaderBuilder;
import org.apache.avro.io.FastReaderBuilder.FieldReader;

/** One type of a schema, in the form that {@link RecordBuilder} follows. */
final class TypeNode {
    // Numbers, because a switch on an enum takes two more loads.
    static final int NULL = 0;
    static final int BOOLEAN = 1;
    static final int INT = 2;
    static final int LONG = 3;
    static final int FLOAT = 4;
    static final int DOUBLE = 5;
    static final int STRING = 6;
    static final int BYTES = 7;
    static final int RECORD = 8;
    static final int ARRAY = 9;
    static final int MAP = 10;
    static final int UNION = 11;

    /** Avro builds the value, because its class may depend on a conversion, a property or Avro's version. */
    static final int BY_AVRO = 12;

    static final int NOT_OPTIONAL = -1;

    /** A union of null and one type is that type's node, with the index of null here. */
    final int nullIndex;

    final int kind;
    final Schema schema;

    /** The fields, the branches, or the one type of the items. */
    final TypeNode[] children;

    /** Null unless the kind is {@link #BY_AVRO}. */
    final DatumReader<Object> avro;

    /** Whether Avro's fast reader overwrites such a field's value in a reused record. It replaces the others. */
    final boolean isReused;

    static TypeNode compile(Schema schema, FastReaderBuilder builder) throws IOException {
        return new TypeNode(schema, builder, new IdentityHashMap<>());
    }

    private TypeNode(Schema declared, FastReaderBuilder builder, Map<Schema, TypeNode> known) throws IOException {
        known.put(declared, this);
        nullIndex = nullIndexOf(declared);
        schema = nullIndex == NOT_OPTIONAL ? declared : declared.getTypes().get(1 - nullIndex);
        kind = kindOf(schema);
        avro = kind == BY_AVRO ? builder.createDatumReader(schema) : null;
        boolean isReusedByAvro = avro instanceof FieldReader && ((FieldReader) avro).canReuse();
        isReused = nullIndex == NOT_OPTIONAL && (kind == BYTES || kind == RECORD || kind == ARRAY || isReusedByAvro);
        List<Schema> types = childTypes();
        children = new TypeNode[types.size()];
        for (int i = 0; i < children.length; i++) {
            TypeNode child = known.get(types.get(i));
            children[i] = child != null ? child : new TypeNode(types.get(i), builder, known);
        }
    }

    private static int nullIndexOf(Schema schema) {
        if (!schema.isUnion() || schema.getTypes().size() != 2 || !schema.isNullable()) {
            return NOT_OPTIONAL;
        }
        return schema.getTypes().get(0).isNullable() ? 0 : 1;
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

    private List<Schema> childTypes() {
        switch (kind) {
            case RECORD:
                return schema.getFields().stream().map(Schema.Field::schema).collect(Collectors.toList());
            case ARRAY:
                return List.of(schema.getElementType());
            case MAP:
                return List.of(schema.getValueType());
            case UNION:
                return schema.getTypes();
            default:
                return List.of();
        }
    }
}
