package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.breakBlock;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamTest {
    @TempDir
    Path folder;

    @Test
    void aParallelStreamKeepsTheOrder() throws IOException {
        trips(folder.resolve("a.avro"), 0, 3000);
        trips(folder.resolve("b.avro"), 3000, 3001);
        AvroSource<Long> source = ids(folder).withMinBundleSize(0);
        assertEquals(range(0, 3001), source.stream().collect(Collectors.toList()));
        assertEquals(range(0, 3001), source.stream().parallel().collect(Collectors.toList()));
        assertEquals(3001, source.stream().parallel().count());
    }

    @Test
    void theSpliteratorReallySplitsOneFile() throws IOException {
        Spliterator<Long> second = ids(trips(folder, 3000)).withMinBundleSize(0).stream()
                .parallel()
                .spliterator();
        Spliterator<Long> first = second.trySplit();
        List<Long> read = new ArrayList<>();
        first.forEachRemaining(read::add);
        assertTrue(read.size() > 1000 && read.size() < 2000, "the first half has " + read.size());
        second.tryAdvance(read::add);
        assertNull(second.trySplit());
        second.forEachRemaining(read::add);
        assertEquals(range(0, 3000), read);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void damageIsReportedOrFailsTheStream(boolean isParallel) throws IOException {
        Path file = trips(folder, 1000);
        BlockInfo last = breakBlock(file, 99);
        BlockInfo middle = breakBlock(file, 50);
        AvroSource<Long> strict = ids(file).withMinBundleSize(0);
        AvroSource<Long> skipping = strict.withSkipDamage(true);

        List<Long> lost = new ArrayList<>();
        Stream<Long> stream = skipping.stream(damage -> lost.add(damage.range().start()));
        assertEquals(980, (isParallel ? stream.parallel() : stream).count());
        Collections.sort(lost);
        assertEquals(List.of(middle.offset(), last.offset()), lost);

        AvroSource<Long> onlyTheEnd = skipping.withRange(middle.offset() + 1, Long.MAX_VALUE);
        for (Stream<Long> failing : List.of(strict.stream(), skipping.stream(), onlyTheEnd.stream())) {
            try (failing) {
                UncheckedIOException error =
                        assertThrows(UncheckedIOException.class, (isParallel ? failing.parallel() : failing)::count);
                assertInstanceOf(RangeioException.Damaged.class, error.getCause());
            }
        }
    }

    @Test
    void aFailedIteratorNeverLooksFinished() throws IOException {
        Path file = trips(folder, 10);
        breakBlock(file, 0);
        Iterator<Long> iterator = ids(file).withSkipDamage(true).stream().iterator();
        assertThrows(UncheckedIOException.class, iterator::hasNext);
        assertThrows(UncheckedIOException.class, iterator::hasNext);
    }

    @Test
    void anEmptyFileFailsInParallelToo() throws IOException {
        AvroSource<Long> source = ids(Files.createFile(folder.resolve("empty.avro")));
        assertThrows(UncheckedIOException.class, source.stream().parallel()::count);
    }

    @Test
    void filesAreClosedAtTheEndOnFailureAndByClose() throws IOException {
        TestStorage storage = new TestStorage();
        AvroSource<Long> source = storage.idsOf(trips(folder, 1000)).withMinBundleSize(0);
        assertEquals(1000, source.stream().parallel().count());
        assertThrows(ArithmeticException.class, () -> source.stream().forEach(id -> Math.floorDiv(1, id - 5)));
        assertEquals(0, storage.open.get());
        try (Stream<Long> stream = source.stream()) {
            Iterator<Long> ids = stream.iterator();
            assertEquals(List.of(0L, 1L), List.of(ids.next(), ids.next()));
            assertEquals(1, storage.open.get());
        }
        assertEquals(0, storage.open.get());
    }

    @Test
    void anOperationThatStopsEarlyClosesTheFiles() throws IOException {
        TestStorage storage = new TestStorage();
        AvroSource<Long> source = storage.idsOf(trips(folder, 1000)).withMinBundleSize(0);
        List<Function<Stream<Long>, Long>> waysToFive = List.of(
                ids -> ids.skip(5).findFirst().orElseThrow(),
                ids -> ids.limit(5).collect(Collectors.counting()),
                ids -> ids.takeWhile(id -> id < 5).count(),
                ids -> ids.anyMatch(id -> id == 5) ? 5L : 0L,
                ids -> ids.mapToLong(id -> id).filter(id -> id == 5).findAny().orElseThrow(),
                ids -> ids.mapToInt(Long::intValue)
                        .asDoubleStream()
                        .boxed()
                        .limit(5)
                        .count());
        for (Function<Stream<Long>, Long> way : waysToFive) {
            for (Stream<Long> stream : List.of(source.stream(), source.stream().parallel())) {
                assertEquals(5, way.apply(stream));
                assertEquals(0, storage.open.get());
            }
        }
        assertThrows(ArithmeticException.class, () -> source.stream().anyMatch(id -> 1 / (id - 5) > 1));
        assertEquals(0, storage.open.get());
    }
}
