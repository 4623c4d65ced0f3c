package org.rangeio;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.FastReaderBuilder;

/** Schemas that the library names, parsed and compiled once, so that the pieces of a file share them. */
final class Schemas {
    private static final int MOST_KEPT = 64;
    private static final Map<String, Schema> PARSED = new ConcurrentHashMap<>();
    private static final Map<String, DatumReader<Object>> GENERIC = new ConcurrentHashMap<>();

    private Schemas() {}

    /** Parses as leniently as Avro does for a file's header. */
    static Schema parse(String text) throws RangeioException {
        Schema known = PARSED.get(text);
        try {
            return known != null ? known : keep(PARSED, text, withoutClashingAliases(lenient(text)));
        } catch (RuntimeException | IOException e) {
            throw new RangeioException.InvalidSchema("Apache Avro refuses the schema: " + e.getMessage()).causedBy(e);
        }
    }

    /** A reader of generic records, which any threads may share. */
    static DatumReader<Object> genericReader(String text) throws IOException {
        DatumReader<Object> known = GENERIC.get(text);
        return known != null ? known : keep(GENERIC, text, new RecordBuilder(parse(text), newBuilder()));
    }

    /** Avro's shared builder would keep every schema for ever. */
    private static FastReaderBuilder newBuilder() {
        // Only the fast reader builds the classes that a schema names, and Avro 1.12.0 does not use it unasked.
        boolean buildsClasses = GenericData.get().isFastReaderEnabled();
        return new FastReaderBuilder(GenericData.get())
                .withClassPropEnabled(buildsClasses)
                .withKeyClassEnabled(buildsClasses);
    }

    /**
     * Avro applies aliases even when it reads a schema by itself. One that names another field or type would rename
     * data that has been resolved already, and could swap two fields.
     */
    static Schema withoutClashingAliases(Schema schema) throws IOException {
        if (keepsItsNames(schema)) {
            return schema;
        }
        JsonNode tree = new ObjectMapper().readTree(schema.toString());
        removeAliases(tree);
        return lenient(tree.toString());
    }

    private static boolean keepsItsNames(Schema schema) {
        try {
            return Schema.applyAliases(schema, schema).equals(schema);
        } catch (AvroRuntimeException duplicateName) {
            return false;
        }
    }

    private static void removeAliases(JsonNode node) {
        if (node.isObject()) {
            ((ObjectNode) node).remove("aliases");
            for (String member : new String[] {"type", "fields", "items", "values"}) {
                removeAliases(node.path(member));
            }
        } else {
            node.forEach(Schemas::removeAliases);
        }
    }

    private static Schema lenient(String text) {
        return new Schema.Parser(NameValidator.NO_VALIDATION)
                .setValidateDefaults(false)
                .parse(text);
    }

    private static <V> V keep(Map<String, V> cache, String text, V value) {
        if (cache.size() >= MOST_KEPT) {
            cache.clear();
        }
        V earlier = cache.putIfAbsent(text, value);
        return earlier != null ? earlier : value;
    }
}
