package org.rangeio.beam.pubsublite;

import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.options.Hidden;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * The log's options of each read in the running job. A runner restores a source from its snapshot, so only the
 * pipeline's options can bring it new credentials.
 */
final class JobReads {
    private JobReads() {}

    /** Beam needs it to be public. */
    @Hidden
    public interface Options extends PipelineOptions {
        Map<String, Map<String, String>> getRangeioReads();

        void setRangeioReads(Map<String, Map<String, String>> reads);
    }

    static void add(PipelineOptions job, SubscriptionSource source) {
        Map<String, Map<String, String>> reads = new TreeMap<>(of(job));
        reads.put(source.name(), source.options.log.all());
        job.as(Options.class).setRangeioReads(reads);
    }

    /** The source with the job's options, if the job has the same read. */
    static SubscriptionSource update(PipelineOptions job, SubscriptionSource stored) {
        Map<String, String> current = job == null ? null : of(job).get(stored.name());
        if (current == null) {
            return stored;
        }
        SubscriberOptions options =
                stored.options.toBuilder().setLogOptions(current).build();
        return new SubscriptionSource(options, stored.first, stored.step);
    }

    private static Map<String, Map<String, String>> of(PipelineOptions job) {
        Map<String, Map<String, String>> reads = job.as(Options.class).getRangeioReads();
        return reads == null ? Map.of() : reads;
    }
}
