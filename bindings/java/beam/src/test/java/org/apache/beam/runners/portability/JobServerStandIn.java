package org.apache.beam.runners.portability;

import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.PipelineRunner;
import org.apache.beam.sdk.options.PipelineOptions;

/** A runner in the package of those that submit to a job server. */
public final class JobServerStandIn extends PipelineRunner<PipelineResult> {
    public static JobServerStandIn fromOptions(PipelineOptions options) {
        return new JobServerStandIn();
    }

    @Override
    public PipelineResult run(Pipeline pipeline) {
        throw new AssertionError("the job was submitted");
    }
}
