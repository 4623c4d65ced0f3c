package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.StreamingOptions;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.values.PCollection;

/**
 * Flink's shuffle stores nothing, so messages with new ids must be held until a checkpoint has them.
 *
 * <p>The last checkpoint of a job releases them when all steps have finished. They then reach only steps that are
 * chained to the one that held them and keep nothing back. If any other step follows, the write holds them itself.
 */
final class FlinkHold {
    private FlinkHold() {}

    static void requireCheckpoints(Flink flink, boolean isBounded) {
        if (!flink.offersStableInput()) {
            throw refusal("a restart would draw new ids for messages that are written already; set"
                    + " --checkpointingInterval=MILLISECONDS and --checkpointingMode=EXACTLY_ONCE"
                    + (isBounded ? ", and for bounded input --streaming and --shutdownSourcesAfterIdleMs=0" : ""));
        }
    }

    /** Only a whole pipeline shows what follows each hold. A second call changes nothing. */
    static void arrange(Pipeline pipeline, PipelineOptions options, Flink flink) {
        List<Node> steps = Steps.of(pipeline);
        if (!options.as(StreamingOptions.class).isStreaming() && steps.stream().allMatch(FlinkHold::isBounded)) {
            throw refusal("a batch job takes no checkpoints, so a restart would draw new ids; set --streaming, and"
                    + " --shutdownSourcesAfterIdleMs=0 so that the job still ends");
        }
        if (!flink.takesFinalCheckpoint()) {
            throw refusal("the end of the job would drop the messages that wait for a checkpoint; set "
                    + Flink.FINAL_CHECKPOINT + " to true in Flink's configuration");
        }
        if (!flink.drainsStableInput() && steps.stream().anyMatch(FlinkHold::isAnotherHold)) {
            throw refusal("the job could not end or be drained; set --enableStableInputDrain, which also applies to"
                    + " its other steps that require stable input");
        }
        flink.drainStableInput();

        boolean isChained = flink.chainsOperators();
        List<Node> holds = steps.stream()
                .filter(step -> Steps.fnOf(step) instanceof AddUuids.AwaitCheckpointFn)
                .collect(Collectors.toList());
        Set<Node> writes = new LinkedHashSet<>();
        // A write that comes to hold messages is in turn a step that another hold cannot release into.
        for (int before = -1; before != holds.size(); ) {
            before = holds.size();
            for (Node hold : List.copyOf(holds)) {
                List<Node> later = Steps.after(hold, steps);
                if (!later.stream().allMatch(step -> isChained && passesAtOnce(step) && !writes.contains(step))) {
                    writes.addAll(writesAmong(later));
                    holds.remove(hold);
                    Steps.replaceFn(hold, new PassFn());
                }
            }
        }
        for (Node write : writes) {
            Steps.replaceFn(write, ((WriteMessages.PublishFn) Steps.fnOf(write)).holding());
        }
    }

    private static List<Node> writesAmong(List<Node> steps) {
        List<Node> writes = steps.stream()
                .filter(step -> Steps.fnOf(step) instanceof WriteMessages.PublishFn)
                .collect(Collectors.toList());
        if (writes.isEmpty()) {
            throw refusal("the end of the job could drop messages in the steps that follow; end them with"
                    + " PubsubLiteIO.write");
        }
        return writes;
    }

    private static boolean isBounded(Node step) {
        return step.getOutputs().values().stream().allMatch(out -> out.isBounded() == PCollection.IsBounded.BOUNDED);
    }

    private static boolean isAnotherHold(Node step) {
        DoFn<?, ?> fn = Steps.fnOf(step);
        return fn != null
                && !(fn instanceof AddUuids.AwaitCheckpointFn)
                && DoFnSignatures.signatureForDoFn(fn).processElement().requiresStableInput();
    }

    private static boolean passesAtOnce(Node step) {
        DoFn<?, ?> fn = Steps.fnOf(step);
        if (fn == null || step.getInputs().size() > 1) {
            return false;
        }
        DoFnSignature signature = DoFnSignatures.signatureForDoFn(fn);
        DoFnSignature.ProcessElementMethod process = signature.processElement();
        // A write also flushes when it is closed.
        return (signature.finishBundle() == null || fn instanceof WriteMessages.PublishFn)
                && !signature.usesState()
                && !signature.usesTimers()
                && !process.isSplittable()
                && !process.requiresStableInput()
                && !process.requiresTimeSortedInput();
    }

    private static IllegalStateException refusal(String causeAndAdvice) {
        return new IllegalStateException("addUuids cannot run in this Flink job: " + causeAndAdvice);
    }

    /** Its name differs from the hold's, so Flink refuses a snapshot whose held messages it would ignore. */
    private static final class PassFn extends DoFn<PubSubMessage, PubSubMessage> {
        private static final long serialVersionUID = 1;

        @ProcessElement
        public void pass(@Element PubSubMessage message, OutputReceiver<PubSubMessage> out) {
            out.output(message);
        }
    }
}
