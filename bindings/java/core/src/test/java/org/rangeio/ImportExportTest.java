package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.TRIP;
import static org.rangeio.Fixtures.breakBlock;
import static org.rangeio.Fixtures.listed;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.message.BinaryMessageDecoder;
import org.junit.jupiter.api.Test;

class ImportExportTest extends LogFixture {
    private static final Map<String, String> DEDUPLICATE = Map.of("deduplicate", "true");

    @Test
    void avroDecodesEachRecordOnceAfterTwoImports() throws IOException {
        AvroSource<GenericRecord> source = AvroSource.from(trips(folder, 30));
        try (Publisher publisher = log.publisher("orders")) {
            assertEquals(30, publisher.importFrom(source, Map.of()));
            assertEquals(30, publisher.importFrom(source, Map.of()));
            assertEquals(60, publisher.acknowledged());
        }
        BinaryMessageDecoder<GenericRecord> decoder = new BinaryMessageDecoder<>(GenericData.get(), TRIP);
        List<GenericRecord> records = new ArrayList<>();
        for (Message message : backlog(DEDUPLICATE)) {
            records.add(decoder.decode(message.data().orElseThrow()));
        }
        assertEquals(readAll(source), records);
    }

    @Test
    void anImportHeedsTheSourcesOptionsAndItsOwn() throws IOException {
        AvroSource<GenericRecord> source = AvroSource.fromFiles(listed(trips(folder, 3)), new TestStorage());
        try (Publisher publisher = log.publisher("orders")) {
            publisher.importFrom(source.withColumns("id"), Map.of("format", "json", "key", "id"));
            assertThrows(RangeioException.InvalidArgument.class, () -> publisher.importFrom(source, FOLLOW));
            assertThrows(
                    RangeioException.InvalidArgument.class,
                    () -> publisher.importFrom(source.withParseFn(trip -> trip), Map.of()));
        }
        List<Message> messages = backlog();
        assertEquals(3, messages.size());
        assertEquals("{\"id\":2}", textOf(messages.get(2)));
        assertEquals('2', messages.get(2).key()[0]);
    }

    @Test
    void skippedDamageIsNeverSilent() throws IOException {
        Path file = trips(folder, 30);
        BlockInfo broken = breakBlock(file, 1);
        AvroSource<GenericRecord> source = AvroSource.from(file).withSkipDamage(true);
        try (Publisher publisher = log.publisher("orders")) {
            assertThrows(RangeioException.Damaged.class, () -> publisher.importFrom(source, Map.of()));
            List<Damage> losses = new ArrayList<>();
            assertEquals(20, publisher.importFrom(source, Map.of(), losses::add));
            assertEquals(1, losses.size());
            assertEquals(broken.offset(), losses.get(0).range().start());
        }
    }

    @Test
    void whatAStorageThrewIsTheCause() throws IOException {
        TestStorage storage = new TestStorage();
        IOException refusal = new IOException("no entry");
        storage.hook = (call, position) -> {
            throw refusal;
        };
        AvroSource<GenericRecord> source = AvroSource.fromFiles(listed(trips(folder, 3)), storage);
        try (Publisher publisher = log.publisher("orders")) {
            assertSame(
                    refusal,
                    assertThrows(RangeioException.Io.class, () -> publisher.importFrom(source, Map.of()))
                            .getCause());
        }
    }

    /** An import that stands in its storage until it is released. */
    private final class StalledImport {
        final TestStorage storage = new TestStorage();
        final CompletableFuture<Void> released = new CompletableFuture<>();
        final AvroSource<GenericRecord> source;
        final Running<Long> running;

        StalledImport(Publisher publisher) throws Exception {
            CompletableFuture<Void> entered = new CompletableFuture<>();
            storage.hook = (call, position) -> {
                entered.complete(null);
                released.join();
            };
            source = AvroSource.fromFiles(listed(trips(folder, 30)), storage);
            running = new Running<>("join", () -> publisher.importFrom(source, Map.of()));
            entered.join();
        }
    }

    @Test
    void anInterruptEndsAnImportAndLeavesThePublisher() throws Exception {
        try (Publisher publisher = log.publisher("orders")) {
            StalledImport stalled = new StalledImport(publisher);
            stalled.running.thread.interrupt();
            stalled.released.complete(null);
            assertThrows(InterruptedIOException.class, stalled.running::result);
            assertTrue(stalled.running.endedInterrupted);
            assertEquals(0, stalled.storage.open.get());
            assertEquals(30, publisher.importFrom(stalled.source, Map.of()));
        }
        assertEquals(30, backlog(DEDUPLICATE).size());
    }

    @Test
    void closingCancelsAnImportAndFlushesTheRest() throws Exception {
        Publisher publisher = log.publisher("orders", Map.of("batch_delay", "600"));
        publisher.publish(Message.of("0"));
        StalledImport stalled = new StalledImport(publisher);
        Running<?> closing = new Running<>("await", () -> {
            publisher.close();
            return null;
        });
        stalled.released.complete(null);
        assertThrows(RangeioException.Cancelled.class, stalled.running::result);
        closing.result();
        assertEquals(Message.of("0"), backlog().get(0));
    }

    @Test
    void anExportWritesEachMessageOnceAndCommits() throws IOException {
        Path out = folder.resolve("out");
        for (int end : new int[] {20, 40}) {
            publish(numbered(end - 20, end));
            try (Subscriber subscriber = log.subscriber("billing")) {
                Exported exported = subscriber.exportTo(out, Map.of("codec", "deflate"));
                assertEquals(List.of(1L, 20L), List.of(exported.files(), exported.messages()));
            }
        }
        assertEquals(range(0, 40), readAll(AvroSource.from(out).withParseFn(message -> (Long) message.get("offset"))));
        assertEquals(List.of(), backlog());
    }

    @Test
    void anInterruptEndsAnExportAndCancelsTheSubscriber() throws Exception {
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            Running<Exported> export =
                    new Running<>("subscriberExport", () -> subscriber.exportTo(folder.resolve("out"), Map.of()));
            export.thread.interrupt();
            assertThrows(InterruptedIOException.class, export::result);
            assertTrue(export.endedInterrupted);
            assertThrows(RangeioException.Cancelled.class, subscriber::next);
        }
    }

    @Test
    void drainingFinishesAnExportAndClosingCancelsOne() throws Exception {
        publish(numbered(0, 5));
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            Running<Exported> export = exportUpTo(subscriber, 5);
            subscriber.drain();
            assertEquals(5, export.result().messages());
        }
        publish(numbered(5, 8));
        Running<Exported> export;
        try (Subscriber subscriber = log.subscriber("billing", FOLLOW)) {
            export = exportUpTo(subscriber, 8);
        }
        assertThrows(RangeioException.Cancelled.class, export::result);
        assertEquals(numbered(5, 8), backlog());
    }

    private Running<Exported> exportUpTo(Subscriber subscriber, long offset) throws Exception {
        Running<Exported> export =
                new Running<>("subscriberExport", () -> subscriber.exportTo(folder.resolve("out"), Map.of()));
        while (subscriber.positions().get(0).offset() < offset) {
            Thread.sleep(1);
        }
        return export;
    }
}
