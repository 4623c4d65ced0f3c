package org.rangeio.beam.pubsublite;

import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.beam.sdk.options.PipelineOptions;

/** The settings of a job for Beam's Flink runner, by reflection, since this module does not depend on it. */
final class Flink {
    static final String FINAL_CHECKPOINT = "execution.checkpointing.checkpoints-after-tasks-finish.enabled";

    private static final String PACKAGE = "org.apache.beam.runners.flink.";

    private final Class<? extends PipelineOptions> type;
    private final PipelineOptions options;

    private Flink(PipelineOptions job) {
        type = reflect(() -> load(job, "FlinkPipelineOptions").asSubclass(PipelineOptions.class));
        options = job.as(type);
    }

    /** Empty for other runners. */
    static Optional<Flink> of(PipelineOptions job) {
        return job.getRunner().getName().startsWith(PACKAGE) ? Optional.of(new Flink(job)) : Optional.empty();
    }

    /** The runner goes only by its own options here, and not by Flink's configuration. */
    boolean offersStableInput() {
        return (Long) option("getCheckpointingInterval") > 0 && "EXACTLY_ONCE".equals(option("getCheckpointingMode"));
    }

    boolean drainsStableInput() {
        return (Boolean) option("getEnableStableInputDrain");
    }

    void drainStableInput() {
        reflect(() -> type.getMethod("setEnableStableInputDrain", Boolean.class).invoke(options, true));
    }

    boolean takesCheckpoints() {
        return (Long) option("getCheckpointingInterval") > 0
                || (Boolean) get(get(environment(), "getCheckpointConfig"), "isCheckpointingEnabled");
    }

    boolean takesFinalCheckpoint() {
        Map<?, ?> configuration = (Map<?, ?>) get(get(environment(), "getConfiguration"), "toMap");
        return !"false".equalsIgnoreCase((String) configuration.get(FINAL_CHECKPOINT));
    }

    boolean chainsOperators() {
        return (Boolean) get(environment(), "isChainingEnabled");
    }

    /** As the runner is about to make it, from its options and Flink's configuration. It connects to nothing. */
    private Object environment() {
        return reflect(() -> load(options, "FlinkExecutionEnvironments")
                .getMethod("createStreamExecutionEnvironment", type, List.class, String.class)
                .invoke(null, options, List.of(), option("getFlinkConfDir")));
    }

    private Object option(String getter) {
        return reflect(() -> type.getMethod(getter).invoke(options));
    }

    private static Object get(Object owner, String getter) {
        return reflect(() -> owner.getClass().getMethod(getter).invoke(owner));
    }

    private static Class<?> load(PipelineOptions job, String name) throws ClassNotFoundException {
        return Class.forName(PACKAGE + name, true, job.getRunner().getClassLoader());
    }

    private interface Reflection<T> {
        T run() throws ReflectiveOperationException;
    }

    private static <T> T reflect(Reflection<T> reflection) {
        try {
            return reflection.run();
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("Flink refuses the job's settings: " + e.getCause(), e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this version of the Flink runner does not show its settings", e);
        }
    }
}
