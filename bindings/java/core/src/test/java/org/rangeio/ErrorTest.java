package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.rangeio.Fixtures.blocks;
import static org.rangeio.Fixtures.breakBlock;
import static org.rangeio.Fixtures.drain;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.parse;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;
import static org.rangeio.Fixtures.write;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ErrorTest {
    @TempDir
    Path folder;

    @Test
    void damageNamesItsPlaceAndStays() throws IOException {
        Path file = trips(folder, 30);
        BlockInfo broken = breakBlock(file, 1);
        try (AvroReader<Long> reader = ids(file).createReader()) {
            RangeioException error = assertThrows(RangeioException.Damaged.class, () -> drain(reader));
            assertEquals(Optional.of(file.toString()), error.path());
            assertEquals(OptionalLong.of(broken.offset()), error.offset());
            assertEquals(10, reader.control().recordsTaken());
            assertSame(error, assertThrows(RangeioException.class, reader::advance));
        }
    }

    @Test
    void skippedDamageIsListed() throws IOException {
        Path file = trips(folder, 30);
        BlockInfo broken = breakBlock(file, 1);
        try (AvroReader<Long> reader = ids(file).withSkipDamage(true).createReader()) {
            assertEquals(20, drain(reader).size());
            List<Damage> reports = reader.control().damage();
            assertEquals(1, reports.size());
            assertEquals(
                    new Range(broken.offset(), broken.offset() + broken.bytes()),
                    reports.get(0).range());
            assertInstanceOf(RangeioException.Damaged.class, reports.get(0).cause());
        }
    }

    @Test
    void aTruncatedFileIsNeverShorterInSilence() throws IOException {
        Path file = trips(folder, 20);
        byte[] bytes = Files.readAllBytes(file);
        for (int size = (int) blocks(file).get(1).offset() + 1; size < bytes.length; size++) {
            AvroSource<GenericRecord> source = AvroSource.fromBytes(ByteBuffer.wrap(bytes, 0, size));
            assertThrows(RangeioException.Damaged.class, () -> readAll(source));
        }
    }

    @Test
    void eachKindHasItsClass() throws IOException {
        AvroSource<GenericRecord> source = AvroSource.from(trips(folder, 30));
        AvroSource<GenericRecord> text = AvroSource.from(Files.writeString(folder.resolve("text"), "not a container"));
        assertThrows(RangeioException.NotAvro.class, text::header);
        assertThrows(RangeioException.SchemaMismatch.class, () -> readAll(source.withColumns("fare")));
        assertThrows(RangeioException.Limit.class, () -> readAll(source.withOption("max_block_bytes", "10")));
        assertThrows(RangeioException.Unsupported.class, () -> AvroSource.fromDescriptor("{\"rangeio_source\":999}"));
    }

    @Test
    void theClassesAreNamedAsTheHeadersKinds() throws IOException {
        Matcher kind = Pattern.compile("#define RANGEIO_(\\w+) (-\\d+)")
                .matcher(Files.readString(Path.of("../../../include/rangeio.h")));
        Set<Class<?>> unmatched = new HashSet<>(List.of(RangeioException.class.getClasses()));
        while (kind.find()) {
            if (!kind.group(1).equals("ALL_PARTITIONS")) {
                Class<?> type =
                        RangeioException.of(Integer.parseInt(kind.group(2)), "").getClass();
                assertEquals(
                        kind.group(1).replace("_", ""), type.getSimpleName().toUpperCase(Locale.ROOT));
                unmatched.remove(type);
            }
        }
        assertEquals(Set.of(RangeioException.Closed.class), unmatched);
    }

    @Test
    void badTextIsDamageUnlessMended() throws IOException {
        Schema schema = parse("'string'");
        Path file = write(folder.resolve("s.avro"), schema, "null", List.of(new Utf8(new byte[] {'a', -1})));
        AvroSource<String> source = AvroSource.from(file).withSchema(String.class);
        assertThrows(RangeioException.Damaged.class, () -> readAll(source));
        assertEquals(List.of("a\ufffd"), readAll(source.withReplaceInvalidUtf8(true)));
    }

    @Test
    void aRecordThatAFunctionRefusesStaysInTheCheckpoint() throws IOException {
        AvroSource<Long> source = ids(trips(folder, 30)).withParseFn(id -> 1 / (id - 13));
        try (AvroReader<Long> reader = source.createReader()) {
            assertThrows(ArithmeticException.class, () -> drain(reader));
            assertThrows(ArithmeticException.class, reader::advance);
            String descriptor = reader.control().checkpoint().descriptor();
            assertEquals(range(13, 30), readAll(ids(AvroSource.fromDescriptor(descriptor))));
        }
    }
}
