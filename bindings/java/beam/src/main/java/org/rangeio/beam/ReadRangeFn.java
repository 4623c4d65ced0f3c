package org.rangeio.beam;

import java.io.IOException;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.io.ReadAllViaFileBasedSource.ReadFileRangesFnExceptionHandler;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.splittabledofn.OffsetRangeTracker;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.SplitResult;
import org.rangeio.RangeioException;

/** Reads a range, which the runner may split or checkpoint between any two blocks. */
@DoFn.BoundedPerElement
final class ReadRangeFn<T> extends DoFn<FileRange, T> {
    private static final long serialVersionUID = 1;

    private final Decoding<T> decoding;
    private final ReadFileRangesFnExceptionHandler handler;

    ReadRangeFn(Decoding<T> decoding, ReadFileRangesFnExceptionHandler handler) {
        this.decoding = decoding;
        this.handler = handler;
    }

    @GetInitialRestriction
    public OffsetRange initialRestriction(@Element FileRange element) {
        return element.range;
    }

    @GetRestrictionCoder
    public Coder<OffsetRange> restrictionCoder() {
        return OffsetRange.Coder.of();
    }

    @NewTracker
    public OffsetRangeTracker newTracker(@Element FileRange element, @Restriction OffsetRange range) {
        return element.file.getMetadata().isReadSeekEfficient() ? new OffsetRangeTracker(range) : new Whole(range);
    }

    @ProcessElement
    public void process(
            @Element FileRange element, RestrictionTracker<OffsetRange, Long> tracker, OutputReceiver<T> out)
            throws IOException {
        OffsetRange range = tracker.currentRestriction();
        org.rangeio.AvroSource<T> file =
                decoding.applyTo(BeamStorage.sourceOf(element.metadata(), element.ending, null));
        try (PieceReader<T> reader = new PieceReader<>(file, range.getFrom(), range.getTo())) {
            Cursor cursor = new Cursor(element, file, reader, tracker);
            // Later steps fail inside output, where the handler must not see it.
            while (cursor.advance()) {
                out.output(cursor.record);
            }
        }
    }

    private final class Cursor {
        private final FileRange element;
        private final org.rangeio.AvroSource<T> file;
        private final PieceReader<T> reader;
        private final RestrictionTracker<OffsetRange, Long> tracker;
        private long claimed = -1;

        /** A tracker that has refused a claim splits no more, and must not be asked again. */
        private boolean isEndFinal;

        T record;

        Cursor(
                FileRange element,
                org.rangeio.AvroSource<T> file,
                PieceReader<T> reader,
                RestrictionTracker<OffsetRange, Long> tracker) {
            this.element = element;
            this.file = file;
            this.reader = reader;
            this.tracker = tracker;
        }

        boolean advance() throws IOException {
            try {
                if (owns(reader.nextOffset())) {
                    record = reader.next();
                    return true;
                }
                reader.finishAt(tracker.currentRestriction().getTo());
            } catch (RangeioException.Io | RangeioException.NotFound | RangeioException.Changed e) {
                // The data may be sound, so the handler must not drop it.
                throw e;
            } catch (IOException | RuntimeException e) {
                requireUnchanged(e);
                owns(element.range.getTo());
                if (handler.apply(element.file, tracker.currentRestriction(), e)) {
                    throw e;
                }
            }
            return false;
        }

        /** A file that is overwritten during the read looks damaged. Opening it again tells the two apart. */
        private void requireUnchanged(Exception failure) throws IOException {
            try {
                file.header();
            } catch (RangeioException.Io | RangeioException.NotFound | RangeioException.Changed e) {
                e.addSuppressed(failure);
                throw e;
            } catch (RangeioException badHeader) {
                // The file is the planned one, and the failure is its own.
            }
        }

        private boolean owns(long offset) {
            if (!isEndFinal && offset != claimed) {
                isEndFinal = !tracker.tryClaim(offset);
                claimed = offset;
            }
            return !isEndFinal;
        }
    }

    /** For a file in which the rest of a range could be reached only by reading all before it. */
    private static final class Whole extends OffsetRangeTracker {
        Whole(OffsetRange range) {
            super(range);
        }

        @Override
        public SplitResult<OffsetRange> trySplit(double fractionOfRemainder) {
            return null;
        }
    }
}
