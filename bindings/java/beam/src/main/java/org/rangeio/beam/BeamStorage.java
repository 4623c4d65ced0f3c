package org.rangeio.beam;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.rangeio.FileInfo;
import org.rangeio.Storage;

/**
 * One matched file, read through Beam's file systems. Its version is its modification time and, if it is local, its
 * ending.
 */
final class BeamStorage implements Storage {
    private static final long serialVersionUID = 1;

    /** What Beam gives for a time that the file system or a coder left out. */
    static final long UNKNOWN_TIME = 0;

    static final String UNKNOWN_ENDING = "";

    private static final int ENDING_BYTES = 16;

    private final Metadata file;
    private final String ending;
    private final long listed;
    private final String listedVersion;
    private transient ReadableByteChannel unused;

    private BeamStorage(Metadata file, String ending, ReadableByteChannel unused) throws IOException {
        this.file = file;
        this.ending = ending;
        // Some channels fetch the file by name at each seek, so a read needs a time even if the match lost its own.
        listed =
                file.lastModifiedMillis() != UNKNOWN_TIME ? file.lastModifiedMillis() : lastModified(file.resourceId());
        listedVersion = versionOf(listed, ending);
        this.unused = unused;
    }

    /** A source of the whole file. It reads from {@code opened} first, unless that is null. */
    static org.rangeio.AvroSource<GenericRecord> sourceOf(Metadata file, String ending, ReadableByteChannel opened)
            throws IOException {
        BeamStorage storage = new BeamStorage(file, ending, opened);
        FileInfo listed = new FileInfo(file.resourceId().toString(), file.sizeBytes(), storage.listedVersion);
        return org.rangeio.AvroSource.fromFiles(List.of(listed), storage);
    }

    /**
     * A local file's last bytes, which are its sync marker. Any program can give a file the size and time of the one
     * that it replaces, but writers draw a new marker for each.
     */
    static String endingOf(Metadata file) {
        if (!file.resourceId().getScheme().equals("file")) {
            return UNKNOWN_ENDING;
        }
        Path path = Path.of(file.resourceId().toString());
        try (SeekableByteChannel channel = Files.isRegularFile(path) ? Files.newByteChannel(path) : null) {
            return channel == null ? UNKNOWN_ENDING : endingOf(channel);
        } catch (IOException failsAgainWhenRead) {
            return UNKNOWN_ENDING;
        }
    }

    private static String endingOf(SeekableByteChannel channel) throws IOException {
        channel.position(Math.max(channel.size() - ENDING_BYTES, 0));
        return Base64.getEncoder()
                .encodeToString(Channels.newInputStream(channel).readNBytes(ENDING_BYTES));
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
        long now = listed == UNKNOWN_TIME ? UNKNOWN_TIME : lastModified(file.resourceId());
        // Some stores give milliseconds in a listing, and whole seconds for one object.
        boolean mayBeListed = now == UNKNOWN_TIME || now == listed - listed % 1000;
        return versionOf(mayBeListed ? listed : now, ending.equals(UNKNOWN_ENDING) ? ending : endingOf(channel));
    }

    private static String versionOf(long millis, String ending) {
        String time = millis == UNKNOWN_TIME ? "" : Instant.ofEpochMilli(millis).toString();
        String version = (time + " " + ending).trim();
        return version.isEmpty() ? null : version;
    }
}
