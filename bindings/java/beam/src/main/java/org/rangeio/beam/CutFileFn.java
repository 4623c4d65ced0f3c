package org.rangeio.beam;

import java.io.IOException;
import java.util.List;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.FileSystem.LineageLevel;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.DoFn;

/** Cuts a file into ranges, which all name the same version of it. */
final class CutFileFn extends DoFn<ReadableFile, FileRange> {
    private static final long serialVersionUID = 1;

    /** Lineage is a metric, which must stay small. Later files count by their bucket. */
    private static final int MOST_FILES_IN_LINEAGE = 100;

    private final long rangeBytes;
    private transient long filesSeen;

    CutFileFn(long rangeBytes) {
        this.rangeBytes = rangeBytes;
    }

    @ProcessElement
    public void process(@Element ReadableFile file, OutputReceiver<FileRange> out) throws IOException {
        Metadata matched = file.getMetadata();
        if (matched.sizeBytes() == 0) {
            return; // A static split of a source passes over such a file too.
        }
        FileSystems.reportSourceLineage(
                matched.resourceId(), ++filesSeen > MOST_FILES_IN_LINEAGE ? LineageLevel.TOP_LEVEL : LineageLevel.FILE);
        long lastModified = matched.lastModifiedMillis() != BeamStorage.UNKNOWN_TIME
                ? matched.lastModifiedMillis()
                : BeamStorage.lastModified(matched.resourceId());
        String ending = BeamStorage.endingOf(matched);
        OffsetRange whole = new OffsetRange(0, matched.sizeBytes());
        boolean isCut = matched.isReadSeekEfficient() && rangeBytes < matched.sizeBytes();
        for (OffsetRange range : isCut ? whole.split(rangeBytes, 0) : List.of(whole)) {
            out.output(new FileRange(file, lastModified, range, ending));
        }
    }
}
