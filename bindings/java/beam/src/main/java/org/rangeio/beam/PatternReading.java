package org.rangeio.beam;

import static org.rangeio.beam.Decoding.given;

import java.io.Serializable;
import org.apache.beam.sdk.io.Compression;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.FileIO.MatchConfiguration;
import org.apache.beam.sdk.io.FileIO.ReadMatches.DirectoryTreatment;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.options.ValueProvider;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;

/** How a pattern is matched and read: by one source, or file by file inside the pipeline. */
final class PatternReading implements Serializable {
    private static final long serialVersionUID = 1;

    static final PatternReading DEFAULT =
            new PatternReading(null, MatchConfiguration.create(EmptyMatchTreatment.DISALLOW), false);

    final MatchConfiguration matching;
    private final ValueProvider<String> pattern;
    private final boolean hasManyFiles;

    private PatternReading(ValueProvider<String> pattern, MatchConfiguration matching, boolean hasManyFiles) {
        this.pattern = pattern;
        this.matching = matching;
        this.hasManyFiles = hasManyFiles;
    }

    PatternReading from(ValueProvider<String> pattern) {
        return new PatternReading(pattern, matching, hasManyFiles);
    }

    PatternReading withMatching(MatchConfiguration matching) {
        return new PatternReading(pattern, given(matching, "the match configuration"), hasManyFiles);
    }

    PatternReading withManyFiles() {
        return new PatternReading(pattern, matching, true);
    }

    <T> PCollection<T> expand(PBegin begin, Decoding<T> decoding) {
        if (pattern == null) {
            throw new IllegalStateException("there is no file pattern; give one with from");
        }
        if (hasManyFiles || matching.getWatchInterval() != null) {
            return FileReading.DEFAULT.expand(matchInPipeline(begin), decoding);
        }
        Decoding<T> coded = decoding.withCoderFrom(begin.getPipeline().getCoderRegistry());
        AvroSource<T> source = AvroSource.from(pattern)
                .withEmptyMatchTreatment(matching.getEmptyMatchTreatment())
                .with(coded);
        return coded.setCoderOf(begin.apply("Read", Read.from(source)));
    }

    /** Beam would take a name such as {@code part.deflate} for a file that cannot be cut. */
    private PCollection<FileIO.ReadableFile> matchInPipeline(PBegin begin) {
        return MatchFiles.of(begin, pattern, matching)
                .apply(
                        "Files",
                        FileIO.readMatches()
                                .withCompression(Compression.UNCOMPRESSED)
                                .withDirectoryTreatment(DirectoryTreatment.PROHIBIT));
    }

    void populateDisplayData(DisplayData.Builder builder) {
        builder.addIfNotNull(DisplayData.item("filePattern", pattern).withLabel("Input File Pattern"))
                .include("matchConfiguration", matching);
    }
}
