package org.rangeio.beam;

import static org.rangeio.beam.Decoding.given;

import java.io.Serializable;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.ReadAllViaFileBasedSource.ReadFileRangesFnExceptionHandler;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.values.PCollection;

/** How a collection of files is shared out and read. */
final class FileReading implements Serializable {
    private static final long serialVersionUID = 1;

    static final FileReading DEFAULT = new FileReading(64 << 20, true, new ReadFileRangesFnExceptionHandler());

    private final long rangeBytes;
    private final boolean reshuffles;
    private final ReadFileRangesFnExceptionHandler handler;

    private FileReading(long rangeBytes, boolean reshuffles, ReadFileRangesFnExceptionHandler handler) {
        this.rangeBytes = rangeBytes;
        this.reshuffles = reshuffles;
        this.handler = handler;
    }

    FileReading withRangeBytes(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("the desired bundle size must be positive, not " + bytes);
        }
        return new FileReading(bytes, reshuffles, handler);
    }

    FileReading withReshuffle(boolean reshuffles) {
        return new FileReading(rangeBytes, reshuffles, handler);
    }

    FileReading withHandler(ReadFileRangesFnExceptionHandler handler) {
        return new FileReading(rangeBytes, reshuffles, given(handler, "handler"));
    }

    <T> PCollection<T> expand(PCollection<ReadableFile> files, Decoding<T> decoding) {
        decoding.validate();
        PCollection<FileRange> ranges =
                files.apply("Cut", ParDo.of(new CutFileFn(rangeBytes))).setCoder(new FileRange.Coder());
        if (reshuffles) {
            ranges = ranges.apply("Spread", Reshuffle.viaRandomKey());
        }
        Decoding<T> coded = decoding.withCoderFrom(files.getPipeline().getCoderRegistry());
        return coded.setCoderOf(ranges.apply("Read", ParDo.of(new ReadRangeFn<>(coded, handler))));
    }
}
