package org.rangeio.beam;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.beam.sdk.io.FileSystem;
import org.apache.beam.sdk.io.FileSystemRegistrar;
import org.apache.beam.sdk.io.fs.CreateOptions;
import org.apache.beam.sdk.io.fs.MatchResult;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.MoveOptions;
import org.apache.beam.sdk.io.fs.ResolveOptions;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.apache.beam.sdk.options.PipelineOptions;

/** The read-only scheme {@code memory://}, whose reads are short and can be made to fail. */
public final class MemoryFileSystem extends FileSystem<MemoryFileSystem.Name> {
    private static final String SCHEME = "memory";
    private static final int MOST_BYTES_PER_READ = 500;
    private static final Map<String, File> FILES = new ConcurrentSkipListMap<>();
    private static final AtomicLong CLOCK = new AtomicLong();

    /** Beam finds this through the service loader. */
    public static final class Registrar implements FileSystemRegistrar {
        @Override
        public Iterable<FileSystem<?>> fromOptions(PipelineOptions options) {
            return List.of(new MemoryFileSystem());
        }
    }

    /** Runs before each read. */
    interface Hook {
        void beforeRead(long position) throws IOException;
    }

    static final class File {
        final byte[] bytes;
        final long modified = CLOCK.addAndGet(1000);
        final AtomicInteger openChannels = new AtomicInteger();
        volatile boolean isSeekEfficient = true;
        volatile Hook hook = position -> {};

        File(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    static String newFolder() {
        return SCHEME + "://bucket/" + CLOCK.addAndGet(1000) + "/";
    }

    static String put(String name, byte[] bytes) {
        FILES.put(name, new File(bytes));
        return name;
    }

    static File get(Object name) {
        return FILES.get(name.toString());
    }

    static void remove(Object name) {
        FILES.remove(name.toString());
    }

    /** The only glob is a final star. */
    @Override
    protected List<MatchResult> match(List<String> specs) {
        return specs.stream().map(MemoryFileSystem::matchOne).collect(Collectors.toList());
    }

    private static MatchResult matchOne(String spec) {
        String prefix = spec.replace("*", "");
        List<Metadata> found = FILES.entrySet().stream()
                .filter(file -> spec.endsWith("*") ? file.getKey().startsWith(prefix) : spec.equals(file.getKey()))
                .map(file -> Metadata.builder()
                        .setResourceId(new Name(file.getKey()))
                        .setSizeBytes(file.getValue().bytes.length)
                        .setLastModifiedMillis(file.getValue().modified)
                        .setIsReadSeekEfficient(file.getValue().isSeekEfficient)
                        .build())
                .collect(Collectors.toList());
        return found.isEmpty()
                ? MatchResult.create(MatchResult.Status.NOT_FOUND, new FileNotFoundException(spec))
                : MatchResult.create(MatchResult.Status.OK, found);
    }

    @Override
    protected ReadableByteChannel open(Name name) throws IOException {
        File file = get(name);
        if (file == null) {
            throw new FileNotFoundException(name.toString());
        }
        return new Channel(file);
    }

    @Override
    protected Name matchNewResource(String spec, boolean isDirectory) {
        return new Name(spec);
    }

    @Override
    protected String getScheme() {
        return SCHEME;
    }

    @Override
    protected WritableByteChannel create(Name name, CreateOptions options) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected void copy(List<Name> from, List<Name> to) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected void rename(List<Name> from, List<Name> to, MoveOptions... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected void delete(Collection<Name> names) {
        throw new UnsupportedOperationException();
    }

    static final class Name implements ResourceId {
        private static final long serialVersionUID = 1;

        private final String text;

        Name(String text) {
            this.text = text;
        }

        @Override
        public ResourceId resolve(String other, ResolveOptions options) {
            return new Name(text + other);
        }

        @Override
        public ResourceId getCurrentDirectory() {
            return new Name(text.substring(0, text.lastIndexOf('/') + 1));
        }

        @Override
        public String getScheme() {
            return SCHEME;
        }

        @Override
        public String getFilename() {
            return text.substring(text.lastIndexOf('/') + 1);
        }

        @Override
        public boolean isDirectory() {
            return text.endsWith("/");
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Name && text.equals(other.toString());
        }

        @Override
        public int hashCode() {
            return text.hashCode();
        }

        @Override
        public String toString() {
            return text;
        }
    }

    private static final class Channel implements SeekableByteChannel {
        private final File file;
        private long position;
        private boolean isOpen = true;

        Channel(File file) {
            this.file = file;
            file.openChannels.incrementAndGet();
        }

        @Override
        public int read(ByteBuffer target) throws IOException {
            if (!isOpen) {
                throw new ClosedChannelException();
            }
            file.hook.beforeRead(position);
            if (position >= size()) {
                return -1;
            }
            int count = (int) Math.min(size() - position, Math.min(target.remaining(), MOST_BYTES_PER_READ));
            target.put(file.bytes, (int) position, count);
            position += count;
            return count;
        }

        @Override
        public long position() {
            return position;
        }

        @Override
        public SeekableByteChannel position(long next) {
            position = next;
            return this;
        }

        @Override
        public long size() {
            return file.bytes.length;
        }

        @Override
        public int write(ByteBuffer source) {
            throw new NonWritableChannelException();
        }

        @Override
        public SeekableByteChannel truncate(long size) {
            throw new NonWritableChannelException();
        }

        @Override
        public boolean isOpen() {
            return isOpen;
        }

        @Override
        public void close() {
            file.openChannels.addAndGet(isOpen ? -1 : 0);
            isOpen = false;
        }
    }
}
