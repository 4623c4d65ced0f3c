package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.copyOf;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.listed;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StorageTest {
    private final TestStorage storage = new TestStorage();

    @TempDir
    Path folder;

    @Test
    void shortAndEmptyReadsAreNormal() throws IOException {
        AtomicInteger calls = new AtomicInteger();
        storage.hook = (call, position) -> storage.mostBytes = calls.incrementAndGet() % 9;
        assertEquals(range(0, 50), readAll(storage.idsOf(trips(folder, 50))));
        assertEquals(0, storage.open.get());
    }

    @Test
    void aChannelThatNeverGivesBytesIsAnError() throws IOException {
        storage.mostBytes = 0;
        AvroSource<Long> source = storage.idsOf(trips(folder, 50));
        assertThrows(RangeioException.Io.class, () -> readAll(source));
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "version", "size", "position", "read"})
    void whatACallbackThrowsIsTheCause(String failing) throws IOException {
        Path file = trips(folder, 50);
        for (Throwable thrown :
                List.of(new IOException("é🙂\0\ud800"), new IllegalStateException(), new StackOverflowError())) {
            Failure failure = new Failure();
            failure.keep(thrown);
            storage.hook = (call, position) -> {
                if (call.equals(failing)) {
                    failure.rethrow();
                }
            };
            RangeioException error = assertThrows(RangeioException.Io.class, () -> readAll(storage.idsOf(file)));
            assertSame(thrown, error.getCause());
            assertEquals(Optional.of(file.toString()), error.path());
            assertFalse(error.isRetryable());
            assertEquals(0, storage.open.get());
        }
    }

    @Test
    void aReadKeepsItsOwnCauseUntilItIsClosed() throws Exception {
        AvroSource<GenericRecord> source = AvroSource.fromFiles(List.of(new FileInfo("a", 9)), name -> {
            throw new IOException("the same words");
        });
        WeakReference<Throwable> cause;
        try (AvroReader<GenericRecord> reader = source.createReader()) {
            cause = new WeakReference<>(causeOf(reader::nextOffset));
            Throwable other = causeOf(source::header);
            System.gc();
            // After nextOffset, it is the native reader that remembers the failure.
            assertSame(cause.get(), causeOf(reader::nextOffset));
            assertNotSame(other, cause.get());
        }
        while (cause.get() != null) {
            System.gc();
            Thread.sleep(10);
        }
    }

    private static Throwable causeOf(Executable read) {
        return assertInstanceOf(
                IOException.class, assertThrows(RangeioException.Io.class, read).getCause());
    }

    @Test
    void aFailureToCloseLosesNothing() throws IOException {
        storage.hook = (call, position) -> {
            if (call.equals("close")) {
                throw new IOException("too late");
            }
        };
        assertEquals(range(0, 50), readAll(storage.idsOf(trips(folder, 50))));
    }

    @Test
    void aMissingFileAndANullChannelAreErrors() {
        List<FileInfo> files = List.of(new FileInfo(folder + "/missing.avro", 100));
        assertInstanceOf(
                NoSuchFileException.class,
                assertThrows(RangeioException.NotFound.class, () -> readAll(AvroSource.fromFiles(files, storage)))
                        .getCause());
        assertThrows(RangeioException.Io.class, () -> readAll(AvroSource.fromFiles(files, name -> null)));
    }

    @Test
    void aRetryFromTheCheckpointLosesAndRepeatsNothing() throws IOException {
        AtomicBoolean hasFailed = new AtomicBoolean();
        storage.mostBytes = 1000;
        storage.hook = (call, position) -> {
            if (position > 1_500_000 && !hasFailed.getAndSet(true)) {
                throw new SocketTimeoutException();
            }
        };
        List<Long> read = new ArrayList<>();
        try (AvroReader<Long> reader = storage.idsOf(trips(folder, 100_000)).createReader()) {
            RangeioException error = assertThrows(RangeioException.Io.class, () -> {
                while (reader.advance()) {
                    read.add(reader.current());
                }
            });
            assertTrue(error.isRetryable());
            assertFalse(read.isEmpty());
            read.addAll(readAll(
                    ids(AvroSource.fromDescriptor(reader.control().checkpoint().descriptor(), storage))));
        }
        assertEquals(range(0, 100_000), read);
    }

    @Test
    void aNewVersionIsRefused() throws IOException {
        Path file = trips(folder, 5);
        AvroSource<Long> source =
                ids(AvroSource.fromFiles(List.of(new FileInfo(file.toString(), Files.size(file), "v🙂")), storage));
        storage.version = "v🙂";
        assertEquals(range(0, 5), readAll(source));
        storage.version = "v2";
        assertThrows(RangeioException.Changed.class, () -> readAll(source));
    }

    @Test
    void aStorageTravelsWithItsSourceButNotInADescriptor() throws Exception {
        AvroSource<Long> source =
                ids(AvroSource.fromFiles(listed(trips(folder, 5)), name -> Files.newByteChannel(Path.of(name))));
        assertEquals(range(0, 5), readAll(copyOf(source.split(1).get(0))));
        assertThrows(RangeioException.InvalidArgument.class, () -> AvroSource.fromDescriptor(source.descriptor()));
    }

    @Test
    void aReaderOutlivesItsSourceAndAForgottenOneIsClosed() throws Exception {
        AvroReader<Long> reader =
                storage.idsOf(trips(folder, 50)).split(1).get(0).createReader();
        System.gc();
        assertTrue(reader.advance());
        assertEquals(1, storage.open.get());
        reader = null;
        while (storage.open.get() > 0) {
            System.gc();
            Thread.sleep(10);
        }
    }

    @Test
    void aStorageThatHoldsItsSourceIsCollected() throws Exception {
        AtomicReference<AvroSource<GenericRecord>> holder = new AtomicReference<>();
        holder.set(AvroSource.fromFiles(listed(trips(folder, 5)), holding(holder)));
        assertEquals(5, readAll(holder.get()).size());
        WeakReference<Object> weak = new WeakReference<>(holder);
        holder = null;
        while (weak.get() != null) {
            System.gc();
            Thread.sleep(10);
        }
    }

    private static Storage holding(AtomicReference<?> held) {
        return name -> held.get() == null ? null : Files.newByteChannel(Path.of(name));
    }
}
