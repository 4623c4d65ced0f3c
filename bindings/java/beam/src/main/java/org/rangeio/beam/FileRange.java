package org.rangeio.beam;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.beam.sdk.coders.AtomicCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.ReadableFileCoder;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.range.OffsetRange;

/** A byte range of one version of a file. */
final class FileRange {
    final ReadableFile file;
    final OffsetRange range;

    /** As {@link BeamStorage#endingOf} gave it when the file was cut. */
    final String ending;

    /** Kept apart, because Beam's coder for files drops it. */
    private final long lastModified;

    FileRange(ReadableFile file, long lastModified, OffsetRange range, String ending) {
        this.file = file;
        this.lastModified = lastModified;
        this.range = range;
        this.ending = ending;
    }

    Metadata metadata() {
        Metadata matched = file.getMetadata();
        return Metadata.builder()
                .setResourceId(matched.resourceId())
                .setSizeBytes(matched.sizeBytes())
                .setIsReadSeekEfficient(matched.isReadSeekEfficient())
                .setLastModifiedMillis(lastModified)
                .build();
    }

    static final class Coder extends AtomicCoder<FileRange> {
        private static final long serialVersionUID = 1;

        /** Version 1 has no ending. */
        private static final int VERSION = 2;

        @Override
        public void encode(FileRange value, OutputStream out) throws IOException {
            FormVersion.write(out, VERSION);
            ReadableFileCoder.of().encode(value.file, out);
            VarLongCoder.of().encode(value.lastModified, out);
            OffsetRange.Coder.of().encode(value.range, out);
            StringUtf8Coder.of().encode(value.ending, out);
        }

        @Override
        public FileRange decode(InputStream in) throws IOException {
            int version = FormVersion.read(in, VERSION, "a file's range");
            return new FileRange(
                    ReadableFileCoder.of().decode(in),
                    VarLongCoder.of().decode(in),
                    OffsetRange.Coder.of().decode(in),
                    version == 1
                            ? BeamStorage.UNKNOWN_ENDING
                            : StringUtf8Coder.of().decode(in));
        }
    }
}
