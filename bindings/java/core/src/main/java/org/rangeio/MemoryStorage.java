package org.rangeio;

import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;

/** One file in a buffer. The bytes stay Java's, so the collector sees their weight, which a native copy would hide. */
final class MemoryStorage implements Storage {
    private static final long serialVersionUID = 1;

    /** A source in memory refuses to be serialized before it comes to this. */
    private final transient ByteBuffer bytes;

    MemoryStorage(ByteBuffer bytes) {
        this.bytes = bytes.slice();
    }

    @Override
    public SeekableByteChannel open(String name) {
        return new Channel(bytes.duplicate());
    }

    private static final class Channel implements SeekableByteChannel {
        private final ByteBuffer bytes;
        private boolean isOpen = true;

        Channel(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read(ByteBuffer target) {
            if (!bytes.hasRemaining()) {
                return -1;
            }
            int count = Math.min(target.remaining(), bytes.remaining());
            target.put(bytes.slice().limit(count));
            position(position() + count);
            return count;
        }

        @Override
        public long position() {
            return bytes.position();
        }

        @Override
        public SeekableByteChannel position(long position) {
            bytes.position((int) Math.min(position, size()));
            return this;
        }

        @Override
        public long size() {
            return bytes.limit();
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
            isOpen = false;
        }
    }
}
