package org.rangeio;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The native half of a source: how to make its handle, and the handle once it is needed. */
final class NativeSource implements Serializable {
    private static final long serialVersionUID = 1;

    /** One of these two says where the files are, unless the source came from another or from a descriptor. */
    private final String[] locations;

    private final FileInfo[] files;
    private final Storage storage;
    private final TreeMap<String, String> options;

    /** It also carries the matched files and the working directory through serialization. */
    private String descriptor;

    private transient Handle handle;

    private NativeSource(String[] locations, FileInfo[] files, Storage storage, Map<String, String> options) {
        this.locations = locations;
        this.files = files;
        this.storage = storage;
        this.options = new TreeMap<>(options);
    }

    static NativeSource ofLocations(List<String> locations) {
        return new NativeSource(List.copyOf(locations).toArray(new String[0]), null, null, Map.of());
    }

    static NativeSource ofFiles(List<FileInfo> files, Storage storage) {
        return new NativeSource(null, List.copyOf(files).toArray(new FileInfo[0]), storage, Map.of());
    }

    /** Its storage lists the files when they are first needed. */
    static NativeSource ofPath(Path path) {
        return new NativeSource(null, new FileInfo[0], new PathStorage(path), Map.of());
    }

    static NativeSource ofDescriptor(String descriptor, Storage storage) throws IOException {
        NativeSource source = new NativeSource(null, null, storage, Map.of());
        source.descriptor = descriptor;
        source.handle();
        return source;
    }

    /** Owns a source that the library made from this one. */
    NativeSource derived(long address) throws IOException {
        NativeSource source = new NativeSource(null, null, storage, Map.of());
        source.handle = handle().adopt(address);
        return source;
    }

    /** The C API cannot change the options of a source that exists. */
    boolean hasFixedOptions() {
        return locations == null && files == null;
    }

    NativeSource withOption(String key, String value) {
        if (hasFixedOptions()) {
            throw new IllegalStateException("cannot set " + key + ": a piece, checkpoint, pinned source or descriptor"
                    + " keeps the options that it was made with, so set them first");
        }
        try {
            withNative(Map.of(key, value), checked -> checked);
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        NativeSource source = new NativeSource(locations, files, storage, options);
        source.options.put(key, value);
        return source;
    }

    NativeSource withStoreOptions(Map<String, String> given) throws IOException {
        return derived(
                handle().call(source -> withNative(given, options -> Native.sourceWithStoreOptions(source, options))));
    }

    synchronized Handle handle() throws IOException {
        if (handle == null) {
            StorageBridge bridge = storage == null ? null : new StorageBridge(storage);
            long address = descriptor != null
                    ? Native.sourceFromDescriptor(Text.encode(descriptor), bridge)
                    : withNative(options, given -> create(bridge, given));
            handle = Handle.ofSource(address, bridge);
        }
        return handle;
    }

    private long create(StorageBridge bridge, long given) throws IOException {
        if (locations != null) {
            return Native.sourceFromLocations(Text.pack(List.of(locations)), locations.length, given);
        }
        List<FileInfo> listed = storage instanceof PathStorage
                ? ((PathStorage) storage).list("allow".equals(options.get("empty_match")))
                : List.of(files);
        List<String> texts = new ArrayList<>();
        for (FileInfo file : listed) {
            texts.add(file.path());
            texts.add(file.version().orElse(""));
        }
        long[] sizes = listed.stream().mapToLong(FileInfo::size).toArray();
        return Native.sourceFromFiles(Text.pack(texts), sizes, bridge, given);
    }

    private static long withNative(Map<String, String> options, Handle.Call<Long> use) throws IOException {
        long address = Native.optionsNew();
        try {
            for (Map.Entry<String, String> option : options.entrySet()) {
                Native.optionsSet(
                        address, Text.encode(option.getKey()), Text.encodeOption(option.getKey(), option.getValue()));
            }
            return use.on(address);
        } finally {
            Native.optionsFree(address);
        }
    }

    String descriptor() throws IOException {
        if (storage instanceof MemoryStorage) {
            throw new RangeioException.InvalidArgument("a source in memory has no descriptor, and is not serializable");
        }
        return Text.take(handle().call(Native::sourceDescriptor));
    }

    List<FileInfo> files() throws IOException {
        return handle().call(source -> {
            List<FileInfo> matched = new ArrayList<>();
            long[] out = new long[3];
            while (Native.sourceFile(source, matched.size(), out)) {
                matched.add(new FileInfo(Text.at(out[0]), out[1] < 0 ? Long.MAX_VALUE : out[1], Text.at(out[2])));
            }
            return matched;
        });
    }

    List<NativeSource> split(long desiredBytes) throws IOException {
        long pieces = handle().call(source -> Native.sourceSplit(source, desiredBytes));
        try {
            List<NativeSource> all = new ArrayList<>();
            for (long piece; (piece = Native.piecesGet(pieces, all.size())) != 0; ) {
                all.add(derived(piece));
            }
            return all;
        } finally {
            Native.piecesFree(pieces);
        }
    }

    @Override
    public String toString() {
        try {
            return Text.take(handle().call(Native::sourceDescribe));
        } catch (IOException e) {
            return "invalid: " + e.getMessage();
        }
    }

    private synchronized void writeObject(ObjectOutputStream out) throws IOException {
        if (storage instanceof PathStorage) {
            throw new RangeioException.InvalidArgument("a source of a path outside the default file system is not"
                    + " serializable; list its files for fromFiles, with a Storage that is");
        }
        // The descriptor leaves secrets out, so the copy must have nothing else to go by.
        boolean hasSecret = handle().call(Native::sourceHasSecrets);
        ObjectOutputStream.PutField fields = out.putFields();
        fields.put("descriptor", descriptor());
        fields.put("storage", storage);
        fields.put("locations", hasSecret ? null : locations);
        fields.put("files", hasSecret ? null : files);
        fields.put("options", hasSecret ? new TreeMap<>() : options);
        out.writeFields();
    }
}
