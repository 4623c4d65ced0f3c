package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.rangeio.beam.Fixtures.ROW;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.rows;
import static org.rangeio.beam.Fixtures.stored;

import java.io.IOException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.testing.TestPipeline;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.transforms.Watch;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.rangeio.generated.Kind;
import org.rangeio.generated.Trip;

/** Every entry point in a pipeline. Several share one, because starting it takes most of the time. */
class DirectRunnerTest {
    private final Pipeline pipeline = newPipeline();

    static Pipeline newPipeline() {
        PipelineOptions options = PipelineOptionsFactory.create();
        options.setRunner(DirectRunner.class);
        return Pipeline.create(options);
    }

    private PCollection<ReadableFile> files(String pattern) {
        return pipeline.apply(FileIO.match().filepattern(pattern)).apply(FileIO.readMatches());
    }

    private static void expectIds(long end, PCollection<GenericRecord> records) {
        PAssert.that(records.apply(MapElements.into(TypeDescriptors.longs()).via(new Fixtures.Id())))
                .containsInAnyOrder(range(0, end));
    }

    private void runAndCheck() {
        PipelineResult result = pipeline.run();
        assertEquals(PipelineResult.State.DONE, result.waitUntilFinish());
        TestPipeline.verifyPAssertsSucceeded(pipeline, result);
    }

    @Test
    void patterns() throws IOException {
        String pattern = Fixtures.threeFiles();
        expectIds(600, pipeline.apply(AvroIO.readGenericRecords(ROW).from(pattern)));
        expectIds(
                600,
                pipeline.apply(Read.from(AvroSource.from(pattern).withMinBundleSize(1)))
                        .apply(Reshuffle.viaRandomKey()));
        PAssert.that(pipeline.apply(AvroIO.parseGenericRecords(new Fixtures.Id())
                        .from(pattern)
                        .withHintMatchesManyFiles()))
                .containsInAnyOrder(range(0, 600));
        PAssert.that(pipeline.apply(AvroIO.parseGenericRecords(new Fixtures.Id())
                        .from(pattern + "/none")
                        .withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW)))
                .empty();
        runAndCheck();
    }

    @Test
    void collectionsOfFiles() throws IOException {
        PCollection<ReadableFile> files = files(Fixtures.threeFiles());
        PCollection<GenericRecord> narrow = files.apply(AvroIO.readFilesGenericRecords(ROW.toString())
                .withColumns("id")
                .withBeamSchemas(true)
                .withDesiredBundleSizeBytes(1000));
        assertEquals(List.of("id"), narrow.getSchema().getFieldNames());
        expectIds(600, narrow);
        PAssert.that(files.apply(
                        AvroIO.parseFilesGenericRecords(row -> row.hasField("data") ? -1 : (Long) row.get("id"))
                                .withColumns("id")
                                .withUsesReshuffle(false)
                                .withCoder(VarLongCoder.of())))
                .containsInAnyOrder(range(0, 600));
        runAndCheck();
    }

    @Test
    void generatedClassesFromAFileWhoseNameSuggestsCompression() throws IOException {
        List<Trip> trips = List.of(
                new Trip("north", 1L, LocalDate.of(2024, 2, 29), Kind.CAB),
                new Trip("south", 2L, LocalDate.EPOCH, Kind.BUS));
        String name = MemoryFileSystem.put(
                MemoryFileSystem.newFolder() + "part.deflate",
                Fixtures.write(new SpecificDatumWriter<>(Trip.class), Trip.getClassSchema(), "deflate", 1, trips));
        PAssert.that(pipeline.apply(AvroIO.read(Trip.class).from(name))).containsInAnyOrder(trips);
        PAssert.that(files(name).apply(AvroIO.readFiles(Trip.class))).containsInAnyOrder(trips);
        runAndCheck();
    }

    @Test
    void watchingReadsEachFileOnce() throws IOException {
        PCollection<GenericRecord> records = pipeline.apply(AvroIO.readGenericRecords(ROW)
                .from(Fixtures.threeFiles())
                .watchForNewFiles(Duration.millis(1), Watch.Growth.afterIterations(3)));
        assertEquals(PCollection.IsBounded.UNBOUNDED, records.isBounded());
        expectIds(600, records);
        runAndCheck();
    }

    @Test
    void aTruncatedFileFailsThePipeline() throws IOException {
        byte[] whole = rows(0, 100, 10);
        String name =
                stored(Arrays.copyOf(whole, whole.length - 1)).resourceId().toString();
        AvroIO.Read<GenericRecord> read = AvroIO.readGenericRecords(ROW).from(name);
        for (AvroIO.Read<GenericRecord> way : List.of(read, read.withHintMatchesManyFiles())) {
            assertFails("truncated", newPipeline().apply(way).getPipeline()::run);
        }
    }

    @Test
    void whatIsMissingIsNamed() {
        assertFails("pattern", () -> newPipeline().apply(AvroIO.read(Trip.class)));
        assertFails(
                "withCoder",
                () -> newPipeline()
                        .apply(AvroIO.parseGenericRecords(row -> row.get(0)).from("unused")));
    }
}
