package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.copyOf;
import static org.rangeio.Fixtures.drain;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Paths outside the default file system. */
class PathTest {
    @TempDir
    Path folder;

    private FileSystem zip;

    @BeforeEach
    void openArchive() throws IOException {
        zip = FileSystems.newFileSystem(
                URI.create("jar:" + folder.resolve("a.zip").toUri()), Map.of("create", "true"));
    }

    @AfterEach
    void closeArchive() throws IOException {
        zip.close();
    }

    private Path put(String name, long first, long end) throws IOException {
        Path entry = zip.getPath(name);
        Files.createDirectories(entry.getParent());
        return Files.write(entry, Files.readAllBytes(trips(folder.resolve("scratch"), first, end)));
    }

    @Test
    void aFileIsListedOnFirstUseAndReadInPieces() throws IOException {
        AvroSource<Long> source = ids(zip.getPath("/.t[1].avro")).withMinBundleSize(0);
        put("/.t[1].avro", 0, 500);
        assertEquals(range(0, 500), readAll(source));
        assertTrue(source.split(1000).size() > 1);
        assertEquals(range(0, 500), source.stream().parallel().collect(Collectors.toList()));
        Storage storage = name -> Files.newByteChannel(zip.getPath(name));
        assertEquals(range(0, 500), readAll(ids(AvroSource.fromDescriptor(source.descriptor(), storage))));
    }

    @Test
    void aFolderIsMatchedAsALocalOneIs() throws IOException {
        put("/_lake/b.avro", 20, 30);
        put("/_lake/_day=1/a.avro", 0, 10);
        put("/_lake/_late.avro", 10, 20);
        for (String hidden : List.of("_temporary/0/a.avro", ".a.avro", "c.avro._COPYING_", "_SUCCESS", ".git/a")) {
            put("/_lake/" + hidden, 90, 91);
        }
        assertEquals(range(0, 30), readAll(ids(zip.getPath("/_lake"))));
        assertEquals(range(0, 30), readAll(ids(zip.getPath("_lake"))));
    }

    @Test
    void whatIsMissingOrEmptyIsTreatedAsItIsLocally() throws IOException {
        Path bare = Files.createDirectory(zip.getPath("/bare"));
        for (Path nothing : List.of(bare, zip.getPath("/missing"))) {
            assertThrows(RangeioException.NotFound.class, ids(nothing)::validate);
            assertEquals(List.of(), readAll(ids(nothing).withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW)));
        }
        Path empty = Files.createFile(bare.resolve("empty.avro"));
        assertEquals(List.of(), readAll(ids(bare)));
        assertThrows(RangeioException.NotAvro.class, () -> readAll(ids(empty)));
    }

    @Test
    void aFileThatIsReplacedFailsTheRead() throws IOException {
        AvroSource<Long> source = ids(put("/a.avro", 100, 200));
        try (AvroReader<Long> reader = source.createReader()) {
            reader.advance();
            Files.setLastModifiedTime(put("/a.avro", 200, 300), FileTime.fromMillis(0));
            assertThrows(RangeioException.Changed.class, () -> drain(reader));
        }
        assertThrows(RangeioException.Changed.class, () -> readAll(source));
    }

    @Test
    void whatCannotWorkSaysWhy() throws IOException {
        Path file = put("/a.avro", 0, 1);
        Exception refusal = assertThrows(IOException.class, () -> copyOf(AvroSource.from(file)));
        assertTrue(refusal.getMessage().contains("not serializable"), refusal::toString);

        try (Log log = Log.open(folder.resolve("log.db").toString())) {
            log.createTopic("topic", 1);
            log.createSubscription("all", "topic");
            try (Subscriber subscriber = log.subscriber("all", Map.of())) {
                refusal = assertThrows(IOException.class, () -> subscriber.exportTo(zip.getPath("/out"), Map.of()));
                assertTrue(refusal.getMessage().contains("default file system"), refusal::toString);
            }
        }

        zip.close();
        refusal = assertThrows(RangeioException.Io.class, ids(file)::validate);
        assertTrue(refusal.getMessage().contains("ClosedFileSystem"), refusal::toString);
    }
}
