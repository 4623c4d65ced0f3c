package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.blocks;
import static org.rangeio.Fixtures.breakBlock;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.listed;
import static org.rangeio.Fixtures.onThread;
import static org.rangeio.Fixtures.parse;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;
import static org.rangeio.Fixtures.write;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing the allocator after each test fails it if any buffer leaked. */
class ArrowTest {
    private final BufferAllocator allocator = new RootAllocator();
    private final TestStorage storage = new TestStorage();

    @TempDir
    Path folder;

    @AfterEach
    void closeAllocator() {
        allocator.close();
    }

    private static List<Object> column(ArrowBatches batches, String name) throws IOException {
        List<Object> values = new ArrayList<>();
        while (batches.loadNextBatch()) {
            FieldVector vector = batches.getVectorSchemaRoot().getVector(name);
            for (int row = 0; row < batches.getVectorSchemaRoot().getRowCount(); row++) {
                values.add(vector.getObject(row));
            }
        }
        return values;
    }

    private List<Object> scan(AvroSource<?> source, String name) throws IOException {
        try (ArrowScan scan = ArrowScan.open(source, allocator)) {
            return column(scan, name);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void scansInOrder(int threads) throws IOException {
        trips(folder.resolve("a.avro"), 0, 5000);
        trips(folder.resolve("b.avro"), 5000, 6000);
        AvroSource<?> source = AvroSource.from(folder).withThreads(threads).withBatchRows(700);
        try (ArrowScan scan = ArrowScan.open(source, allocator)) {
            assertEquals(
                    ArrowBatches.arrowSchema(source, allocator),
                    scan.getVectorSchemaRoot().getSchema());
            assertEquals(range(0, 6000), column(scan, "id"));
            assertEquals(6000, scan.recordsRead());
            assertEquals(source.estimatedSize(), scan.bytesRead(), 1000);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4095, 4096, 8192, 8193, 70_000})
    void aFixedOfAnySizeArrivesWhereverItIs(int size) throws IOException {
        Schema schema = parse("{'type':'record','name':'R','fields':["
                + "{'name':'plain','type':{'type':'fixed','name':'F','size':" + size + "}},"
                + "{'name':'optional','type':['null','F']},"
                + "{'name':'choice','type':['long','F']},"
                + "{'name':'list','type':{'type':'array','items':'F'}},"
                + "{'name':'map','type':{'type':'map','values':'F'}},"
                + "{'name':'inner','type':{'type':'record','name':'I','fields':[{'name':'f','type':'F'}]}}]}");
        List<GenericRecord> records = new ArrayList<>();
        for (int row = 0; row < 7; row++) {
            byte[] bytes = new byte[size];
            new Random(row).nextBytes(bytes);
            GenericFixed value = new GenericData.Fixed(schema.getField("plain").schema(), bytes);
            records.add(new GenericRecordBuilder(schema)
                    .set("plain", value)
                    .set("optional", row % 2 == 0 ? value : null)
                    .set("choice", row % 2 == 0 ? (Object) 5L : value)
                    .set("list", Collections.nCopies(row % 3, value))
                    .set("map", Map.of("k", value))
                    .set(
                            "inner",
                            new GenericRecordBuilder(schema.getField("inner").schema())
                                    .set("f", value)
                                    .build())
                    .build());
        }
        AvroSource<?> source = AvroSource.from(write(folder.resolve("fixed.avro"), schema, "null", records))
                .withBatchRows(3);
        int row = 0;
        try (ArrowScan scan = ArrowScan.open(source, allocator)) {
            VectorSchemaRoot root = scan.getVectorSchemaRoot();
            assertEquals(ArrowBatches.arrowSchema(source, allocator), root.getSchema());
            while (scan.loadNextBatch()) {
                for (int at = 0; at < root.getRowCount(); at++, row++) {
                    byte[] bytes = ((GenericFixed) records.get(row).get("plain")).bytes();
                    assertArrayEquals(bytes, (byte[]) root.getVector("plain").getObject(at));
                    assertArrayEquals(row % 2 == 0 ? bytes : null, (byte[])
                            root.getVector("optional").getObject(at));
                    Map<?, ?> branches = (Map<?, ?>) root.getVector("choice").getObject(at);
                    assertArrayEquals(row % 2 == 0 ? null : bytes, (byte[]) branches.get("F"));
                    assertArrayEquals(
                            Collections.nCopies(row % 3, bytes).toArray(),
                            ((List<?>) root.getVector("list").getObject(at)).toArray());
                    Map<?, ?> entry =
                            (Map<?, ?>) ((List<?>) root.getVector("map").getObject(at)).get(0);
                    assertArrayEquals(bytes, (byte[]) entry.get("value"));
                    assertArrayEquals(
                            bytes, (byte[]) ((Map<?, ?>) root.getVector("inner").getObject(at)).get("f"));
                }
            }
        }
        assertEquals(records.size(), row);
    }

    @Test
    void everyTypeArrives() throws IOException {
        List<Object> data = RandomData.of(RandomData.EVERY_TYPE, 100);
        AvroSource<?> source = AvroSource.from(write(folder.resolve("all.avro"), RandomData.EVERY_TYPE, "null", data))
                .withBatchRows(3);
        Iterator<Object> written = data.iterator();
        try (ArrowScan scan = ArrowScan.open(source, allocator)) {
            VectorSchemaRoot root = scan.getVectorSchemaRoot();
            FieldVector symbols = scan.lookup(
                            root.getVector("enum").getField().getDictionary().getId())
                    .getVector();
            while (scan.loadNextBatch()) {
                // Arrow Java's validator takes a map for a list, and refuses it.
                root.getFieldVectors().stream()
                        .filter(vector -> !vector.getName().equals("map"))
                        .forEach(FieldVector::validateFull);
                for (int row = 0; row < root.getRowCount(); row++) {
                    GenericRecord record = (GenericRecord) written.next();
                    for (String name : List.of("nothing", "flag", "int", "long", "float", "double", "text")) {
                        assertEquals(
                                String.valueOf(record.get(name)),
                                String.valueOf(root.getVector(name).getObject(row)));
                    }
                    assertEquals(record.get("bytes"), ByteBuffer.wrap((byte[])
                            root.getVector("bytes").getObject(row)));
                    assertArrayEquals(((GenericFixed) record.get("fixed")).bytes(), (byte[])
                            root.getVector("fixed").getObject(row));
                    assertEquals(
                            record.get("enum").toString(),
                            symbols.getObject((Integer) root.getVector("enum").getObject(row))
                                    .toString());
                    assertEquals(
                            ((List<?>) record.get("list")).size(),
                            ((List<?>) root.getVector("list").getObject(row)).size());
                    assertEquals(
                            ((Map<?, ?>) record.get("map")).size(),
                            ((List<?>) root.getVector("map").getObject(row)).size());
                    assertEquals(
                            record.get("next") == null, root.getVector("next").isNull(row));
                }
            }
            assertEquals(scan.getDictionaryIds(), scan.getDictionaryVectors().keySet());
        }
        assertFalse(written.hasNext());
    }

    @Test
    void nestedValuesAreWhatArrowsOwnImporterGives() throws IOException {
        Schema schema = RandomData.EVERY_TYPE;
        AvroSource<?> source =
                AvroSource.from(write(folder.resolve("all.avro"), schema, "null", RandomData.of(schema, 100)));
        try (ArrowScan ours = ArrowScan.open(source, allocator);
                ArrowScan other = ArrowScan.open(source, allocator)) {
            ours.loadNextBatch();
            long batch = other.handle.read(Native::scanNextBatch);
            Data.importIntoVectorSchemaRoot(allocator, ArrowArray.wrap(batch), other.getVectorSchemaRoot(), other);
            assertEquals(100, ours.getVectorSchemaRoot().getRowCount());
            assertTrue(ours.getVectorSchemaRoot().equals(other.getVectorSchemaRoot()));
        }
    }

    @Test
    void logicalTypesArrive() throws IOException {
        Schema decimal = parse("{'type':'bytes','logicalType':'decimal','precision':5,'scale':2}");
        Path prices = write(folder.resolve("d.avro"), decimal, "null", List.of(ByteBuffer.wrap(new byte[] {-2})));
        assertEquals(List.of(new BigDecimal("-0.02")), scan(AvroSource.from(prices), "value"));

        Schema uuid = parse("{'type':'fixed','name':'Id','size':16,'logicalType':'uuid'}");
        Path ids = write(folder.resolve("u.avro"), uuid, "null", List.of(new GenericData.Fixed(uuid, new byte[16])));
        assertEquals(1, scan(AvroSource.from(ids), "value").size());

        Path times = write(
                folder.resolve("t.avro"), parse("{'type':'int','logicalType':'time-millis'}"), "null", List.of(-1));
        assertThrows(RangeioException.Unrepresentable.class, () -> scan(AvroSource.from(times), "value"));
    }

    @Test
    void noColumnsGiveRowCountsAndNoFilesGiveNothing() throws IOException {
        try (ArrowScan scan = ArrowScan.open(AvroSource.from(trips(folder, 25)).withColumns(), allocator)) {
            assertTrue(scan.loadNextBatch());
            assertEquals(25, scan.getVectorSchemaRoot().getRowCount());
        }
        assertEquals(
                List.of(),
                scan(AvroSource.from(folder + "/*.none").withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW), "id"));
    }

    @Test
    void aSchemaTooDeepForArrowJavaIsAnError() throws IOException {
        Schema schema = parse("{'type':'array','items':".repeat(70) + "'int'" + "}".repeat(70));
        Path file = write(folder.resolve("deep.avro"), schema, "null", List.of(List.of()));
        assertThrows(RangeioException.Unrepresentable.class, () -> scan(AvroSource.from(file), "value"));
    }

    @Test
    void aTransferredVectorOutlivesItsScanAndIsNoCopy() throws IOException {
        try (BigIntVector kept = new BigIntVector("id", allocator)) {
            try (ArrowScan scan =
                    ArrowScan.open(AvroSource.from(trips(folder, 5000)).withBatchRows(1000), allocator)) {
                scan.loadNextBatch();
                FieldVector loaded = scan.getVectorSchemaRoot().getVector("id");
                long address = loaded.getDataBufferAddress();
                loaded.makeTransferPair(kept).transfer();
                assertEquals(address, kept.getDataBufferAddress());
                assertEquals(range(1000, 5000), column(scan, "id"));
            }
            assertEquals(999, kept.get(999));
        }
    }

    @Test
    void aRangeReaderSplitsAndCheckpointsInsideABatch() throws IOException {
        Path file = trips(folder, 100);
        try (ArrowRangeReader<Long> reader = ArrowRangeReader.open(ids(file).withBatchRows(20), allocator)) {
            assertEquals(OptionalLong.of(blocks(file).get(0).offset()), reader.nextOffset());
            reader.loadNextBatch();
            assertEquals(range(20, 100), readAll(reader.control().checkpoint()));
            reader.setRecordsTakenInBatch(13);
            assertEquals(range(13, 100), readAll(reader.control().checkpoint()));
            assertThrows(IllegalArgumentException.class, () -> reader.setRecordsTakenInBatch(21));

            assertEquals(
                    range(70, 100),
                    scan(
                            reader.control()
                                    .splitAtOffset(blocks(file).get(7).offset())
                                    .get(),
                            "id"));
            reader.endAt(blocks(file).get(5).offset());
            assertEquals(range(20, 50), column(reader, "id"));
            assertEquals(blocks(file).get(5).offset(), reader.bytesRead());
        }
    }

    @Test
    void damageFailsOrIsReported() throws IOException {
        Path file = trips(folder, 100);
        BlockInfo broken = breakBlock(file, 4);
        assertThrows(RangeioException.Damaged.class, () -> scan(AvroSource.from(file), "id"));
        try (ArrowScan scan = ArrowScan.open(AvroSource.from(file).withSkipDamage(true), allocator)) {
            assertEquals(90, column(scan, "id").size());
            assertEquals(broken.offset(), scan.damage().get(0).range().start());
        }
    }

    @Test
    void aFullAllocatorNeverLosesABatch() throws IOException {
        try (BufferAllocator small = allocator.newChildAllocator("small", 0, 4096);
                ArrowRangeReader<Long> reader = ArrowRangeReader.open(ids(trips(folder, 5000)), small)) {
            assertThrows(RuntimeException.class, reader::loadNextBatch);
            assertThrows(RuntimeException.class, reader::loadNextBatch);
            assertEquals(range(0, 5000), readAll(reader.control().checkpoint()));
        }
    }

    private AvroSource<?> manyFilesInStorage() throws IOException {
        return AvroSource.fromFiles(
                        Collections.nCopies(40, listed(trips(folder, 1000)).get(0)), storage)
                .withThreads(3);
    }

    @Test
    void storageIsCalledOnTheScansThreadsWhichThenLeaveTheJvm() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        storage.hook = (call, position) -> threads.add(Thread.currentThread());
        assertEquals(40_000, scan(manyFilesInStorage(), "id").size());
        threads.remove(Thread.currentThread());
        assertFalse(threads.isEmpty());
        threads.forEach(thread -> assertFalse(thread.isAlive()));
        assertEquals(0, storage.open.get());
    }

    @Test
    void whatStorageThrowsOnAScansThreadIsTheCause() throws IOException {
        Thread caller = Thread.currentThread();
        IOException thrown = new IOException("no route");
        storage.hook = (call, position) -> {
            if (Thread.currentThread() != caller) {
                throw thrown;
            }
        };
        assertSame(
                thrown,
                assertThrows(RangeioException.Io.class, () -> scan(manyFilesInStorage(), "id"))
                        .getCause());
    }

    @Test
    void aScanIsCancelledAndClosedFromAnyThread() throws Exception {
        try (ArrowScan scan = ArrowScan.open(manyFilesInStorage(), allocator)) {
            scan.cancel();
            assertThrows(RangeioException.Cancelled.class, scan::loadNextBatch);
        }
        for (int round = 0; round < 30; round++) {
            ArrowScan scan = ArrowScan.open(manyFilesInStorage(), allocator);
            Future<?> loading = onThread(() -> assertThrows(RangeioException.class, () -> {
                while (true) {
                    scan.loadNextBatch();
                }
            }));
            while (scan.recordsRead() < round * 1000) {
                Thread.yield();
            }
            scan.close();
            scan.close();
            loading.get();
            assertThrows(RangeioException.Closed.class, scan::loadNextBatch);
            assertEquals(0, storage.open.get());
        }
    }

    @Test
    void aCallbackMayCloseItsOwnScan() throws Exception {
        ArrowScan scan = ArrowScan.open(manyFilesInStorage(), allocator);
        storage.hook = (call, position) -> scan.close();
        assertThrows(RangeioException.class, scan::loadNextBatch);
        scan.close();
        while (storage.open.get() > 0) {
            Thread.sleep(1);
        }
    }
}
