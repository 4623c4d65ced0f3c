package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.blocks;
import static org.rangeio.Fixtures.copyOf;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.generated.Trip;

class SourceTest {
    @TempDir
    Path folder;

    @Test
    void readsEveryKindOfLocation() throws IOException {
        Path first = trips(folder.resolve("a.avro"), 0, 15);
        Path second = trips(folder.resolve("b.avro"), 15, 30);
        assertEquals(range(0, 30), readAll(ids(folder)));
        assertEquals(range(0, 30), readAll(ids(AvroSource.from(folder + "/*.avro"))));
        assertEquals(
                15,
                readAll(ids(AvroSource.from(List.of(second.toString(), first.toString()))))
                        .get(0));
        assertEquals(
                range(0, 30),
                readAll(ids(AvroSource.fromFiles(AvroSource.from(folder).files()))));
        assertEquals(
                Files.size(first) + Files.size(second), AvroSource.from(folder).estimatedSize());
    }

    @Test
    void readsBytesInMemory() throws IOException {
        byte[] bytes = Files.readAllBytes(trips(folder, 30_000));
        ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length + 3)
                .position(3)
                .put(bytes)
                .position(3);
        for (ByteBuffer buffer : List.of(ByteBuffer.wrap(bytes), direct)) {
            AvroSource<Long> source = ids(AvroSource.fromBytes(buffer));
            assertEquals(range(0, 30_000), source.stream().parallel().collect(Collectors.toList()));
            assertThrows(RangeioException.InvalidArgument.class, source::descriptor);
            assertThrows(IOException.class, () -> copyOf(source));
        }
    }

    @Test
    void treatsAnEmptyMatchAsAsked() throws IOException {
        AvroSource<GenericRecord> glob = AvroSource.from(folder + "/*.avro");
        AvroSource<GenericRecord> named = AvroSource.from(folder.resolve("missing.avro"));
        assertThrows(RangeioException.NotFound.class, glob::validate);
        assertEquals(List.of(), readAll(glob.withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW_IF_WILDCARD)));
        assertEquals(List.of(), readAll(named.withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW)));
        assertThrows(
                RangeioException.NotFound.class,
                named.withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW_IF_WILDCARD)::validate);
    }

    @Test
    void refusesBadOptionsAtOnce() throws IOException {
        AvroSource<GenericRecord> source = AvroSource.from(trips(folder, 1));
        assertTrue(assertThrows(IllegalArgumentException.class, () -> source.withOption("colums", "id"))
                .getMessage()
                .contains("colums"));
        assertThrows(IllegalArgumentException.class, () -> source.withThreads(0));
        assertThrows(IllegalArgumentException.class, () -> source.withMinBundleSize(-1));
        assertThrows(IllegalArgumentException.class, () -> source.withBatchBytes(0));
        assertThrows(IllegalStateException.class, () -> source.split(1).get(0).withColumns("id"));
        assertThrows(RangeioException.InvalidSchema.class, source.withSchema("{")::validate);
    }

    @Test
    void serializesWithItsFunctionAndOptions() throws Exception {
        AvroSource<Long> source = ids(trips(folder, 100)).withMinBundleSize(0);
        List<Long> read = new ArrayList<>();
        List<AvroSource<Long>> pieces = copyOf(source).split(300);
        for (AvroSource<Long> piece : pieces) {
            read.addAll(readAll(copyOf(copyOf(piece))));
        }
        assertTrue(pieces.size() > 3);
        assertEquals(range(0, 100), read);
        assertEquals(1, copyOf(source).withMinBundleSize(1 << 20).split(300).size());
        assertEquals(99, readAll(copyOf(source.withSchema(Trip.class))).get(99).getId());
    }

    @Test
    void aCopyRemembersTheMatchedFiles() throws Exception {
        AvroSource<Long> source = ids(trips(folder, 10));
        source.validate();
        AvroSource<Long> copy = copyOf(source);
        trips(folder, 20);
        assertThrows(RangeioException.Changed.class, () -> readAll(copy));
    }

    @Test
    void describesItsHeaderBlocksAndRange() throws IOException {
        Path file = trips(folder, 25);
        AvroSource<GenericRecord> source = AvroSource.from(file);
        Header header = source.header();
        byte[] bytes = Files.readAllBytes(file);
        assertEquals(Fixtures.TRIP.toString(), header.schema());
        assertEquals("null", header.codec());
        assertArrayEquals("test".getBytes(UTF_8), header.metadata().get("origin"));
        assertArrayEquals(Arrays.copyOfRange(bytes, bytes.length - 16, bytes.length), header.syncMarker());

        List<BlockInfo> blocks = blocks(file);
        assertEquals(header.size(), blocks.get(0).offset());
        assertEquals(
                new BlockInfo(
                        blocks.get(2).offset(), 5, bytes.length - blocks.get(2).offset()),
                blocks.get(2));

        assertEquals(Optional.empty(), source.range());
        assertEquals(Optional.of(new Range(3, 9)), source.withRange(3, 9).range());
        assertEquals(file + " [3, 9)", source.withRange(3, 9).toString());
    }

    @Test
    void knowsItsBuild() {
        assertTrue(Rangeio.version().matches("\\d+\\.\\d+\\.\\d+"));
        assertTrue(Rangeio.features().contains("deflate"), Rangeio.features().toString());
    }
}
