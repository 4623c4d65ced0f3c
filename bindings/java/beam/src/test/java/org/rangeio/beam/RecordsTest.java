package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.rangeio.beam.Fixtures.ROW;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.parse;
import static org.rangeio.beam.Fixtures.read;
import static org.rangeio.beam.Fixtures.stored;
import static org.rangeio.beam.Fixtures.write;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.reflect.Nullable;
import org.apache.avro.reflect.ReflectData;
import org.apache.avro.reflect.ReflectDatumWriter;
import org.apache.avro.util.RandomData;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.util.SerializableUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.generated.Kind;
import org.rangeio.generated.Trip;

/** The same records and coders as Beam's source gives for the same files. */
class RecordsTest {
    private static final int COUNT = 200;
    private static final String INT = "{'name':'int','type':'int'}";
    private static final String TEXT = "{'name':'text','type':'string'}";
    private static final Schema EVERY_TYPE = record(
            "{'name':'nothing','type':'null'},{'name':'flag','type':'boolean'}",
            INT,
            "{'name':'long','type':'long'},{'name':'float','type':'float'},{'name':'double','type':'double'}",
            "{'name':'bytes','type':'bytes'}",
            TEXT,
            "{'name':'java','type':{'type':'string','avro.java.string':'String'}}",
            "{'name':'day','type':{'type':'int','logicalType':'date'}}",
            "{'name':'at','type':{'type':'long','logicalType':'timestamp-millis'}}",
            "{'name':'fixed','type':{'type':'fixed','name':'Three','size':3}}",
            "{'name':'suit','type':{'type':'enum','name':'Suit','symbols':['A','B','C']}}",
            "{'name':'list','type':{'type':'array','items':['null','long','string','Three']}}",
            "{'name':'map','type':{'type':'map','values':{'type':'array','items':'int'}}}",
            "{'name':'keys','type':{'type':'map','values':'int','avro.java.string':'String'}}",
            "{'name':'inner','type':{'type':'record','name':'Inner','fields':[" + INT + "," + TEXT + "]}}");

    static final class Reflected {
        short small;
        char letter;
        int[] numbers;
        BigInteger amount;
        List<String> words;
        Map<String, Long> counts;

        @Nullable
        String note;

        List<Object> fields() {
            return Arrays.asList(small, letter, Arrays.toString(numbers), amount, words, counts, note);
        }
    }

    private static Schema record(String... fields) {
        return parse("{'type':'record','name':'All','fields':[" + String.join(",", fields) + "]}");
    }

    private static byte[] random(Schema schema, String codec) throws IOException {
        List<Object> records = new ArrayList<>();
        new RandomData(schema, COUNT, 1L).forEach(records::add);
        return write(new GenericDatumWriter<>(schema), schema, codec, 30, records);
    }

    private static org.apache.beam.sdk.extensions.avro.io.AvroSource<GenericRecord> beams(Metadata file) {
        return org.apache.beam.sdk.extensions.avro.io.AvroSource.from(file);
    }

    private static <T> void assertSameAsBeam(BoundedSource<T> beams, BoundedSource<T> ours) throws IOException {
        assertEquals(beams.getOutputCoder(), ours.getOutputCoder());
        List<T> expected = read(beams);
        List<T> actual = read(SerializableUtils.clone(ours));
        assertEquals(COUNT, expected.size());
        assertEquals(describe(expected), describe(actual));
        assertEquals(describe(expected.get(0)), describe(CoderUtils.clone(ours.getOutputCoder(), actual.get(0))));
        assertNotSame(actual.get(0), actual.get(1));
    }

    /** The values inside a value with their classes, which equality overlooks. Maps are sorted. */
    private static Object describe(Object value) {
        if (value instanceof IndexedRecord) {
            IndexedRecord record = (IndexedRecord) value;
            List<Object> parts = new ArrayList<>(List.of(record.getClass(), record.getSchema()));
            record.getSchema().getFields().forEach(field -> parts.add(describe(record.get(field.pos()))));
            return parts;
        }
        if (value instanceof List) {
            return ((List<?>) value).stream().map(RecordsTest::describe).collect(Collectors.toList());
        }
        if (value instanceof Map) {
            Map<String, Object> entries = new TreeMap<>();
            ((Map<?, ?>) value).forEach((key, item) -> entries.put(key + " " + key.getClass(), describe(item)));
            return entries;
        }
        if (value instanceof Reflected) {
            return describe(((Reflected) value).fields());
        }
        return value == null ? null : List.of(value.getClass(), value);
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"})
    void genericRecordsFromLocalFiles(String codec, @TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("a b[1].avro"), random(EVERY_TYPE, codec));
        Metadata file = FileSystems.matchSingleFileSpec(path.toString());
        assertSameAsBeam(
                beams(file).withSchema(EVERY_TYPE),
                AvroSource.from(folder + "/*").withSchema(EVERY_TYPE));
    }

    @Test
    void aReaderSchemaReordersPromotesRenamesAndFillsIn() throws IOException {
        Metadata file = stored(random(EVERY_TYPE, "null"));
        String schema = record(
                        "{'name':'label','aliases':['text'],'type':['null','string']}",
                        "{'name':'int','type':'double'}",
                        "{'name':'suit','type':{'type':'enum','name':'Suit','symbols':['C','X'],'default':'X'}}",
                        "{'name':'added','type':{'type':'array','items':'string'},'default':['a']}")
                .toString();
        assertSameAsBeam(beams(file).withSchema(schema), AvroSource.from(file).withSchema(schema));
    }

    @Test
    void columnsEqualAReaderSchemaOfThem() throws IOException {
        Metadata file = stored(random(EVERY_TYPE, "deflate"));
        Schema narrow =
                record(TEXT, "{'name':'inner','type':{'type':'record','name':'Inner','fields':[" + TEXT + "]}}", INT);
        AvroSource<GenericRecord> ours = AvroSource.from(file).withColumns("text", "inner.text", "int");
        assertSameAsBeam(beams(file).withSchema(narrow), ours.withSchema(EVERY_TYPE));
        assertEquals(read(beams(file).withSchema(narrow)), read(ours));
        assertFails("nowhere", () -> read(ours.withColumns("nowhere")));
    }

    @Test
    void aParseFunction() throws IOException {
        Metadata file = stored(random(EVERY_TYPE, "snappy"));
        assertSameAsBeam(
                beams(file).withParseFn(all -> all.get("text") + " " + all.get("list"), StringUtf8Coder.of()),
                AvroSource.from(file)
                        .withParseFn(all -> all.get("text") + " " + all.get("list"), StringUtf8Coder.of()));
    }

    @Test
    void aGeneratedClassFromAnOlderSchema() throws IOException {
        Metadata file = stored(random(
                parse("{'type':'record','name':'org.rangeio.generated.Trip','fields':"
                        + "[{'name':'id','type':'int'},{'name':'zone','type':'string'}]}"),
                "null"));
        AvroSource<Trip> ours = AvroSource.from(file).withSchema(Trip.class);
        assertSameAsBeam(beams(file).withSchema(Trip.class), ours);
        assertEquals(Kind.BUS, read(ours).get(0).getKind());
        assertEquals(LocalDate.ofEpochDay(1), read(ours).get(0).getDay());
    }

    static final class Renamed {
        String text;
        Part inner;

        static final class Part {
            String text;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Renamed && toString().equals(other.toString());
        }

        @Override
        public int hashCode() {
            return toString().hashCode();
        }

        @Override
        public String toString() {
            return text + " " + inner.text;
        }
    }

    @Test
    void aClassOrSchemaWithAnotherNameThanTheFilesRecord() throws IOException {
        Metadata all = stored(random(EVERY_TYPE, "null"));
        assertSameAsBeam(
                beams(all).withSchema(Renamed.class), AvroSource.from(all).withSchema(Renamed.class));

        Schema other = parse("{'type':'record','name':'some.Other','fields':[" + TEXT + "]}");
        assertSameAsBeam(beams(all).withSchema(other), AvroSource.from(all).withSchema(other));

        Metadata rides = stored(random(record("{'name':'id','type':'int'},{'name':'zone','type':'string'}"), "null"));
        assertSameAsBeam(
                beams(rides).withSchema(Trip.class), AvroSource.from(rides).withSchema(Trip.class));
    }

    private static Metadata reflectedFile() throws IOException {
        List<Reflected> records = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            Reflected record = new Reflected();
            record.small = (short) -i;
            record.letter = (char) ('a' + i);
            record.numbers = new int[] {i, i * i};
            record.amount = BigInteger.valueOf(i).pow(20);
            record.words = List.of("é" + i);
            record.counts = Map.of("key", (long) i);
            record.note = i % 2 == 0 ? null : "odd";
            records.add(record);
        }
        Schema schema = ReflectData.get().getSchema(Reflected.class);
        return stored(write(new ReflectDatumWriter<>(schema), schema, "null", 30, records));
    }

    @Test
    void aClassByReflection() throws IOException {
        Metadata file = reflectedFile();
        assertSameAsBeam(
                beams(file).withSchema(Reflected.class), AvroSource.from(file).withSchema(Reflected.class));
    }

    @Test
    void genericRecordsOfASchemaThatNamesClasses() throws IOException {
        Metadata file = reflectedFile();
        Schema schema = ReflectData.get().getSchema(Reflected.class);
        assertEquals(
                describe(read(beams(file).withSchema(schema))),
                describe(read(AvroSource.from(file).withSchema(schema))));
    }

    @Test
    void aRootThatIsNoRecord() throws IOException {
        Metadata file = stored(random(parse("'string'"), "null"));
        assertSameAsBeam(
                beams(file).withSchema(String.class), AvroSource.from(file).withSchema(String.class));
    }

    @Test
    void theCallersDatumReader() throws IOException {
        Schema schema = record("{'name':'fare','type':{'type':'bytes','logicalType':'decimal','precision':9}}");
        GenericRecord fare = new GenericData.Record(schema);
        fare.put(0, ByteBuffer.wrap(new byte[] {42}));
        Metadata file = stored(write(new GenericDatumWriter<>(schema), schema, "null", 1, List.of(fare)));
        AvroSource.DatumReaderFactory<GenericRecord> decimals = (writer, reader) -> {
            GenericData model = new GenericData();
            model.addLogicalTypeConversion(new Conversions.DecimalConversion());
            return new GenericDatumReader<>(writer, reader, model);
        };
        List<GenericRecord> ours = read(AvroSource.from(file).withSchema(schema).withDatumReaderFactory(decimals));
        assertEquals(read(beams(file).withSchema(schema).withDatumReaderFactory(decimals)), ours);
        assertEquals(BigDecimal.valueOf(42), ours.get(0).get("fare"));
    }

    @Test
    void withoutASchemaTheCoderCarriesEachFilesOwn() throws IOException {
        String folder = MemoryFileSystem.newFolder();
        MemoryFileSystem.put(folder + "a", random(record(TEXT, INT), "null"));
        MemoryFileSystem.put(folder + "b", random(ROW, "null"));
        AvroSource<GenericRecord> source = AvroSource.from(folder + "*");
        Coder<GenericRecord> coder = SerializableUtils.clone(source.getOutputCoder());
        assertEquals(source.getOutputCoder(), coder);
        List<GenericRecord> records = read(source);
        assertEquals(2 * COUNT, records.size());
        assertEquals(ROW, records.get(COUNT).getSchema());
        for (GenericRecord record : records) {
            assertEquals(record, CoderUtils.clone(coder, record));
        }
    }
}
