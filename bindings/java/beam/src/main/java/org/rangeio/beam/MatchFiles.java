package org.rangeio.beam;

import java.io.IOException;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.FileIO.MatchConfiguration;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.options.ValueProvider;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;

/** Matches a pattern inside the pipeline, once or again and again, and keeps the files that {@link Matches} would. */
final class MatchFiles {
    private MatchFiles() {}

    static PCollection<Metadata> of(PBegin begin, ValueProvider<String> pattern, MatchConfiguration matching) {
        PCollection<String> patterns = begin.apply("Pattern", Create.ofProvider(pattern, StringUtf8Coder.of()));
        if (matching.getWatchInterval() == null) {
            return patterns.apply("Match", ParDo.of(new MatchOnceFn(matching.getEmptyMatchTreatment())))
                    .apply("SpreadFiles", Reshuffle.viaRandomKey());
        }
        PCollection<Metadata> found = patterns.apply("Match", FileIO.matchAll().withConfiguration(matching));
        return found.apply("Visible", ParDo.of(new KeyVisibleFn(pattern)))
                .setCoder(KvCoder.of(StringUtf8Coder.of(), found.getCoder()))
                .apply("OnePath", ParDo.of(new OnePathFn()))
                .setCoder(found.getCoder());
    }

    private static final class MatchOnceFn extends DoFn<String, Metadata> {
        private static final long serialVersionUID = 1;

        private final EmptyMatchTreatment emptyMatch;

        MatchOnceFn(EmptyMatchTreatment emptyMatch) {
            this.emptyMatch = emptyMatch;
        }

        @ProcessElement
        public void process(@Element String pattern, OutputReceiver<Metadata> out) throws IOException {
            Matches matches = new Matches(pattern, emptyMatch);
            for (Metadata file : FileSystems.match(pattern, emptyMatch).metadata()) {
                if (matches.keeps(file)) {
                    out.output(file);
                }
            }
        }
    }

    /** Keys each file that is not hidden by its identity, or else by its path. */
    private static final class KeyVisibleFn extends DoFn<Metadata, KV<String, Metadata>> {
        private static final long serialVersionUID = 1;

        private final ValueProvider<String> pattern;

        KeyVisibleFn(ValueProvider<String> pattern) {
            this.pattern = pattern;
        }

        @ProcessElement
        public void process(@Element Metadata file, OutputReceiver<KV<String, Metadata>> out) throws IOException {
            if (!Matches.isHidden(pattern.get(), file)) {
                String identity = Matches.identityOf(file);
                out.output(KV.of(identity != null ? identity : file.resourceId().toString(), file));
            }
        }
    }

    /** A second path to a file may turn up in any later poll. */
    private static final class OnePathFn extends DoFn<KV<String, Metadata>, Metadata> {
        private static final long serialVersionUID = 1;

        @StateId("chosen")
        private final StateSpec<ValueState<String>> chosenSpec = StateSpecs.value(StringUtf8Coder.of());

        @ProcessElement
        public void process(
                @Element KV<String, Metadata> file,
                @StateId("chosen") ValueState<String> chosen,
                OutputReceiver<Metadata> out)
                throws IOException {
            String path = file.getValue().resourceId().toString();
            if (file.getKey().equals(path)) {
                out.output(file.getValue());
            } else if (!Matches.isOtherPath(chosen.read(), file.getKey(), file.getValue())) {
                chosen.write(path);
                out.output(file.getValue());
            }
        }
    }
}
