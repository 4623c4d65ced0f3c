package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.Fixtures.range;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkRunner;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink in this process, with two slots. Tasks share the test's static fields. */
class FlinkTest {
    private static final int FAILING_ID = 305;
    private static final Set<String> SUBTASKS = ConcurrentHashMap.newKeySet();
    private static final AtomicInteger ATTEMPTS = new AtomicInteger();

    @TempDir
    Path folder;

    @ParameterizedTest(name = "splittable DoFn: {0}")
    @ValueSource(booleans = {false, true})
    void tasksThatFailAndAreRetriedLeaveEachRecordOnce(boolean isDoFn) throws IOException {
        SUBTASKS.clear();
        ATTEMPTS.set(0);
        String pattern = Fixtures.threeFiles();
        AtomicBoolean hasStorageFailed = new AtomicBoolean();
        MemoryFileSystem.get(pattern.replace("*", "2.avro")).hook = position -> {
            if (position > 2000 && !hasStorageFailed.getAndSet(true)) {
                throw new IOException("the connection broke");
            }
        };

        Pipeline pipeline = Pipeline.create(options());
        PCollection<GenericRecord> records = isDoFn
                ? pipeline.apply(FileIO.match().filepattern(pattern))
                        .apply(FileIO.readMatches())
                        .apply(AvroIO.readFilesGenericRecords(Fixtures.ROW).withDesiredBundleSizeBytes(200))
                : pipeline.apply(Read.from(
                        AvroSource.from(pattern).withSchema(Fixtures.ROW).withMinBundleSize(1)));
        Path output = folder.resolve("ids");
        records.apply(MapElements.into(TypeDescriptors.strings()).via(FlinkTest::failOnceInsideABlock))
                .apply(TextIO.write().to(output.toString()).withoutSharding());
        assertEquals(PipelineResult.State.DONE, pipeline.run().waitUntilFinish());

        assertEquals(
                range(0, 600),
                Files.readAllLines(output).stream().map(Long::valueOf).sorted().collect(Collectors.toList()));
        assertTrue(hasStorageFailed.get());
        assertTrue(ATTEMPTS.get() > 1);
        assertEquals(Set.of("1/2", "2/2"), SUBTASKS);
    }

    private static String failOnceInsideABlock(GenericRecord row) {
        // Flink names a task's thread after its index.
        SUBTASKS.add(Thread.currentThread().getName().replaceFirst(".*\\((\\d+/\\d+)\\).*", "$1"));
        if ((Long) row.get("id") == FAILING_ID && ATTEMPTS.incrementAndGet() == 1) {
            throw new IllegalStateException("the task broke");
        }
        return row.get("id").toString();
    }

    private FlinkPipelineOptions options() throws IOException {
        Files.write(
                folder.resolve("config.yaml"),
                List.of(
                        "rest.address: 127.0.0.1",
                        "rest.bind-address: 127.0.0.1",
                        "jobmanager.bind-host: 127.0.0.1",
                        "taskmanager.bind-host: 127.0.0.1",
                        "taskmanager.host: 127.0.0.1",
                        "restart-strategy.type: fixed-delay",
                        "restart-strategy.fixed-delay.attempts: 2",
                        "restart-strategy.fixed-delay.delay: 0 s"));
        FlinkPipelineOptions options = PipelineOptionsFactory.as(FlinkPipelineOptions.class);
        options.setRunner(FlinkRunner.class);
        options.setFlinkMaster("[local]");
        options.setFlinkConfDir(folder.toString());
        options.setParallelism(2);

        return options;
    }
}
