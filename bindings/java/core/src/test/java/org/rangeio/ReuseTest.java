package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.parse;
import static org.rangeio.Fixtures.write;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Records have the values and classes that Avro's fast reader gives, and the same objects in them are overwritten. */
class ReuseTest {
    private static final Schema NESTED = parse("{'type':'record','name':'Outer','fields':["
            + "{'name':'inner','type':{'type':'record','name':'Inner','fields':["
            + "{'name':'bytes','type':'bytes'},{'name':'text','type':'string'}]}},"
            + "{'name':'nullFirst','type':['null','Inner']},{'name':'nullLast','type':['Inner','null']},"
            + "{'name':'never','type':['Inner']},{'name':'either','type':['bytes','Inner']},"
            + "{'name':'bytes','type':['null','bytes']},{'name':'float','type':['float','null']},"
            + "{'name':'fixed','type':['null',{'type':'fixed','name':'Two','size':2}]},"
            + "{'name':'records','type':{'type':'array','items':'Inner'}},"
            + "{'name':'longs','type':{'type':'array','items':'long'}},"
            + "{'name':'gaps','type':['null',{'type':'array','items':['null','double']}]},"
            + "{'name':'map','type':{'type':'map','values':['Inner','null']}},"
            + "{'name':'keys','type':{'type':'map','values':'Inner','avro.java.string':'String'}},"
            + "{'name':'marked','type':{'type':'record','name':'Marked','javaAnnotation':'A','fields':["
            + "{'name':'inner','type':'Inner'}]}},"
            + "{'name':'children','type':['null',{'type':'map','values':'Outer'}]}]}");

    @TempDir
    Path folder;

    /** What a caller sees who keeps every object of every record. */
    private static final class Keeper {
        private final Map<Object, Integer> numbers = new IdentityHashMap<>();
        private final List<Object> kept = new ArrayList<>();
        private final List<String> seen = new ArrayList<>();

        void keep(Object value) {
            if (isImmutable(value)) {
                seen.add(describe(value));
                return;
            }
            kept.add(value);
            seen.add(describe(value) + " #" + numbers.computeIfAbsent(value, key -> kept.size()));
            if (value instanceof IndexedRecord) {
                IndexedRecord record = (IndexedRecord) value;
                record.getSchema().getFields().forEach(field -> keep(record.get(field.pos())));
            } else if (value instanceof List) {
                ((List<?>) value).forEach(this::keep);
            } else if (value instanceof Map) {
                ((Map<?, ?>) value).keySet().forEach(this::keep);
                ((Map<?, ?>) value).values().forEach(this::keep);
            }
        }

        List<String> thenAndNow() {
            return Stream.concat(seen.stream(), kept.stream().map(Keeper::describe))
                    .collect(Collectors.toList());
        }

        /** It does not matter which places share such a value. */
        private static boolean isImmutable(Object value) {
            return value == null
                    || Stream.of(Number.class, Boolean.class, String.class, GenericData.EnumSymbol.class)
                            .anyMatch(type -> type.isInstance(value));
        }

        private static String describe(Object value) {
            return value == null
                    ? "null"
                    : value.getClass() + " " + GenericData.get().toString(value);
        }
    }

    private static void assertSameAsAvro(List<Path> files, boolean reuses, Consumer<GenericRecord> change)
            throws IOException {
        Keeper expected = new Keeper();
        Keeper actual = new Keeper();
        GenericRecord theirs = null;
        try (AvroReader<GenericRecord> ours =
                AvroSource.from(files.get(0).getParent()).createReader()) {
            for (Path file : files) {
                GenericData model = new GenericData().setFastReaderEnabled(true);
                try (DataFileReader<GenericRecord> avro =
                        new DataFileReader<>(file.toFile(), new GenericDatumReader<>(null, null, model))) {
                    while (avro.hasNext()) {
                        theirs = avro.next(reuses ? theirs : null);
                        assertTrue(reuses ? ours.advanceReusing() : ours.advance());
                        expected.keep(theirs);
                        actual.keep(ours.current());
                        change.accept(theirs);
                        change.accept(ours.current());
                    }
                }
            }
            assertFalse(ours.advance());
        }
        assertIterableEquals(expected.thenAndNow(), actual.thenAndNow());
    }

    private Path file(String name, Schema schema) throws IOException {
        return write(folder.resolve(name), schema, "null", RandomData.of(schema, 100));
    }

    static Stream<Schema> schemas() {
        return Stream.of(
                RandomData.EVERY_TYPE,
                NESTED,
                Schema.createUnion(Schema.create(Schema.Type.NULL), NESTED),
                Schema.createUnion(NESTED, RandomData.EVERY_TYPE),
                NESTED.getField("marked").schema());
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("schemas")
    void newRecordsShareNothing(Schema schema) throws IOException {
        assertSameAsAvro(List.of(file("a.avro", schema)), false, record -> {});
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("schemas")
    void keptValuesChangeOnlyWhereAvroChangesThem(Schema schema) throws IOException {
        assertSameAsAvro(List.of(file("a.avro", schema)), true, record -> {});
    }

    @Test
    void aRecordOfAnotherSchemaIsLeftAlone() throws IOException {
        assertSameAsAvro(List.of(file("a.avro", NESTED), file("b.avro", RandomData.EVERY_TYPE)), true, record -> {});
    }

    @Test
    void theCallerMayPutOtherValuesInAReusedRecord() throws IOException {
        assertSameAsAvro(List.of(file("a.avro", NESTED)), true, record -> {
            record.put("inner", new GenericData.Record(RandomData.EVERY_TYPE));
            record.put("records", new ArrayList<>(List.of("stale")));
            record.put("longs", "no list");
            record.put("bytes", ByteBuffer.allocate(200));
            record.put("float", "stale");
        });
    }
}
