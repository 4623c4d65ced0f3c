package org.rangeio.beam.pubsublite;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.runners.AppliedPTransform;
import org.apache.beam.sdk.runners.PTransformOverride;
import org.apache.beam.sdk.runners.PTransformOverrideFactory;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.util.construction.ReplacementOutputs;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PInput;
import org.apache.beam.sdk.values.TupleTag;

/** Looks at and changes the steps of a pipeline that is about to run. */
final class Steps {
    private Steps() {}

    /** The primitive steps, each after those that it takes from. */
    static List<Node> of(Pipeline pipeline) {
        List<Node> steps = new ArrayList<>();
        pipeline.traverseTopologically(new Pipeline.PipelineVisitor.Defaults() {
            @Override
            public void visitPrimitiveTransform(Node step) {
                steps.add(step);
            }
        });
        return steps;
    }

    /** Those that {@code first}'s elements can reach. */
    static List<Node> after(Node first, Collection<Node> steps) {
        Set<PCollection<?>> reached = new HashSet<>(first.getOutputs().values());
        List<Node> later = new ArrayList<>();
        for (Node step : steps) {
            if (!Collections.disjoint(reached, step.getInputs().values())) {
                later.add(step);
                reached.addAll(step.getOutputs().values());
            }
        }
        return later;
    }

    /** Null unless the step is a ParDo. */
    static DoFn<?, ?> fnOf(Node step) {
        PTransform<?, ?> transform = step.getTransform();
        return transform instanceof ParDo.MultiOutput ? ((ParDo.MultiOutput<?, ?>) transform).getFn() : null;
    }

    /** Gives a ParDo with one output another function. */
    @SuppressWarnings("unchecked") // The caller names a function with the step's input type.
    static <I, O> void replaceFn(Node step, DoFn<I, O> replacement) {
        PCollection<I> input =
                (PCollection<I>) step.getInputs().values().iterator().next();
        replace(step.getEnclosingNode().getTransform(), input, ParDo.of(replacement));
    }

    /** The replacement takes over the name. */
    static <I extends PInput, O> void replace(
            PTransform<?, ?> old, I input, PTransform<? super I, PCollection<O>> replacement) {
        PTransformOverrideFactory<I, PCollection<O>, PTransform<I, PCollection<O>>> factory =
                new PTransformOverrideFactory<>() {
                    @Override
                    @SuppressWarnings("unchecked") // It takes any I.
                    public PTransformReplacement<I, PCollection<O>> getReplacementTransform(
                            AppliedPTransform<I, PCollection<O>, PTransform<I, PCollection<O>>> applied) {
                        replacement.setResourceHints(applied.getResourceHints());
                        return PTransformReplacement.of(input, (PTransform<I, PCollection<O>>) replacement);
                    }

                    @Override
                    public Map<PCollection<?>, ReplacementOutput> mapOutputs(
                            Map<TupleTag<?>, PCollection<?>> outputs, PCollection<O> output) {
                        return ReplacementOutputs.singleton(outputs, output);
                    }
                };
        input.getPipeline()
                .replaceAll(List.of(PTransformOverride.of(applied -> applied.getTransform() == old, factory)));
    }
}
