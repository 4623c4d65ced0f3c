package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Answers the glue's storage callbacks. Each gives a result, or a negative status. */
final class StorageBridge {
    private static final long NOT_FOUND = -2;
    private static final long FAILED = -3;
    private static final int MOST_BYTES_COPIED = 256 << 10;
    private static final int MOST_EMPTY_READS = 1000;

    private final Storage storage;
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private final AtomicLong opened = new AtomicLong();
    private final Map<Long, OpenFile> files = new ConcurrentHashMap<>();
    private final Set<Thread> inCallback = ConcurrentHashMap.newKeySet();

    StorageBridge(Storage storage) {
        this.storage = storage;
    }

    boolean isInCallback() {
        return inCallback.contains(Thread.currentThread());
    }

    private long open(long name, long reply) {
        return answer(reply, () -> {
            String text = Text.at(name);
            long id = opened.incrementAndGet();
            files.put(id, new OpenFile(text, Objects.requireNonNull(storage.open(text), "the storage opened null")));
            return id;
        });
    }

    private long size(long id, long reply) {
        return answer(reply, () -> {
            OpenFile file = files.get(id);
            String version = storage.version(file.name, file.channel);
            if (version != null) {
                Native.replyVersion(reply, Text.encode(version));
            }
            long size = file.channel.size();
            if (size < 0) {
                throw new IOException("the channel's size is " + size);
            }
            return size;
        });
    }

    private long read(long id, long offset, long address, long capacity, long reply) {
        return answer(reply, () -> files.get(id).read(offset, address, (int) Math.min(capacity, Integer.MAX_VALUE)));
    }

    /** A failure to close loses no record, and the C API has no place for it. */
    private long close(long id) {
        return answer(0, () -> {
            files.remove(id).channel.close();
            return 0;
        });
    }

    private interface Callback {
        long run() throws IOException;
    }

    private long answer(long reply, Callback callback) {
        Thread thread = Thread.currentThread();
        // A scan's thread starts with no class loader, and many file systems find their parts through it.
        if (thread.getContextClassLoader() == null) {
            thread.setContextClassLoader(loader);
        }
        boolean isOutermost = inCallback.add(thread);
        try {
            return callback.run();
        } catch (Throwable thrown) {
            return reply == 0 ? FAILED : fail(reply, thrown);
        } finally {
            if (isOutermost) {
                inCallback.remove(thread);
            }
        }
    }

    private long fail(long reply, Throwable thrown) {
        Throwable failure = thrown instanceof UncheckedIOException ? thrown.getCause() : thrown;
        byte[] text = thrown.toString().replace('\0', ' ').getBytes(UTF_8);
        boolean isRetryable = failure instanceof IOException && storage.isRetryable((IOException) failure);
        Native.replyError(reply, text, isRetryable, thrown);
        return failure instanceof NoSuchFileException || failure instanceof FileNotFoundException ? NOT_FOUND : FAILED;
    }

    private static final class OpenFile {
        final String name;
        final SeekableByteChannel channel;

        /** Other channels never see native memory, so one that keeps a buffer and writes late cannot crash the JVM. */
        private byte[] bytes = new byte[0];

        /** Native memory from {@link #viewAddress} on. Only the part between its position and limit is ours. */
        private ByteBuffer view;

        private long viewAddress;

        OpenFile(String name, SeekableByteChannel channel) {
            this.name = name;
            this.channel = channel;
        }

        int read(long offset, long address, int wanted) throws IOException {
            if (isJdkFile() && moveView(address, wanted)) {
                return Math.max(((FileChannel) channel).read(view, offset), 0);
            }
            int capacity = Math.min(wanted, MOST_BYTES_COPIED);
            if (bytes.length < capacity) {
                bytes = new byte[capacity];
            }
            if (channel.position() != offset) {
                channel.position(offset);
            }
            ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, capacity).slice();
            int count = Math.max(readSome(buffer), 0);
            if (count != buffer.position()) {
                throw new IOException("the channel read " + buffer.position() + " bytes and reported " + count);
            }
            Native.copyTo(address, bytes, count);
            return count;
        }

        /** Keeps the view if it can, since a new one takes a call into C and one back. False if the JVM has none. */
        private boolean moveView(long address, int size) {
            long start = address - viewAddress;
            if (view == null || start < 0 || start > Integer.MAX_VALUE - size) {
                view = Native.view(address, Integer.MAX_VALUE);
                viewAddress = address;
                start = 0;
            }
            if (view != null) {
                view.limit((int) start + size).position((int) start);
            }
            return view != null;
        }

        /** The JDK's own file channel is done with a buffer when it returns, and reading in place saves two copies. */
        private boolean isJdkFile() {
            return channel instanceof FileChannel && channel.getClass().getModule() == Object.class.getModule();
        }

        /** To C, no bytes mean the end of the file. To a channel they mean "not yet". */
        private int readSome(ByteBuffer buffer) throws IOException {
            for (int i = 0; i < MOST_EMPTY_READS; i++) {
                int count = channel.read(buffer);
                if (count != 0 || buffer.capacity() == 0 || buffer.position() > 0) {
                    return count;
                }
                LockSupport.parkNanos(1_000_000);
            }
            throw new IOException("the channel keeps reading no bytes; it must block until it has some");
        }
    }
}
