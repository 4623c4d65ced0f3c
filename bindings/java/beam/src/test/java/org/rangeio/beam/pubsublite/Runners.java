package org.rangeio.beam.pubsublite;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.apache.beam.runners.direct.DirectOptions;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkRunner;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.flink.core.execution.JobClient;

/** Pipelines without an end, which run in this process while the test goes on. */
final class Runners {
    private Runners() {}

    interface Steps {
        void take() throws Exception;
    }

    static Pipeline direct(String... arguments) {
        DirectOptions options = PipelineOptionsFactory.fromArgs(arguments).as(DirectOptions.class);
        options.setRunner(DirectRunner.class);
        options.setBlockOnRun(false);
        return Pipeline.create(options);
    }

    /** It takes checkpoints, and survives one failure. */
    static Pipeline flink(Path folder, int parallelism, String... configuration) throws IOException {
        Files.write(
                folder.resolve("config.yaml"),
                List.of(
                        "rest.address: 127.0.0.1",
                        "rest.bind-address: 127.0.0.1",
                        "jobmanager.bind-host: 127.0.0.1",
                        "taskmanager.bind-host: 127.0.0.1",
                        "taskmanager.host: 127.0.0.1",
                        // Readers restart too, although only the log connects them with a writer that fails.
                        "jobmanager.execution.failover-strategy: full",
                        "restart-strategy.type: fixed-delay",
                        "restart-strategy.fixed-delay.attempts: 1",
                        "restart-strategy.fixed-delay.delay: 0 s"));
        Files.write(folder.resolve("config.yaml"), List.of(configuration), StandardOpenOption.APPEND);
        FlinkPipelineOptions options = PipelineOptionsFactory.as(FlinkPipelineOptions.class);
        options.setRunner(FlinkRunner.class);
        options.setFlinkMaster("[local]");
        options.setFlinkConfDir(folder.toString());
        options.setParallelism(parallelism);
        options.setStreaming(true);
        options.setAttachedMode(false);
        options.setCheckpointingInterval(300L);
        options.setAutoWatermarkInterval(100L);
        return Pipeline.create(options);
    }

    /** Beam does not offer savepoints. */
    static JobClient flinkClient(PipelineResult running) throws ReflectiveOperationException {
        Field client = running.getClass().getDeclaredField("jobClient");
        client.setAccessible(true);
        return (JobClient) client.get(running);
    }

    static void whileRunning(Pipeline pipeline, Steps steps) throws Exception {
        whileRunning(pipeline.run(), steps);
    }

    static void whileRunning(PipelineResult running, Steps steps) throws Exception {
        try {
            steps.take();
        } finally {
            if (running.getState().isTerminal()) {
                // Throws what ended it.
                running.waitUntilFinish();
            } else {
                running.cancel();
            }
        }
    }
}
