package org.rangeio.beam;

import static org.rangeio.beam.Decoding.given;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ReadableByteChannel;
import java.util.OptionalDouble;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.io.BlockBasedSource;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.ValueProvider;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.rangeio.BlockInfo;
import org.rangeio.Progress;

/**
 * Takes the place of Beam's {@link org.apache.beam.sdk.extensions.avro.io.AvroSource}. However a runner cuts a file,
 * the pieces together give exactly its records, or one of them fails.
 *
 * @param <T> what each record becomes
 */
public final class AvroSource<T> extends BlockBasedSource<T> {
    private static final long serialVersionUID = 1;
    private static final long DEFAULT_MIN_BUNDLE_SIZE = 128_000;

    /** Makes datum readers. The data has been resolved, so both schemas are the reader's. Beam's own serve too. */
    @FunctionalInterface
    public interface DatumReaderFactory<T>
            extends org.apache.beam.sdk.extensions.avro.io.AvroSource.DatumReaderFactory<T> {}

    private final Decoding<T> decoding;

    /** Beam's base class wants a source for every match, so one that is not to be read gets an empty one. */
    private boolean isLeftOut;

    /** That of a single file, which all its ranges share. Null until the file is first cut or read. */
    private String ending;

    private transient Matches matches;

    private AvroSource(
            ValueProvider<String> pattern, EmptyMatchTreatment emptyMatch, long minBundleSize, Decoding<T> decoding) {
        super(pattern, emptyMatch, minBundleSize);
        this.decoding = decoding;
    }

    private AvroSource(Metadata file, long minBundleSize, long start, long end, Decoding<T> decoding) {
        super(file, minBundleSize, start, end);
        this.decoding = decoding;
    }

    /**
     * The files that match a name or glob, each read by its own schema. Wildcards leave out hidden names, such as
     * {@code _temporary}, and a local file that two paths lead to is read once.
     */
    public static AvroSource<GenericRecord> from(String pattern) {
        return from(ValueProvider.StaticValueProvider.of(pattern));
    }

    /** As {@link #from(String)}, for a pattern that may be known only when the pipeline runs. */
    public static AvroSource<GenericRecord> from(ValueProvider<String> pattern) {
        return new AvroSource<>(pattern, EmptyMatchTreatment.DISALLOW, DEFAULT_MIN_BUNDLE_SIZE, Decoding.GENERIC);
    }

    /** One matched file. It is refused if its size or modification time has changed since. */
    public static AvroSource<GenericRecord> from(Metadata file) {
        return new AvroSource<>(file, DEFAULT_MIN_BUNDLE_SIZE, 0, file.sizeBytes(), Decoding.GENERIC);
    }

    private <R> AvroSource<R> copy(EmptyMatchTreatment emptyMatch, long minBundleSize, Decoding<R> decoding) {
        AvroSource<R> copy = getMode() == Mode.FILEPATTERN
                ? new AvroSource<>(getFileOrPatternSpecProvider(), emptyMatch, minBundleSize, decoding)
                : new AvroSource<>(getSingleFileMetadata(), minBundleSize, getStartOffset(), getEndOffset(), decoding);
        copy.isLeftOut = isLeftOut;
        copy.ending = ending;
        return copy;
    }

    <R> AvroSource<R> with(Decoding<R> decoding) {
        return copy(getEmptyMatchTreatment(), getMinBundleSize(), decoding);
    }

    /** Whether the pattern may match no file. A source of one matched file stays as it is. */
    public AvroSource<T> withEmptyMatchTreatment(EmptyMatchTreatment treatment) {
        return copy(treatment, getMinBundleSize(), decoding);
    }

    /** The smallest piece that a static split makes. The default is 128,000 bytes. */
    public AvroSource<T> withMinBundleSize(long bytes) {
        return copy(getEmptyMatchTreatment(), bytes, decoding);
    }

    /** Reads generic records by this reader schema. */
    public AvroSource<GenericRecord> withSchema(String json) {
        return with(decoding.withSchema(json));
    }

    /** Reads generic records by this reader schema. */
    public AvroSource<GenericRecord> withSchema(Schema schema) {
        return with(decoding.withSchema(schema));
    }

    /** Reads a class that Avro generated, or any other by reflection. */
    public <X> AvroSource<X> withSchema(Class<X> type) {
        return with(decoding.withClass(type));
    }

    /** Reads each file by its own schema, and passes its records through a function. */
    public <X> AvroSource<X> withParseFn(SerializableFunction<GenericRecord, X> parseFn, Coder<X> coder) {
        return with(decoding.withParseFn(parseFn)).withCoder(coder);
    }

    /** Builds records with the caller's datum readers: see {@link DatumReaderFactory}. */
    public AvroSource<T> withDatumReaderFactory(
            org.apache.beam.sdk.extensions.avro.io.AvroSource.DatumReaderFactory<?> factory) {
        return with(decoding.withFactory(given(factory, "factory")));
    }

    /** Replaces the default coder. */
    public AvroSource<T> withCoder(Coder<T> coder) {
        return with(decoding.withCoder(given(coder, "coder")));
    }

    /** Reads only these fields of generic records, in this order. A dot leads into a nested record. */
    public AvroSource<T> withColumns(String... columns) {
        return with(decoding.withColumns(columns));
    }

    /** Sets a limit that an error names, such as {@code ("max_block_bytes", "2GiB")}, or {@code invalid_utf8}. */
    public AvroSource<T> withOption(String key, String value) {
        return with(decoding.withOption(key, value));
    }

    @Override
    public void validate() {
        super.validate();
        decoding.validate();
    }

    /**
     * Matches one file, and gives a range of it.
     *
     * @deprecated as in Beam: match the file first, and use {@link #createForSubrangeOfFile(Metadata, long, long)}
     */
    @Deprecated
    public BlockBasedSource<T> createForSubrangeOfFile(String name, long start, long end) throws IOException {
        return new AvroSource<>(FileSystems.matchSingleFileSpec(name), getMinBundleSize(), start, end, decoding);
    }

    /** A source of a pattern takes a whole file for one of its matches, and gives no records if it leaves that out. */
    @Override
    public BlockBasedSource<T> createForSubrangeOfFile(Metadata file, long start, long end) {
        // Beam's ways to expand a pattern are final, and all come here.
        boolean isMatch = getMode() == Mode.FILEPATTERN && start == 0 && end == file.sizeBytes();
        if (!isMatch || keeps(file)) {
            AvroSource<T> range = new AvroSource<>(file, getMinBundleSize(), start, end, decoding);
            range.ending = getMode() != Mode.FILEPATTERN && file.equals(getSingleFileMetadata()) ? ending() : null;
            return range;
        }
        // Beam cuts an empty file that can seek into no piece at all.
        Metadata empty = Metadata.builder()
                .setResourceId(file.resourceId())
                .setSizeBytes(0)
                .setIsReadSeekEfficient(true)
                .build();
        AvroSource<T> nothing = new AvroSource<>(empty, getMinBundleSize(), 0, 0, decoding);
        nothing.isLeftOut = true;
        return nothing;
    }

    private synchronized String ending() {
        if (ending == null) {
            ending = BeamStorage.endingOf(getSingleFileMetadata());
        }
        return ending;
    }

    private synchronized boolean keeps(Metadata file) {
        if (matches == null) {
            matches = new Matches(getFileOrPatternSpec(), getEmptyMatchTreatment());
        }
        try {
            return matches.keeps(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    @Override
    protected BlockBasedReader<T> createSingleFileReader(PipelineOptions options) {
        return new AvroReader<>(this);
    }

    /** Without a schema, a class or a coder, this encodes every record together with its schema. */
    @Override
    public Coder<T> getOutputCoder() {
        return decoding.coder();
    }

    @Override
    public void populateDisplayData(DisplayData.Builder builder) {
        super.populateDisplayData(builder);
        decoding.populateDisplayData(builder);
    }

    /**
     * Reads one file's range. Beam's base class owns the tracker, and its {@code splitAtFraction} holds this reader's
     * lock, which no I/O here does.
     */
    public static final class AvroReader<T> extends BlockBasedReader<T> {
        private volatile PieceReader<T> reader;
        private volatile AvroBlock block;

        // The lock guards these three. A runner may ask for progress after the reader is closed.
        private long blocksBegun;
        private boolean isEndFinal;
        private Progress lastProgress;

        /** A reader of a source of one file. It does no I/O until it is started. */
        public AvroReader(AvroSource<T> source) {
            super(source);
        }

        @Override
        public synchronized AvroSource<T> getCurrentSource() {
            return (AvroSource<T>) super.getCurrentSource();
        }

        @Override
        protected void startReading(ReadableByteChannel channel) throws IOException {
            AvroSource<T> source = getCurrentSource();
            if (source.isLeftOut) {
                return;
            }
            reader = new PieceReader<>(
                    source.decoding.applyTo(
                            BeamStorage.sourceOf(source.getSingleFileMetadata(), source.ending(), channel)),
                    source.getStartOffset(),
                    source.getEndOffset());
        }

        @Override
        public boolean readNextBlock() throws IOException {
            if (reader == null) {
                return false;
            }
            long offset = reader.nextOffset();
            if (tryBegin(offset)) {
                block = new AvroBlock(offset);
                return true;
            }
            block = null;
            reader.finishAt(getCurrentSource().getEndOffset());
            // Beam's reader of a pattern never closes the readers that gave it records.
            release();
            return false;
        }

        private synchronized boolean tryBegin(long offset) {
            isEndFinal = offset >= getCurrentSource().getEndOffset();
            blocksBegun += isEndFinal ? 0 : 1;
            return !isEndFinal;
        }

        /**
         * Refuses from the moment a block is begun until the tracker has claimed it. A split then could make the
         * tracker end the read by itself, and the seam would go unchecked.
         */
        @Override
        public synchronized boolean allowsDynamicSplitting() {
            boolean isClaiming = blocksBegun > getSplitPointsConsumed() + (isStarted() ? 1 : 0);
            return !isEndFinal && !isClaiming && super.allowsDynamicSplitting();
        }

        @Override
        public synchronized Double getFractionConsumed() {
            if (isDone() || !isStarted()) {
                return isDone() ? 1.0 : 0.0;
            }
            OptionalDouble fraction = progress().fractionConsumed();
            return fraction.isPresent() ? fraction.getAsDouble() : null;
        }

        @Override
        public synchronized long getSplitPointsRemaining() {
            if (isDone() || !isStarted()) {
                return isDone() ? 0 : SPLIT_POINTS_UNKNOWN;
            }
            return super.allowsDynamicSplitting()
                    ? progress().splitPointsRemaining().orElse(SPLIT_POINTS_UNKNOWN)
                    : 1;
        }

        private Progress progress() {
            try {
                return lastProgress != null
                        ? lastProgress
                        : reader.progressTo(getCurrentSource().getEndOffset());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public Block<T> getCurrentBlock() {
            return block;
        }

        @Override
        public long getCurrentBlockOffset() {
            AvroBlock current = block;
            return current == null ? 0 : current.offset;
        }

        /** This opens the file once more for each block. Progress and splitting do without it. */
        @Override
        public long getCurrentBlockSize() {
            AvroBlock current = block;
            return current == null ? 0 : current.info().bytes();
        }

        @Override
        public void close() throws IOException {
            try {
                release();
            } finally {
                super.close();
            }
        }

        private void release() {
            if (reader == null) {
                return;
            }
            synchronized (this) {
                isEndFinal = true;
                lastProgress = progress();
            }
            reader.close();
        }

        private final class AvroBlock extends Block<T> {
            final long offset;
            private T record;
            private long recordsRead;
            private volatile BlockInfo info;

            AvroBlock(long offset) {
                this.offset = offset;
            }

            @Override
            public boolean readNextRecord() throws IOException {
                if (reader.nextOffset() != offset) {
                    return false;
                }
                record = reader.next();
                recordsRead++;
                return true;
            }

            @Override
            public T getCurrentRecord() {
                return record;
            }

            @Override
            public double getFractionOfBlockConsumed() {
                return (double) recordsRead / info().records();
            }

            BlockInfo info() {
                try {
                    if (info == null) {
                        AvroSource<T> source = getCurrentSource();
                        BeamStorage.sourceOf(source.getSingleFileMetadata(), source.ending(), null)
                                .withRange(offset, offset + 1)
                                .forEachBlock(found -> info = found);
                    }
                    return info;
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }
}
