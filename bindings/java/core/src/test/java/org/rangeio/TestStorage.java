package org.rangeio;

import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.listed;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** Local files, with a hook before each call and a count of the channels open. */
final class TestStorage implements Storage {
    private static final long serialVersionUID = 1;

    interface Hook {
        void before(String call, long position) throws IOException;
    }

    final AtomicInteger open = new AtomicInteger();
    transient volatile Hook hook = (call, position) -> {};
    volatile int mostBytes = Integer.MAX_VALUE;
    volatile String version;

    AvroSource<Long> idsOf(Path file) throws IOException {
        return ids(AvroSource.fromFiles(listed(file), this));
    }

    @Override
    public String version(String name, SeekableByteChannel channel) throws IOException {
        hook.before("version", 0);
        return version;
    }

    @Override
    public SeekableByteChannel open(String name) throws IOException {
        hook.before("open", 0);
        SeekableByteChannel file = Files.newByteChannel(Path.of(name));
        open.incrementAndGet();
        return (SeekableByteChannel) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {SeekableByteChannel.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("close")) {
                        file.close();
                        open.decrementAndGet();
                    }
                    hook.before(method.getName(), file.isOpen() ? file.position() : 0);
                    if (method.getName().equals("read")) {
                        ByteBuffer buffer = (ByteBuffer) arguments[0];
                        buffer.limit(Math.min(buffer.capacity(), mostBytes));
                    }
                    return method.invoke(file, arguments);
                });
    }
}
