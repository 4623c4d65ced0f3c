package org.rangeio.beam;

import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.extensions.avro.io.AvroSource.DatumReaderFactory;
import org.apache.beam.sdk.io.FileIO.MatchConfiguration;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.ReadAllViaFileBasedSource.ReadFileRangesFnExceptionHandler;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.options.ValueProvider;
import org.apache.beam.sdk.options.ValueProvider.StaticValueProvider;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.Watch.Growth.TerminationCondition;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Duration;

/** Takes the place of the reading half of Beam's {@link org.apache.beam.sdk.extensions.avro.io.AvroIO}. */
public final class AvroIO {
    private AvroIO() {}

    /** Reads a class that Avro generated, or any other by reflection. */
    public static <T> Read<T> read(Class<T> type) {
        return new Read<>(PatternReading.DEFAULT, Decoding.GENERIC.withClass(type));
    }

    /** Reads generic records by this reader schema. */
    public static Read<GenericRecord> readGenericRecords(Schema schema) {
        return new Read<>(PatternReading.DEFAULT, Decoding.GENERIC.withSchema(schema));
    }

    /** Reads generic records by this reader schema. */
    public static Read<GenericRecord> readGenericRecords(String schema) {
        return new Read<>(PatternReading.DEFAULT, Decoding.GENERIC.withSchema(schema));
    }

    /** Reads each file by its own schema, and passes its records through a function. */
    public static <T> Parse<T> parseGenericRecords(SerializableFunction<GenericRecord, T> parseFn) {
        return new Parse<>(PatternReading.DEFAULT, Decoding.GENERIC.withParseFn(parseFn));
    }

    /** As {@link #read}, for a collection of files. */
    public static <T> ReadFiles<T> readFiles(Class<T> type) {
        return new ReadFiles<>(FileReading.DEFAULT, Decoding.GENERIC.withClass(type));
    }

    /** As {@link #readGenericRecords(Schema)}, for a collection of files. */
    public static ReadFiles<GenericRecord> readFilesGenericRecords(Schema schema) {
        return new ReadFiles<>(FileReading.DEFAULT, Decoding.GENERIC.withSchema(schema));
    }

    /** As {@link #readGenericRecords(String)}, for a collection of files. */
    public static ReadFiles<GenericRecord> readFilesGenericRecords(String schema) {
        return new ReadFiles<>(FileReading.DEFAULT, Decoding.GENERIC.withSchema(schema));
    }

    /** As {@link #parseGenericRecords}, for a collection of files. */
    public static <T> ParseFiles<T> parseFilesGenericRecords(SerializableFunction<GenericRecord, T> parseFn) {
        return new ParseFiles<>(FileReading.DEFAULT, Decoding.GENERIC.withParseFn(parseFn));
    }

    /** Reads the files that match a pattern. */
    public static final class Read<T> extends PTransform<PBegin, PCollection<T>> {
        private static final long serialVersionUID = 1;

        private final PatternReading reading;
        private final Decoding<T> decoding;

        private Read(PatternReading reading, Decoding<T> decoding) {
            this.reading = reading;
            this.decoding = decoding;
        }

        /** The name or glob to read. */
        public Read<T> from(String pattern) {
            return from(StaticValueProvider.of(pattern));
        }

        /** A pattern that may be known only when the pipeline runs. */
        public Read<T> from(ValueProvider<String> pattern) {
            return new Read<>(reading.from(pattern), decoding);
        }

        /** Sets all that concerns matching at once. */
        public Read<T> withMatchConfiguration(MatchConfiguration matching) {
            return new Read<>(reading.withMatching(matching), decoding);
        }

        /** Whether the pattern may match no file. By default it may not. */
        public Read<T> withEmptyMatchTreatment(EmptyMatchTreatment treatment) {
            return withMatchConfiguration(reading.matching.withEmptyMatchTreatment(treatment));
        }

        /** Matches again at each interval, and reads the new files. The output is unbounded. */
        public Read<T> watchForNewFiles(Duration interval, TerminationCondition<String, ?> until) {
            return watchForNewFiles(interval, until, false);
        }

        /** Watches, and if asked reads a file again, whole, when its modification time changes. */
        public Read<T> watchForNewFiles(
                Duration interval, TerminationCondition<String, ?> until, boolean matchUpdatedFiles) {
            return withMatchConfiguration(reading.matching.continuously(interval, until, matchUpdatedFiles));
        }

        /** Matches inside the pipeline and reads as {@link ReadFiles} does, which suits very many files. */
        public Read<T> withHintMatchesManyFiles() {
            return new Read<>(reading.withManyFiles(), decoding);
        }

        /** Replaces the default coder. */
        public Read<T> withCoder(Coder<T> coder) {
            return new Read<>(reading, decoding.withCoder(coder));
        }

        /** See {@link AvroSource#withColumns}. */
        public Read<T> withColumns(String... columns) {
            return new Read<>(reading, decoding.withColumns(columns));
        }

        /** See {@link AvroSource#withOption}. */
        public Read<T> withOption(String key, String value) {
            return new Read<>(reading, decoding.withOption(key, value));
        }

        /** Gives the output a Beam schema, for SQL and the schema transforms. */
        public Read<T> withBeamSchemas(boolean infer) {
            return new Read<>(reading, decoding.withBeamSchema(infer));
        }

        /** See {@link AvroSource#withDatumReaderFactory}. */
        public Read<T> withDatumReaderFactory(DatumReaderFactory<T> factory) {
            return new Read<>(reading, decoding.withFactory(factory));
        }

        @Override
        public PCollection<T> expand(PBegin input) {
            return reading.expand(input, decoding);
        }

        @Override
        public void populateDisplayData(DisplayData.Builder builder) {
            reading.populateDisplayData(builder);
            decoding.populateDisplayData(builder);
        }
    }

    /** Parses the records of the files that match a pattern. */
    public static final class Parse<T> extends PTransform<PBegin, PCollection<T>> {
        private static final long serialVersionUID = 1;

        private final PatternReading reading;
        private final Decoding<T> decoding;

        private Parse(PatternReading reading, Decoding<T> decoding) {
            this.reading = reading;
            this.decoding = decoding;
        }

        /** See {@link Read#from(String)}. */
        public Parse<T> from(String pattern) {
            return from(StaticValueProvider.of(pattern));
        }

        /** See {@link Read#from(ValueProvider)}. */
        public Parse<T> from(ValueProvider<String> pattern) {
            return new Parse<>(reading.from(pattern), decoding);
        }

        /** See {@link Read#withMatchConfiguration}. */
        public Parse<T> withMatchConfiguration(MatchConfiguration matching) {
            return new Parse<>(reading.withMatching(matching), decoding);
        }

        /** See {@link Read#withEmptyMatchTreatment}. */
        public Parse<T> withEmptyMatchTreatment(EmptyMatchTreatment treatment) {
            return withMatchConfiguration(reading.matching.withEmptyMatchTreatment(treatment));
        }

        /** See {@link Read#watchForNewFiles(Duration, TerminationCondition)}. */
        public Parse<T> watchForNewFiles(Duration interval, TerminationCondition<String, ?> until) {
            return watchForNewFiles(interval, until, false);
        }

        /** See {@link Read#watchForNewFiles(Duration, TerminationCondition, boolean)}. */
        public Parse<T> watchForNewFiles(
                Duration interval, TerminationCondition<String, ?> until, boolean matchUpdatedFiles) {
            return withMatchConfiguration(reading.matching.continuously(interval, until, matchUpdatedFiles));
        }

        /** See {@link Read#withHintMatchesManyFiles}. */
        public Parse<T> withHintMatchesManyFiles() {
            return new Parse<>(reading.withManyFiles(), decoding);
        }

        /** See {@link Read#withCoder}. */
        public Parse<T> withCoder(Coder<T> coder) {
            return new Parse<>(reading, decoding.withCoder(coder));
        }

        /** See {@link Read#withColumns}. */
        public Parse<T> withColumns(String... columns) {
            return new Parse<>(reading, decoding.withColumns(columns));
        }

        /** See {@link Read#withOption}. */
        public Parse<T> withOption(String key, String value) {
            return new Parse<>(reading, decoding.withOption(key, value));
        }

        @Override
        public PCollection<T> expand(PBegin input) {
            return reading.expand(input, decoding);
        }

        @Override
        public void populateDisplayData(DisplayData.Builder builder) {
            reading.populateDisplayData(builder);
            decoding.populateDisplayData(builder);
        }
    }

    /** Reads a collection of files with a splittable {@code DoFn}, so a runner can rebalance inside a file. */
    public static final class ReadFiles<T> extends PTransform<PCollection<ReadableFile>, PCollection<T>> {
        private static final long serialVersionUID = 1;

        private final FileReading reading;
        private final Decoding<T> decoding;

        private ReadFiles(FileReading reading, Decoding<T> decoding) {
            this.reading = reading;
            this.decoding = decoding;
        }

        /** The size of the ranges that files are cut into before reading. The default is 64 MiB. */
        public ReadFiles<T> withDesiredBundleSizeBytes(long bytes) {
            return new ReadFiles<>(reading.withRangeBytes(bytes), decoding);
        }

        /** Whether the ranges are shuffled among workers before reading. By default they are. */
        public ReadFiles<T> withUsesReshuffle(boolean reshuffles) {
            return new ReadFiles<>(reading.withReshuffle(reshuffles), decoding);
        }

        /**
         * Decides whether bad data or a failed parse function fails the pipeline. If the handler returns false, the
         * rest of that range is lost. It never sees a changed file, or a failure of the file system or of a later step.
         */
        public ReadFiles<T> withFileExceptionHandler(ReadFileRangesFnExceptionHandler handler) {
            return new ReadFiles<>(reading.withHandler(handler), decoding);
        }

        /** See {@link Read#withCoder}. */
        public ReadFiles<T> withCoder(Coder<T> coder) {
            return new ReadFiles<>(reading, decoding.withCoder(coder));
        }

        /** See {@link Read#withColumns}. */
        public ReadFiles<T> withColumns(String... columns) {
            return new ReadFiles<>(reading, decoding.withColumns(columns));
        }

        /** See {@link Read#withOption}. */
        public ReadFiles<T> withOption(String key, String value) {
            return new ReadFiles<>(reading, decoding.withOption(key, value));
        }

        /** See {@link Read#withBeamSchemas}. */
        public ReadFiles<T> withBeamSchemas(boolean infer) {
            return new ReadFiles<>(reading, decoding.withBeamSchema(infer));
        }

        /** See {@link Read#withDatumReaderFactory}. */
        public ReadFiles<T> withDatumReaderFactory(DatumReaderFactory<T> factory) {
            return new ReadFiles<>(reading, decoding.withFactory(factory));
        }

        @Override
        public PCollection<T> expand(PCollection<ReadableFile> input) {
            return reading.expand(input, decoding);
        }

        @Override
        public void populateDisplayData(DisplayData.Builder builder) {
            decoding.populateDisplayData(builder);
        }
    }

    /** Parses the records of a collection of files, which it reads as {@link ReadFiles} does. */
    public static final class ParseFiles<T> extends PTransform<PCollection<ReadableFile>, PCollection<T>> {
        private static final long serialVersionUID = 1;

        private final FileReading reading;
        private final Decoding<T> decoding;

        private ParseFiles(FileReading reading, Decoding<T> decoding) {
            this.reading = reading;
            this.decoding = decoding;
        }

        /** See {@link ReadFiles#withDesiredBundleSizeBytes}. */
        public ParseFiles<T> withDesiredBundleSizeBytes(long bytes) {
            return new ParseFiles<>(reading.withRangeBytes(bytes), decoding);
        }

        /** See {@link ReadFiles#withUsesReshuffle}. */
        public ParseFiles<T> withUsesReshuffle(boolean reshuffles) {
            return new ParseFiles<>(reading.withReshuffle(reshuffles), decoding);
        }

        /** See {@link ReadFiles#withFileExceptionHandler}. */
        public ParseFiles<T> withFileExceptionHandler(ReadFileRangesFnExceptionHandler handler) {
            return new ParseFiles<>(reading.withHandler(handler), decoding);
        }

        /** See {@link Read#withCoder}. */
        public ParseFiles<T> withCoder(Coder<T> coder) {
            return new ParseFiles<>(reading, decoding.withCoder(coder));
        }

        /** See {@link Read#withColumns}. */
        public ParseFiles<T> withColumns(String... columns) {
            return new ParseFiles<>(reading, decoding.withColumns(columns));
        }

        /** See {@link Read#withOption}. */
        public ParseFiles<T> withOption(String key, String value) {
            return new ParseFiles<>(reading, decoding.withOption(key, value));
        }

        @Override
        public PCollection<T> expand(PCollection<ReadableFile> input) {
            return reading.expand(input, decoding);
        }

        @Override
        public void populateDisplayData(DisplayData.Builder builder) {
            decoding.populateDisplayData(builder);
        }
    }
}
