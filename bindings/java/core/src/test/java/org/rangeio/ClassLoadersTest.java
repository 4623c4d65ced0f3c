package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Each class loader, as Flink gives one to each job, loads its own copy of the native library. */
class ClassLoadersTest extends LogFixture {
    private static final int EACH = 300;

    public static final class Writer implements Callable<Void> {
        private final String address;
        private final int first;

        public Writer(String address, int first) {
            this.address = address;
            this.first = first;
        }

        @Override
        public Void call() throws IOException {
            // Closing is where one copy could drop the other's locks.
            for (int next = first; next < first + EACH; ) {
                try (Log log = Log.open(address);
                        Publisher publisher = log.publisher("orders", Map.of("batch_delay", "0"))) {
                    for (int end = next + 30; next < end; next++) {
                        publisher.publish(Message.of("" + next));
                        publisher.flush();
                    }
                }
            }
            return null;
        }
    }

    @Test
    void twoCopiesOfTheLibraryLoseNothingThatWasFlushed() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader parent = ClassLoader.getPlatformClassLoader();
        try (URLClassLoader one = new URLClassLoader(classPath.toArray(new URL[0]), parent);
                URLClassLoader other = new URLClassLoader(classPath.toArray(new URL[0]), parent)) {
            assertNotSame(one.loadClass(Native.class.getName()), other.loadClass(Native.class.getName()));
            for (FutureTask<?> writing : List.of(write(one, 0), write(other, EACH))) {
                writing.get();
            }
        }
        assertEquals(
                numbered(0, 2 * EACH).stream().map(LogFixture::textOf).sorted().collect(Collectors.toList()),
                backlog().stream().map(LogFixture::textOf).sorted().collect(Collectors.toList()));
    }

    private FutureTask<?> write(ClassLoader loader, int first) throws ReflectiveOperationException {
        Object writer = loader.loadClass(Writer.class.getName())
                .getConstructor(String.class, int.class)
                .newInstance(address, first);
        FutureTask<?> task = new FutureTask<>((Callable<?>) writer);
        new Thread(task).start();
        return task;
    }
}
