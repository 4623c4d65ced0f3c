package org.rangeio.beam;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.rangeio.beam.Fixtures.OPTIONS;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.ids;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.read;
import static org.rangeio.beam.Fixtures.rows;
import static org.rangeio.beam.Fixtures.seams;
import static org.rangeio.beam.Fixtures.stored;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.io.BoundedSource.BoundedReader;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.MetadataCoder;
import org.apache.beam.sdk.testing.SourceTestUtils;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.util.SerializableUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.RangeioException;

/** The source fails where it could otherwise give a wrong or short result. */
class DamageTest {
    private static List<Long> readInTwo(Metadata file, long cut) throws IOException {
        List<Long> found = read(ids(file).createForSubrangeOfFile(file, 0, cut));
        found.addAll(read(ids(file).createForSubrangeOfFile(file, cut, file.sizeBytes())));
        return found;
    }

    @Test
    void aFileCutOffInsideABlock() throws IOException {
        byte[] whole = rows(0, 6, 2);
        List<Integer> seams = seams(whole);
        for (int size = seams.get(0); size < whole.length; size++) {
            Metadata file = stored(Arrays.copyOf(whole, size));
            if (!seams.contains(size)) {
                assertFails("truncated", () -> read(ids(file)));
                assertFails("truncated", () -> readInTwo(file, file.sizeBytes() - 20));
            }
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"marker, -1, 1", "fewer records, 0, -2", "no records, 0, -4", "more records, 0, 2", "size, 1, 2"})
    void aDamagedBlockFailsHoweverTheFileIsCut(String what, int fromBlock, int change) throws IOException {
        byte[] bytes = rows(0, 8, 2);
        bytes[seams(bytes).get(2) + fromBlock] += (byte) change;
        Metadata file = stored(bytes);
        for (long cut = 0; cut <= bytes.length; cut++) {
            long at = cut;
            assertThrows(RangeioException.Damaged.class, () -> readInTwo(file, at), what + ", cut at " + at);
        }
        assertEquals(0, MemoryFileSystem.get(file.resourceId()).openChannels.get());
    }

    @Test
    void anotherKindOfFile() throws IOException {
        Metadata file = stored("id,data\n1,2\n".getBytes(UTF_8));
        assertFails(file.resourceId().toString(), () -> read(ids(file)));
        assertFails("not an Avro container file", () -> read(ids(file)));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void dataThatImitatesABlock(int holder) throws IOException {
        byte[] bytes = Fixtures.withImitation(holder);
        Metadata file = stored(bytes);
        int block = seams(bytes).get(holder);
        int fake = seams(bytes).get(holder + 1);
        assertEquals(range(0, 4), read(ids(file)));
        for (int cut = block + 1; cut <= fake; cut++) {
            int at = cut;
            assertFails("imitates a block", () -> readInTwo(file, at));
            // The same cut, made before the block is reached and inside it.
            assertFails("imitates a block", () -> splitWhileReading(file, 1, at));
            assertFails("imitates a block", () -> splitWhileReading(file, holder + 1, at));
        }
    }

    private static void splitWhileReading(Metadata file, int recordsFirst, long cut) throws IOException {
        try (BoundedReader<Long> reader = ids(file).createReader(OPTIONS)) {
            SourceTestUtils.readNItemsFromUnstartedReader(reader, recordsFirst);
            long first = rows(0, 0, 1).length;
            assertNotNull(reader.splitAtFraction((cut + 0.5 - first) / (file.sizeBytes() - first)));
            SourceTestUtils.readFromStartedReader(reader);
        }
    }

    @Test
    void aLocalFileThatChangesAfterPlanning(@TempDir Path folder) throws Exception {
        Path path = Files.write(folder.resolve("a.avro"), rows(0, 30, 10));
        FileTime planned = Files.getLastModifiedTime(path);
        BoundedSource<Long> piece = SerializableUtils.clone(
                ids(AvroSource.from(path.toString())).split(1 << 20, OPTIONS).get(0));
        assertEquals(range(0, 30), read(piece));

        Files.setLastModifiedTime(Files.write(path, rows(30, 60, 10)), FileTime.fromMillis(planned.toMillis() + 1));
        assertThrows(RangeioException.Changed.class, () -> read(piece));
        for (int count : new int[] {20, 40}) {
            Files.setLastModifiedTime(Files.write(path, rows(0, count, 10)), planned);
            assertThrows(RangeioException.Changed.class, () -> read(piece));
        }
        Files.delete(path);
        assertFails("FileNotFoundException", () -> read(piece));
    }

    @Test
    void aFileReplacedDuringTheReadFailsEvenIfItsMatchLostTheTime() throws IOException {
        Metadata matched = stored(rows(100, 200, 10));
        for (Metadata file : List.of(matched, CoderUtils.clone(MetadataCoder.of(), matched))) {
            try (BoundedReader<Long> reader = ids(file).createReader(OPTIONS)) {
                reader.start();
                MemoryFileSystem.put(file.resourceId().toString(), rows(200, 300, 10));
                assertThrows(RangeioException.Changed.class, () -> SourceTestUtils.readFromStartedReader(reader));
            }
        }
    }

    @Test
    void piecesOfALocalFileRefuseAnotherOfTheSameSizeAndTime(@TempDir Path folder) throws Exception {
        Path path = Files.write(folder.resolve("a.avro"), rows(0, 30, 10));
        List<? extends BoundedSource<Long>> pieces =
                ids(AvroSource.from(path.toString())).split(300, OPTIONS);
        assertEquals(0, read(pieces.get(0)).get(0));
        Fixtures.replaceByLookalike(path);
        assertThrows(RangeioException.Changed.class, () -> read(SerializableUtils.clone(pieces.get(1))));
    }

    @Test
    void aStorageFailureIsTheCause() throws IOException {
        Metadata file = stored(rows(0, 1000, 10));
        IOException broken = new IOException("the connection broke");
        MemoryFileSystem.get(file.resourceId()).hook = position -> {
            if (position > file.sizeBytes() / 2) {
                throw broken;
            }
        };
        assertSame(
                broken, assertThrows(IOException.class, () -> read(ids(file))).getCause());
    }
}
