package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.blocks;
import static org.rangeio.Fixtures.parse;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;
import static org.rangeio.Fixtures.write;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.Conversion;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.reflect.AvroAlias;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.generated.Kind;
import org.rangeio.generated.Trip;

class RecordsTest {
    @TempDir
    Path folder;

    private static List<GenericRecord> readByAvro(Path file, Schema schema) throws IOException {
        List<GenericRecord> records = new ArrayList<>();
        try (DataFileReader<GenericRecord> reader =
                new DataFileReader<>(file.toFile(), new GenericDatumReader<>(null, schema))) {
            reader.forEach(records::add);
        }
        return records;
    }

    private Path everyType(String codec) throws IOException {
        return write(
                folder.resolve("all.avro"), RandomData.EVERY_TYPE, codec, RandomData.of(RandomData.EVERY_TYPE, 305));
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"})
    void givesWhatAvroGives(String codec) throws IOException {
        Path file = everyType(codec);
        List<GenericRecord> records = readAll(AvroSource.from(file));
        assertEquals(305, records.size());
        assertEquals(readByAvro(file, null), records);
        assertInstanceOf(Utf8.class, records.get(0).get("text"));
        assertInstanceOf(String.class, records.get(0).get("java"));
    }

    @Test
    void aConversionThatIsRegisteredWithAvroApplies() throws IOException {
        String logical = "{'type':'int','logicalType':'rangeio-test'}";
        LogicalTypes.register("rangeio-test", schema -> new LogicalType("rangeio-test"));
        Schema schema = parse("{'type':'record','name':'R','fields':[{'name':'plain','type':" + logical
                + "},{'name':'nested','type':{'type':'array','items':['null'," + logical + "]}}]}");
        GenericRecord written = new GenericRecordBuilder(schema)
                .set("plain", 1)
                .set("nested", List.of(2))
                .build();
        Path file = write(folder.resolve("logical.avro"), schema, "null", List.of(written));
        GenericData.get().addLogicalTypeConversion(new Conversion<StringBuffer>() {
            @Override
            public Class<StringBuffer> getConvertedType() {
                return StringBuffer.class;
            }

            @Override
            public String getLogicalTypeName() {
                return "rangeio-test";
            }

            @Override
            public StringBuffer fromInt(Integer value, Schema of, LogicalType type) {
                return new StringBuffer("#" + value);
            }
        });
        GenericRecord record = readAll(AvroSource.from(file)).get(0);
        assertEquals("#1 [#2]", record.get("plain") + " " + record.get("nested"));
    }

    @Test
    void reusesOneRecordAcrossBlocksAndTheirParts() throws IOException {
        Path file = everyType("null");
        try (AvroReader<GenericRecord> reader =
                AvroSource.from(file).withBatchRows(3).createReader()) {
            GenericRecord first = null;
            for (GenericRecord expected : readByAvro(file, null)) {
                assertTrue(reader.advanceReusing());
                assertEquals(expected, reader.current());
                first = first == null ? reader.current() : first;
                assertSame(first, reader.current());
            }
            assertFalse(reader.advanceReusing());
        }
    }

    @Test
    void resolvesAsAvroDoes() throws IOException {
        Path file = everyType("null");
        Schema schema = parse("{'type':'record','name':'All','fields':[{'name':'added','type':'int','default':7},"
                + "{'name':'words','aliases':['text'],'type':['null','string']},{'name':'int','type':'double'}]}");
        assertEquals(readByAvro(file, schema), readAll(AvroSource.from(file).withSchema(schema)));
        assertEquals(schema, AvroSource.from(file).withSchema(schema.toString()).avroSchema());
    }

    @Test
    void aliasesAreNotAppliedToResolvedData() throws IOException {
        Schema schema = parse("{'type':'record','name':'R','fields':["
                + "{'name':'a','aliases':['b'],'type':'int'},{'name':'b','aliases':['a'],'type':'int'}]}");
        GenericRecord record =
                new GenericRecordBuilder(schema).set("a", 1).set("b", 2).build();
        AvroSource<GenericRecord> source =
                AvroSource.from(write(folder.resolve("r.avro"), schema, "null", List.of(record)));
        GenericRecord read = readAll(source).get(0);
        assertEquals(
                readAll(source.asJson(JsonStyle.PLAIN)), List.of(read.toString().replace(" ", "")));
    }

    @Test
    void projectsTwoShapesOfOneType() throws IOException {
        Schema schema = parse("{'type':'record','name':'R','fields':[{'name':'p','type':{'type':'record','name':'P',"
                + "'fields':[{'name':'x','type':'int'},{'name':'y','type':'string'}]}},{'name':'q','type':'P'}]}");
        List<Object> data = RandomData.of(schema, 1);
        Path file = write(folder.resolve("r.avro"), schema, "null", data);
        GenericRecord read =
                readAll(AvroSource.from(file).withColumns("q.y", "p.x")).get(0);
        GenericRecord written = (GenericRecord) data.get(0);
        assertEquals(((GenericRecord) written.get("p")).get("x"), ((GenericRecord) read.get(1)).get("x"));
        assertEquals(
                ((GenericRecord) written.get("q")).get("y"),
                ((GenericRecord) read.get(0)).get("y").toString());
    }

    @Test
    void noColumnsStillCountsRecords() throws IOException {
        List<GenericRecord> records = readAll(AvroSource.from(trips(folder, 25)).withColumns());
        assertEquals(25, records.size());
        assertEquals(List.of(), records.get(24).getSchema().getFields());
    }

    @Test
    void partitionColumnsKeepTheirTypeInEachPiece() throws IOException {
        for (String shop : List.of("shop-id=007", "shop-id=8")) {
            trips(java.nio.file.Files.createDirectory(folder.resolve(shop)).resolve("a.avro"), 0, 1);
        }
        AvroSource<Object> shops =
                AvroSource.from(folder).withPartitionColumns(true).withParseFn(record -> record.get("shop-id"));
        assertEquals("[007, 8]", readAll(shops).toString());
        assertEquals(
                List.of(new org.apache.avro.util.Utf8("8")),
                readAll(shops.split(1 << 20).get(1)));
    }

    @Test
    void followsEachFilesSchemaUnlessPinnedOrMerged() throws IOException {
        trips(folder.resolve("a.avro"), 0, 1);
        Schema later = parse("{'type':'record','name':'org.rangeio.generated.Trip','fields':["
                + "{'name':'odd name','type':'int'},{'name':'id','type':'long'}]}");
        write(folder.resolve("b.avro"), later, "null", RandomData.of(later, 1));
        AvroSource<Integer> widths = AvroSource.from(folder)
                .withParseFn(record -> record.getSchema().getFields().size());
        assertEquals(
                List.of("id", "odd name"),
                readAll(AvroSource.from(folder)
                        .withParseFn(
                                record -> record.getSchema().getFields().get(0).name())));
        assertEquals(List.of(3, 3), readAll(widths.withMergeSchemas(true)));
        AvroSource<Integer> pinnedSecond = widths.pinSchema().split(1 << 20).get(1);
        assertThrows(RangeioException.SchemaMismatch.class, () -> readAll(pinnedSecond));
    }

    @Test
    void readsGeneratedClasses() throws IOException {
        List<Trip> read = readAll(AvroSource.from(trips(folder, 15)).withSchema(Trip.class));
        assertEquals(15, read.size());
        assertEquals(new Trip("Zürich 14", 14L, LocalDate.ofEpochDay(1), Kind.BUS), read.get(14));
    }

    @AvroAlias(alias = "Trip", space = "org.rangeio.generated")
    static final class Plain {
        String zone;
        long id;
    }

    @Test
    void readsPlainClassesByReflection() throws IOException {
        Plain read = readAll(AvroSource.from(trips(folder, 15)).withSchema(Plain.class))
                .get(14);
        assertEquals("14 Zürich 14", read.id + " " + read.zone);
    }

    static final class Ride {
        long id;
    }

    @Test
    void aClassOrSchemaMayHaveAnotherNameThanTheFilesRecord() throws IOException {
        AvroSource<GenericRecord> trips = AvroSource.from(trips(folder, 15));
        assertEquals(14, readAll(trips.withSchema(Ride.class)).get(14).id);
        Schema other = parse("{'type':'record','name':'some.Other','fields':[{'name':'id','type':'long'}]}");
        GenericRecord last = readAll(trips.withSchema(other)).get(14);
        assertEquals(List.of(other, 14L), List.of(last.getSchema(), last.get("id")));
    }

    @Test
    void aDescriptorTakesOnlyTheClassThatItWasMadeWith() throws IOException {
        AvroSource<GenericRecord> generic = AvroSource.from(trips(folder, 15));
        AvroSource<Trip> typed = generic.withSchema(Trip.class);
        assertEquals(
                readAll(typed),
                readAll(AvroSource.fromDescriptor(typed.descriptor()).withSchema(Trip.class)));
        AvroSource<Plain> plain = AvroSource.fromDescriptor(
                        generic.withSchema(Plain.class).descriptor())
                .withSchema(Plain.class);
        assertEquals(15, readAll(plain).size());
        AvroSource<Trip> other = AvroSource.fromDescriptor(generic.descriptor()).withSchema(Trip.class);
        assertThrows(RangeioException.SchemaMismatch.class, () -> readAll(other));
        assertThrows(RangeioException.SchemaMismatch.class, () -> readAll(typed.withColumns("id")));
    }

    @Test
    void aRootThatIsNoRecordNeedsADatumReader() throws IOException {
        List<Long> numbers = Arrays.asList(0L, null, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 55, -1L << 55, 1L << 62);
        AvroSource<GenericRecord> source =
                AvroSource.from(write(folder.resolve("n.avro"), parse("['null','long']"), "null", numbers));
        assertThrows(RangeioException.SchemaMismatch.class, () -> readAll(source));
        assertEquals(numbers, readAll(source.withDatumReaderFactory(GenericDatumReader::new)));
    }

    @Test
    void readsCollectionsWrittenWithTheirSizes() throws IOException {
        Schema schema = parse("{'type':'array','items':{'type':'map','values':'long'}}");
        List<Object> data = RandomData.of(schema, 30);
        Path file = folder.resolve("sized.avro");
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
            writer.setEncoder(out -> EncoderFactory.get().blockingBinaryEncoder(out, null))
                    .create(schema, file.toFile());
            for (Object datum : data) {
                writer.append(datum);
            }
        }
        AvroSource<Object> source = AvroSource.from(file).withDatumReaderFactory(GenericDatumReader::new);
        assertEquals(data.toString(), readAll(source).toString());
        assertEquals(
                30,
                readAll(source.withDatumReaderFactory(given -> new GenericDatumReader<Object>() {
                            @Override
                            public Object read(Object reuse, Decoder in) throws IOException {
                                skip(given, in);
                                return null;
                            }
                        }))
                        .size());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"'long'", "{'type':'fixed','name':'F','size':12}", "{'type':'fixed','name':'F','size':9999}"})
    void aDatumReaderMustUseExactlyTheBlock(String wrong) throws IOException {
        AvroSource<Object> source = AvroSource.from(trips(folder.resolve("t.avro"), 0, 1))
                .withDatumReaderFactory(schema -> new GenericDatumReader<>(parse(wrong)));
        try (AvroReader<Object> reader = source.createReader()) {
            RangeioException error = assertThrows(RangeioException.class, reader::advance);
            assertTrue(error.getMessage().contains("datum reader"), error.getMessage());
            assertEquals(source.header().size(), error.offset().getAsLong());
        }
    }

    @Test
    void recordsDeeperThanTheStackAreAnError() throws Exception {
        Schema schema = parse("{'type':'record','name':'Link','fields':[{'name':'next','type':['null','Link']}]}");
        byte[] chain = new byte[200_000];
        Arrays.fill(chain, 0, chain.length - 1, (byte) 2);
        Path file = folder.resolve("deep.avro");
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
            writer.create(schema, file.toFile()).appendEncoded(ByteBuffer.wrap(chain));
        }
        AvroSource<GenericRecord> source = AvroSource.from(file).withOption("max_depth", "1000000");
        assertInstanceOf(
                StackOverflowError.class,
                assertThrows(RangeioException.Limit.class, () -> readAll(source))
                        .getCause());
    }

    @Test
    void givesPositionsAndJson() throws IOException {
        Path file = trips(folder, 25);
        long offset = blocks(file).get(1).offset();
        AvroSource<GenericRecord> source = AvroSource.from(file).withBatchRows(3);
        for (AvroSource<?> kind : List.of(source, source.asJson(JsonStyle.AVRO))) {
            try (AvroReader<?> reader = kind.createReader()) {
                for (int i = 0; i < 18; i++) {
                    reader.advance();
                }
                assertEquals(new RecordPosition(file.toString(), offset, 7), reader.position());
            }
        }
        assertEquals(
                "{\"id\":24,\"zone\":\"Zürich 24\"}",
                readAll(source.asJson(JsonStyle.PLAIN)).get(24));
        assertTrue(readAll(source.withPositionColumns(true).asJson(JsonStyle.PLAIN))
                .get(24)
                .endsWith("\"_record_index\":4}"));
    }

    @Test
    void jsonFollowsItsStyleAndOptions() throws IOException {
        Schema schema = parse("['null','bytes',{'type':'int','logicalType':'date'}]");
        AvroSource<?> source = AvroSource.from(
                write(folder.resolve("u.avro"), schema, "null", List.of(ByteBuffer.wrap("hi".getBytes(UTF_8)), 1)));
        assertEquals(List.of("\"aGk=\"", "\"1970-01-02\""), readAll(source.asJson(JsonStyle.PLAIN)));
        assertEquals(
                List.of("\"hi\"", "1"),
                readAll(source.withIgnoreLogicalTypes(true).asJson(JsonStyle.TEXT_BYTES)));
        assertEquals(List.of("{\"bytes\":\"hi\"}", "{\"int\":1}"), readAll(source.asJson(JsonStyle.AVRO)));
    }
}
