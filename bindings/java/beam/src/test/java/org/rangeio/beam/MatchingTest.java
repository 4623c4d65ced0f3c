package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.rangeio.beam.Fixtures.OPTIONS;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.ids;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.read;
import static org.rangeio.beam.Fixtures.rows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.testing.TestPipeline;
import org.apache.beam.sdk.transforms.Watch;
import org.apache.beam.sdk.util.SerializableUtils;
import org.joda.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which of Beam's matches are read. */
class MatchingTest {
    private Path lake;

    /** Rows 0 to 29 are visible, some by several paths. */
    @BeforeEach
    void fillLake(@TempDir Path folder) throws IOException {
        lake = folder.resolve("_lake");
        Path first = put("a.avro", rows(0, 10, 5));
        put("_day=1/b.avro", rows(10, 20, 5));
        put("_late.avro", rows(20, 30, 5));
        put("_temporary/0/c.avro", rows(30, 40, 5));
        put(".d.avro", rows(40, 50, 5));
        put("e.avro._COPYING_", rows(50, 60, 5));
        put("_SUCCESS", new byte[] {'{', '}'});
        Files.createSymbolicLink(lake.resolve("soft.avro"), first);
        Files.createSymbolicLink(lake.resolve(".hidden-link.avro"), first);
        Files.createLink(lake.resolve("hard.avro"), first);
        Files.createSymbolicLink(lake.resolve("latest"), lake.resolve("_day=1"));
    }

    private Path put(String name, byte[] bytes) throws IOException {
        Files.createDirectories(lake.resolve(name).getParent());
        return Files.write(lake.resolve(name), bytes);
    }

    /** A runner may read a source whole or in pieces, and may do both. */
    private static void expect(List<Long> ids, AvroSource<Long> source) throws Exception {
        List<Long> whole = read(source);
        List<Long> inPieces = new ArrayList<>();
        for (BoundedSource<Long> piece : source.split(100, OPTIONS)) {
            inPieces.addAll(read(SerializableUtils.clone(piece)));
        }
        Collections.sort(whole);
        Collections.sort(inPieces);
        assertEquals(List.of(ids, ids), List.of(whole, inPieces));
    }

    private static AvroSource<Long> source(String pattern) {
        return ids(AvroSource.from(pattern));
    }

    @Test
    void wildcardsLeaveOutHiddenNamesAndSecondPaths() throws Exception {
        for (String folder : List.of(
                lake.toString(),
                "file:" + lake,
                Path.of("").toAbsolutePath().relativize(lake).toString())) {
            expect(range(0, 30), source(folder + "/**"));
        }
        expect(range(10, 20), source(lake + "/*/**.avro"));
    }

    @Test
    void whatIsSpelledOutIsRead() throws Exception {
        expect(range(30, 40), source(lake + "/_temporary/*/*.avro"));
        expect(range(30, 40), source(lake + "/_t*/*/*.avro"));
        expect(range(40, 50), source(lake + "/.d*"));
        expect(range(50, 60), source(lake + "/e.avro._COPYING_"));
    }

    @Test
    void aFileWhoseChosenPathIsGoneIsReadByAnother() throws Exception {
        AvroSource<Long> source = source(lake + "/{a,hard,moved}.avro");
        expect(range(0, 10), source);
        Files.delete(lake.resolve("hard.avro"));
        Files.move(lake.resolve("a.avro"), lake.resolve("moved.avro"));
        expect(range(0, 10), source);
    }

    @Test
    void onlyHiddenFilesAreNoMatch() throws Exception {
        String folder = MemoryFileSystem.newFolder();
        MemoryFileSystem.get(MemoryFileSystem.put(folder + "_temporary/a.avro", rows(0, 5, 5))).isSeekEfficient = false;
        AvroSource<Long> source = source(folder + "*");
        assertFails("No files matched", () -> read(source));
        assertFails("No files matched", () -> source.split(100, OPTIONS));
        expect(List.of(), source.withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW_IF_WILDCARD));
        MemoryFileSystem.put(folder + "a.avro", rows(5, 10, 5));
        expect(range(5, 10), source);
    }

    @Test
    void everyWayOfMatchingInAPipelineAgrees() {
        Pipeline pipeline = DirectRunnerTest.newPipeline();
        AvroIO.Parse<Long> read = AvroIO.parseGenericRecords(new Fixtures.Id()).from(lake + "/**");
        for (AvroIO.Parse<Long> way : List.of(
                read,
                read.withHintMatchesManyFiles(),
                read.watchForNewFiles(Duration.millis(1), Watch.Growth.afterIterations(2)))) {
            PAssert.that(pipeline.apply(way)).containsInAnyOrder(range(0, 30));
        }
        TestPipeline.verifyPAssertsSucceeded(pipeline, pipeline.run());
    }
}
