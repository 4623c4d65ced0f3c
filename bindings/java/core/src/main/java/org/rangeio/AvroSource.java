package org.rangeio;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;

/**
 * Avro container files, or a byte range of one, with the way to read them. A source never changes, touches no file
 * until it must, and needs no closing. Any threads may use it at once.
 *
 * <p>Set options first. A bad value is an {@link IllegalArgumentException}. A range, piece, checkpoint, pinned
 * source or opened descriptor keeps the options that it was made with, and refuses others with an {@link
 * IllegalStateException}.
 *
 * @param <T> what each record becomes
 */
public final class AvroSource<T> implements Serializable {
    private static final long serialVersionUID = 1;

    private final NativeSource source;
    private final Mapping<T> mapping;

    private AvroSource(NativeSource source, Mapping<T> mapping) {
        this.source = source;
        this.mapping = mapping;
    }

    private static AvroSource<GenericRecord> generic(NativeSource source) {
        return new AvroSource<>(source, Mapping.GENERIC);
    }

    /** A file, a folder or a glob, local or as a URL. */
    public static AvroSource<GenericRecord> from(String location) {
        return from(List.of(location));
    }

    /**
     * A file or folder of any file system. One that is not the default, such as a zip archive, must stay open while the
     * source is in use, and its source cannot be serialized.
     */
    public static AvroSource<GenericRecord> from(Path path) {
        return path.getFileSystem() == FileSystems.getDefault()
                ? from(path.toString())
                : generic(NativeSource.ofPath(path));
    }

    /** Several files, folders or globs, read in the order given. */
    public static AvroSource<GenericRecord> from(List<String> locations) {
        return generic(NativeSource.ofLocations(locations));
    }

    /** Local files or objects that the caller has listed, read in the order given. */
    public static AvroSource<GenericRecord> fromFiles(List<FileInfo> files) {
        return generic(NativeSource.ofFiles(files, null));
    }

    /** Files in the caller's storage, read in the order given. */
    public static AvroSource<GenericRecord> fromFiles(List<FileInfo> files, Storage storage) {
        return generic(NativeSource.ofFiles(files, requireNonNull(storage, "storage")));
    }

    /**
     * One container file in the buffer's remaining bytes. They are not copied, so they must not change. The source has
     * no descriptor and cannot be serialized.
     */
    public static AvroSource<GenericRecord> fromBytes(ByteBuffer bytes) {
        return fromFiles(List.of(new FileInfo("(memory)", bytes.remaining())), new MemoryStorage(bytes));
    }

    /** Opens a {@link #descriptor} that any language made. */
    public static AvroSource<GenericRecord> fromDescriptor(String descriptor) throws IOException {
        return generic(NativeSource.ofDescriptor(requireNonNull(descriptor, "descriptor"), null));
    }

    /** Opens a {@link #descriptor} whose files are in the caller's storage. */
    public static AvroSource<GenericRecord> fromDescriptor(String descriptor, Storage storage) throws IOException {
        requireNonNull(descriptor, "descriptor");
        return generic(NativeSource.ofDescriptor(descriptor, requireNonNull(storage, "storage")));
    }

    /** Reads generic records by this reader schema, in place of each file's own. */
    public AvroSource<GenericRecord> withSchema(String json) {
        return generic(source.withOption("schema", json));
    }

    /** Reads generic records by this reader schema, in place of each file's own. */
    public AvroSource<GenericRecord> withSchema(Schema schema) {
        return withSchema(schema.toString());
    }

    /**
     * Reads a class that Avro generated, or any other by reflection. A source whose options are fixed accepts only the
     * class whose schema it was made with.
     */
    public <R> AvroSource<R> withSchema(Class<R> type) {
        String schema = Mapping.schemaOf(type).toString();
        return source.hasFixedOptions()
                ? new AvroSource<>(source, Mapping.ofClass(type, false))
                : new AvroSource<>(source.withOption("schema", schema), Mapping.ofClass(type, true));
    }

    /** Passes each record through a function. Any source accepts one. */
    public <R> AvroSource<R> withParseFn(ParseFn<? super T, ? extends R> parseFn) {
        return new AvroSource<>(source, mapping.then(requireNonNull(parseFn, "parseFn")));
    }

    /** Builds records with the caller's datum readers. Any source accepts them. */
    public <R> AvroSource<R> withDatumReaderFactory(DatumReaderFactory<R> factory) {
        return new AvroSource<>(source, Mapping.ofFactory(requireNonNull(factory, "factory")));
    }

    /** Gives each record as one line of JSON. Any source accepts this. */
    public AvroSource<String> asJson(JsonStyle style) {
        return new AvroSource<>(source, Mapping.ofJson(requireNonNull(style, "style")));
    }

    /**
     * Reads only these fields, in this order; none gives records with no fields. A dot leads into a nested record. A
     * backslash escapes a dot or comma in a name.
     */
    public AvroSource<T> withColumns(String... columns) {
        return withOption("columns", String.join(",", List.of(columns)));
    }

    /** Reads by the union of all files' schemas. */
    public AvroSource<T> withMergeSchemas(boolean merge) {
        return withOption("merge_schemas", String.valueOf(merge));
    }

    /** Adds a field for each {@code key=value} folder in the files' paths. */
    public AvroSource<T> withPartitionColumns(boolean add) {
        return withOption("partition_columns", String.valueOf(add));
    }

    /** Adds {@code _file}, {@code _block_offset} and {@code _record_index} to Arrow and JSON. */
    public AvroSource<T> withPositionColumns(boolean add) {
        return withOption("position_columns", String.valueOf(add));
    }

    /** Gives base types in Arrow and JSON, in place of dates, decimals and the like. */
    public AvroSource<T> withIgnoreLogicalTypes(boolean ignore) {
        return withOption("logical_types", ignore ? "ignore" : "convert");
    }

    /** The smallest piece that a static split makes. The default is 128,000 bytes. */
    public AvroSource<T> withMinBundleSize(long bytes) {
        return withOption("min_bundle_size", String.valueOf(bytes));
    }

    /** Whether a location may match no file. */
    public AvroSource<T> withEmptyMatchTreatment(EmptyMatchTreatment treatment) {
        return withOption("empty_match", treatment.name().toLowerCase(Locale.ROOT));
    }

    /** The threads that decode in an {@link ArrowScan}; 1 starts none. The default is the available cores. */
    public AvroSource<T> withThreads(int threads) {
        return withOption("threads", String.valueOf(threads));
    }

    /** The most rows in a batch. */
    public AvroSource<T> withBatchRows(int rows) {
        return withOption("batch_rows", String.valueOf(rows));
    }

    /** The most bytes in a batch of more than one row. */
    public AvroSource<T> withBatchBytes(long bytes) {
        return withOption("batch_bytes", String.valueOf(bytes));
    }

    /** Skips damaged blocks, and reports each loss: see {@link ReadControl#damage} and {@link #stream(Consumer)}. */
    public AvroSource<T> withSkipDamage(boolean skip) {
        return withOption("on_damage", skip ? "skip" : "fail");
    }

    /** Mends a string that is not UTF-8 with U+FFFD. Otherwise such a string is damage. */
    public AvroSource<T> withReplaceInvalidUtf8(boolean replace) {
        return withOption("invalid_utf8", replace ? "replace" : "fail");
    }

    /** Sets any option by its key, such as a limit that an error names: {@code ("max_block_bytes", "2GiB")}. */
    public AvroSource<T> withOption(String key, String value) {
        return new AvroSource<>(source.withOption(key, value), mapping);
    }

    /**
     * The same source with these object store options. Any source accepts them, and its other options are then fixed.
     * This gives credentials to one that was deserialized or opened from a descriptor, since neither holds any.
     */
    public AvroSource<T> withStoreOptions(Map<String, String> options) throws IOException {
        return new AvroSource<>(source.withStoreOptions(options), mapping);
    }

    /** Fails if the reader schema is invalid or the files cannot be found. It opens none of them. */
    public void validate() throws IOException {
        handle().call(Native::sourceValidate);
    }

    /** The files, in reading order. They are matched once, on first use. */
    public List<FileInfo> files() throws IOException {
        return source.files();
    }

    /** The byte range, or empty for whole files. */
    public Optional<Range> range() throws IOException {
        long[] out = new long[2];
        boolean hasRange = handle().call(address -> Native.sourceRange(address, out));
        return hasRange ? Optional.of(new Range(out[0], out[1])) : Optional.empty();
    }

    /** The stored bytes that the source covers. */
    public long estimatedSize() throws IOException {
        return handle().call(Native::sourceEstimatedSize);
    }

    /** The schema that records are read by. Without a reader schema, it is the first file's or the merged one. */
    public Schema avroSchema() throws IOException {
        return Schemas.parse(Text.take(handle().call(Native::sourceAvroSchema)));
    }

    /** The header of the source's one file. */
    public Header header() throws IOException {
        return handle().call(Header::new);
    }

    /** Lists the blocks that the source owns in its one file, without reading their payloads. */
    public void forEachBlock(Consumer<? super BlockInfo> action) throws IOException {
        Handle blocks = handle().start(Native::blocksNew, address -> {}, Native::blocksFree);
        try {
            long[] out = new long[3];
            while (blocks.read(address -> Native.blocksNext(address, out))) {
                action.accept(new BlockInfo(out[0], out[1], out[2]));
            }
        } finally {
            blocks.close();
        }
    }

    /**
     * The source's one file, limited to the blocks that start from {@code start} up to, but not including, {@code end}.
     * An end of {@link Long#MAX_VALUE} is the end of the file.
     */
    public AvroSource<T> withRange(long start, long end) throws IOException {
        requireNotNegative(Math.min(start, end), "a bound of the range");
        return derived(handle().call(address -> Native.sourceWithRange(address, start, end)));
    }

    /** The same source with one schema for all its pieces: the first file's, or the merged one. */
    public AvroSource<T> pinSchema() throws IOException {
        return derived(handle().call(Native::sourcePinSchema));
    }

    /** Cuts the source into pieces of about {@code desiredBytes}, each inside one file. */
    public List<AvroSource<T>> split(long desiredBytes) throws IOException {
        requireNotNegative(desiredBytes, "the size of a piece");
        return source.split(desiredBytes).stream()
                .map(piece -> new AvroSource<>(piece, mapping))
                .collect(Collectors.toList());
    }

    /**
     * The source as text that any process, language or later release opens. It holds the files, range and options, but
     * no storage, class or function.
     */
    public String descriptor() throws IOException {
        return source.descriptor();
    }

    /** A reader of the source. This matches the files, and opens none. */
    public AvroReader<T> createReader() throws IOException {
        return new AvroReader<>(new ReadControl<>(this), mapping);
    }

    /**
     * The records in order. A parallel stream reads pieces at once. A failure is an {@link UncheckedIOException}, and
     * so is damage, even with {@link #withSkipDamage}. Its files are closed when its terminal operation ends, even
     * early. Close a stream whose iterator or spliterator may not be read to its end.
     */
    public Stream<T> stream() {
        return SourceSpliterator.stream(this, null);
    }

    /** As {@link #stream()}, but what {@link #withSkipDamage} skips goes to {@code onDamage}, one call at a time. */
    public Stream<T> stream(Consumer<? super Damage> onDamage) {
        return SourceSpliterator.stream(this, requireNonNull(onDamage, "onDamage"));
    }

    /** The files and range, for logs. */
    @Override
    public String toString() {
        return source.toString();
    }

    /** The Beam module calls this by reflection, which keeps it out of the public API. */
    static boolean leavesOut(String location, String path) throws IOException {
        return Native.locationLeavesOut(Text.encode(location), Text.encode(path));
    }

    Handle handle() throws IOException {
        return source.handle();
    }

    boolean isGeneric() {
        return mapping.isGeneric();
    }

    AvroSource<T> derived(long address) throws IOException {
        return new AvroSource<>(source.derived(address), mapping);
    }

    /** C would read a negative number as a huge one. */
    static void requireNotNegative(long number, String what) throws IOException {
        if (number < 0) {
            throw new RangeioException.InvalidArgument(what + " is negative: " + number);
        }
    }
}
