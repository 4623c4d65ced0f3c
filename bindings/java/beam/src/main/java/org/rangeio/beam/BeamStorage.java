package org.rangeio.beam;

import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.time.Instant;
import java.util.List;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.rangeio.FileInfo;
import org.rangeio.Storage;

/** One matched file, read through Beam's file systems. Its version is its modification time. */
final class BeamStorage implements Storage {
    private static final long serialVersionUID = 1;

    /** What Beam gives for a time that the file system or a coder left out. */
    static final long UNKNOWN_TIME = 0;

    private final Metadata file;
    private final String listedVersion;
    private transient ReadableByteChannel unused;

    private BeamStorage(Metadata file, ReadableByteChannel unused) {
        this.file = file;
        listedVersion = versionAt(file.lastModifiedMillis());
        this.unused = unused;
    }

    /** A source of the whole file. It reads from {@code opened} first, unless that is null. */
    static org.rangeio.AvroSource<GenericRecord> sourceOf(Metadata file, ReadableByteChannel opened) {
        BeamStorage storage = new BeamStorage(file, opened);
        FileInfo listed = new FileInfo(file.resourceId().toString(), file.sizeBytes(), storage.listedVersion);
        return org.rangeio.AvroSource.fromFiles(List.of(listed), storage);
    }

    /** The file's modification time as it is now. */
    static long lastModified(ResourceId id) throws IOException {
        MatchResult found = FileSystems.matchResources(List.of(id)).get(0);
        if (found.status() == MatchResult.Status.NOT_FOUND) {
            return UNKNOWN_TIME;
        }
        // A file system may take the name for a glob, and find other files or none.
        for (Metadata match : found.metadata()) {
            if (match.resourceId().toString().equals(id.toString())) {
                return match.lastModifiedMillis();
            }
        }
        return UNKNOWN_TIME;
    }

    @Override
    public synchronized SeekableByteChannel open(String name) throws IOException {
        ReadableByteChannel channel = unused != null ? unused : FileSystems.open(file.resourceId());
        unused = null;
        if (channel instanceof SeekableByteChannel) {
            return (SeekableByteChannel) channel;
        }
        channel.close();
        throw new IOException("the file is not seekable: it is compressed as a whole, or its file system only streams");
    }

    @Override
    public String version(String name, SeekableByteChannel channel) throws IOException {
        long listed = file.lastModifiedMillis();
        if (listed == UNKNOWN_TIME) {
            return null;
        }
        long now = lastModified(file.resourceId());
        // Some stores give milliseconds in a listing, and whole seconds for one object.
        return now == listed || now == listed - listed % 1000 ? listedVersion : versionAt(now);
    }

    private static String versionAt(long millis) {
        return millis == UNKNOWN_TIME ? null : Instant.ofEpochMilli(millis).toString();
    }
}
