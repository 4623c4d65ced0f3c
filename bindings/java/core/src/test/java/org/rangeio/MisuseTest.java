package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.drain;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.onThread;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class MisuseTest {
    private final TestStorage storage = new TestStorage();

    @TempDir
    Path folder;

    @Test
    void useAfterCloseIsAnErrorAndClosingTwiceIsNot() throws IOException {
        AvroReader<Long> reader = ids(trips(folder, 30)).createReader();
        ReadControl<Long> control = reader.control();
        reader.advance();
        reader.close();
        reader.close();
        control.cancel();
        List<Executable> uses = List.of(
                reader::advance,
                reader::advanceReusing,
                reader::nextOffset,
                () -> reader.endAt(500),
                control::progress,
                control::checkpoint,
                control::damage,
                control::source,
                () -> control.splitAtFraction(0.5),
                () -> control.splitRemainder(0.5),
                () -> control.splitAtOffset(500));
        uses.forEach(use -> assertThrows(RangeioException.Closed.class, use));
    }

    @Test
    void thereIsNoRecordBeforeTheFirstOrAfterTheLast() throws IOException {
        try (AvroReader<Long> reader = ids(trips(folder, 3)).createReader()) {
            assertThrows(NoSuchElementException.class, reader::current);
            drain(reader);
            assertThrows(NoSuchElementException.class, reader::position);
            assertFalse(reader.advance());
        }
    }

    @Test
    void cancelStopsInsideABlock() throws IOException {
        try (AvroReader<Long> reader = ids(trips(folder, 30)).createReader()) {
            reader.advance();
            reader.control().cancel();
            assertThrows(RangeioException.Cancelled.class, reader::advance);
            assertEquals(range(1, 30), readAll(reader.control().checkpoint()));
        }
    }

    @Test
    void closeFromAnotherThreadCancelsAndWaits() throws Exception {
        CompletableFuture<Void> isReading = new CompletableFuture<>();
        CompletableFuture<Void> mayGoOn = new CompletableFuture<>();
        storage.mostBytes = 10;
        storage.hook = (call, position) -> {
            if (call.equals("read")) {
                isReading.complete(null);
                mayGoOn.join();
            }
        };
        AvroReader<Long> reader = storage.idsOf(trips(folder, 30)).createReader();
        Future<List<Long>> reading = onThread(() -> drain(reader));
        isReading.get();
        assertThrows(RangeioException.InvalidArgument.class, reader::nextOffset);
        assertEquals(0, reader.control().progress().fractionConsumed().getAsDouble());

        Thread closer = new Thread(reader::close);
        closer.start();
        while (closer.getState() != Thread.State.WAITING) {
            assertTrue(closer.isAlive(), "close returned during the read");
        }
        assertEquals(1, storage.open.get());
        mayGoOn.complete(null);
        closer.join();
        assertEquals(0, storage.open.get());
        assertInstanceOf(
                RangeioException.Cancelled.class,
                assertThrows(ExecutionException.class, reading::get).getCause());
    }

    @Test
    void closeRacesAgainstReading() throws Exception {
        AvroSource<Long> source = ids(trips(folder, 5000));
        for (int stopped = 0, round = 0; stopped < 100; round++) {
            AvroReader<Long> reader = source.createReader();
            Future<List<Long>> reading = onThread(() -> drain(reader));
            while (reader.control().recordsTaken() < round % 100 * 10) {
                Thread.onSpinWait();
            }
            reader.close();
            try {
                assertEquals(range(0, 5000), reading.get());
            } catch (ExecutionException e) {
                assertTrue(
                        e.getCause() instanceof RangeioException.Cancelled
                                || e.getCause() instanceof RangeioException.Closed,
                        e::toString);
                stopped++;
            }
        }
    }

    @Test
    void aCallbackMayCloseItsOwnReader() throws Exception {
        AvroReader<Long> reader = storage.idsOf(trips(folder, 30)).createReader();
        storage.hook = (call, position) -> reader.close();
        assertThrows(RangeioException.class, () -> drain(reader));
        reader.close();
        while (storage.open.get() > 0) {
            Thread.sleep(1);
        }
    }

    @Test
    void aPathMayHoldEmoji() throws Exception {
        // The shell names the file, because Java cannot in every locale.
        String rename = "mv trips.avro \"$(printf '\\360\\237\\232\\225').avro\"";
        trips(folder, 30);
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", rename)
                        .directory(folder.toFile())
                        .start()
                        .waitFor());
        String path = folder + "/🚕.avro";
        assertEquals(
                range(0, 30),
                readAll(ids(AvroSource.fromDescriptor(AvroSource.from(path).descriptor()))));
        assertEquals(path, AvroSource.from(folder).files().get(0).path());
        assertTrue(assertThrows(RangeioException.NotFound.class, AvroSource.from(path + "🚌")::validate)
                .getMessage()
                .contains("🚕.avro🚌"));
    }

    @Test
    void badArgumentsAreErrors() throws IOException {
        Path file = trips(folder, 30);
        AvroSource<GenericRecord> source = AvroSource.from(file);
        try (AvroReader<GenericRecord> reader = source.createReader()) {
            reader.advance();
            List<Executable> calls = List.of(
                    AvroSource.from(file + "\0ignored")::validate,
                    AvroSource.from(file + "\ud800")::validate,
                    () -> AvroSource.fromDescriptor("{"),
                    () -> source.withRange(9, 3),
                    () -> source.withRange(0, -1),
                    () -> source.split(-1),
                    () -> reader.endAt(-1),
                    () -> reader.control().splitAtOffset(-1),
                    () -> reader.control().splitAtFraction(2));
            calls.forEach(call -> assertThrows(RangeioException.InvalidArgument.class, call));
        }
        assertThrows(NullPointerException.class, () -> AvroSource.from((String) null));
        assertThrows(NullPointerException.class, () -> source.withOption("columns", null));
        assertThrows(NullPointerException.class, () -> AvroSource.fromFiles(Collections.singletonList(null)));
        assertThrows(IllegalArgumentException.class, () -> new FileInfo("a", -1));
    }
}
