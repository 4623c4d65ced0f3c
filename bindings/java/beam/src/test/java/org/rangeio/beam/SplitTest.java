package org.rangeio.beam;

import static org.apache.beam.sdk.testing.SourceTestUtils.assertSourcesEqualReferenceSource;
import static org.apache.beam.sdk.testing.SourceTestUtils.assertSplitAtFractionExhaustive;
import static org.apache.beam.sdk.testing.SourceTestUtils.assertSplitAtFractionFails;
import static org.apache.beam.sdk.testing.SourceTestUtils.assertSplitAtFractionSucceedsAndConsistent;
import static org.apache.beam.sdk.testing.SourceTestUtils.assertUnstartedReaderReadsSameAsItsSource;
import static org.apache.beam.sdk.testing.SourceTestUtils.readFromStartedReader;
import static org.apache.beam.sdk.testing.SourceTestUtils.readFromUnstartedReader;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.Fixtures.OPTIONS;
import static org.rangeio.beam.Fixtures.ROW;
import static org.rangeio.beam.Fixtures.ids;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.read;
import static org.rangeio.beam.Fixtures.rows;
import static org.rangeio.beam.Fixtures.stored;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.BlockBasedSource.BlockBasedReader;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.io.BoundedSource.BoundedReader;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.junit.jupiter.api.Test;

/** The source's static and dynamic splits, and its progress. */
class SplitTest {
    @Test
    void beamsExhaustiveCheck() throws Exception {
        assertSplitAtFractionExhaustive(AvroSource.from(stored(rows(0, 20, 5))).withSchema(ROW), OPTIONS);
    }

    @Test
    void beamsExhaustiveCheckAcrossEmptyBlocks() throws Exception {
        AvroSource<Long> source = ids(stored(Fixtures.withEmptyBlocks()));
        assertEquals(range(0, 12), read(source));
        assertSplitAtFractionExhaustive(source, OPTIONS);
    }

    @Test
    void aSplitSucceedsOnlyAheadOfTheCurrentBlock() throws Exception {
        AvroSource<Long> source = ids(stored(rows(0, 1000, 100)));
        assertSplitAtFractionFails(source, 0, 0.7, OPTIONS);
        assertSplitAtFractionFails(source, 333, 0.2, OPTIONS);
        assertSplitAtFractionFails(source, 1000, 1.0, OPTIONS);
        assertSplitAtFractionSucceedsAndConsistent(source, 1, 0.7, OPTIONS);
        assertSplitAtFractionSucceedsAndConsistent(source, 100, 0.05, OPTIONS);
        assertSplitAtFractionSucceedsAndConsistent(source, 1000, 0.999, OPTIONS);
    }

    @Test
    void staticSplitsOfAPatternEqualIt() throws Exception {
        AvroSource<GenericRecord> source =
                AvroSource.from(Fixtures.threeFiles()).withMinBundleSize(0);
        List<? extends BoundedSource<GenericRecord>> pieces = source.split(150, OPTIONS);
        assertTrue(pieces.size() > 60);
        assertEquals(600, read(source).size());
        assertSourcesEqualReferenceSource(source, pieces, OPTIONS);
        assertUnstartedReaderReadsSameAsItsSource(pieces.get(2).createReader(OPTIONS), OPTIONS);
    }

    @Test
    void anyCutKeepsEveryRecord() throws Exception {
        Metadata file = stored(Fixtures.withEmptyBlocks());
        for (long cut = 0; cut <= file.sizeBytes() + 20; cut++) {
            List<Long> found = read(ids(file).createForSubrangeOfFile(file, 0, cut));
            long end = cut % 2 == 0 ? Long.MAX_VALUE : file.sizeBytes() + 20;
            found.addAll(read(ids(file).createForSubrangeOfFile(file, cut, end)));
            assertEquals(range(0, 12), found, "cut at " + cut);
        }
    }

    @Test
    void progressAndSplitsEqualBeams() throws Exception {
        Metadata file = stored(rows(0, 19, 2));
        var beams = org.apache.beam.sdk.extensions.avro.io.AvroSource.from(file)
                .withParseFn(new Fixtures.Id(), VarLongCoder.of());
        long size = file.sizeBytes();
        for (long[] range : new long[][] {{0, size}, {200, size - 60}, {0, Long.MAX_VALUE}, {0, 2 * size}, {5, 9}}) {
            for (int splitAfter : new int[] {-1, 1, 4}) {
                assertEquals(
                        trace(beams.createForSubrangeOfFile(file, range[0], range[1]), splitAfter),
                        trace(ids(file).createForSubrangeOfFile(file, range[0], range[1]), splitAfter),
                        Arrays.toString(range) + " split after " + splitAfter);
            }
        }
    }

    private static List<String> trace(BoundedSource<Long> source, int splitAfter) throws IOException {
        List<String> seen = new ArrayList<>();
        BlockBasedReader<Long> reader = (BlockBasedReader<Long>) source.createReader(OPTIONS);
        try (reader) {
            assertThrows(NoSuchElementException.class, reader::getCurrent);
            seen.add(progress(reader));
            int count = 0;
            for (boolean more = reader.start(); more; more = reader.advance()) {
                if (++count == splitAfter) {
                    seen.add(reader.splitAtFraction(0.6) + " leaves " + reader.getCurrentSource());
                }
                seen.add(reader.getCurrent() + " in " + reader.getCurrentBlockOffset() + "+"
                        + reader.getCurrentBlockSize() + " " + reader.isAtSplitPoint() + " " + progress(reader));
            }
        }
        seen.add(progress(reader));
        return seen;
    }

    private static String progress(BoundedReader<?> reader) {
        return String.format(
                "%.9f %d %d",
                reader.getFractionConsumed(), reader.getSplitPointsConsumed(), reader.getSplitPointsRemaining());
    }

    @Test
    void splitsAndProgressDoNotWaitForStorage() throws Exception {
        List<GenericRecord> large = new ArrayList<>();
        range(0, 40).forEach(id -> large.add(Fixtures.row(id, new byte[200_000])));
        Metadata file = stored(Fixtures.file(1, large));
        AtomicReference<BoundedSource<Long>> rest = new AtomicReference<>();
        try (BoundedReader<Long> reader = ids(file).createReader(OPTIONS)) {
            assertTrue(reader.start());
            // The read waits for the other thread, so a lock that both needed would hang the test.
            MemoryFileSystem.get(file.resourceId()).hook = position -> {
                if (rest.get() == null) {
                    rest.set(CompletableFuture.supplyAsync(
                                    () -> reader.getFractionConsumed() > 0 ? reader.splitAtFraction(0.8) : null)
                            .join());
                }
            };
            List<Long> found = new ArrayList<>(List.of(reader.getCurrent()));
            found.addAll(readFromStartedReader(reader));
            assertNotNull(rest.get());
            found.addAll(read(rest.get()));
            assertEquals(range(0, 40), found);
        }
    }

    @Test
    void aSplitCannotTakeABlockThatIsBeingClaimed() throws Exception {
        AtomicReference<BoundedReader<Long>> running = new AtomicReference<>();
        List<BoundedSource<Long>> answers = new ArrayList<>();
        // The function runs after the second block is begun, and before Beam's tracker claims it.
        AvroSource<Long> source = AvroSource.from(stored(rows(0, 30, 10)))
                .withParseFn(
                        row -> {
                            if (row.get("id").equals(10L)) {
                                answers.add(running.get().splitAtFraction(0.2));
                            }
                            return (Long) row.get("id");
                        },
                        VarLongCoder.of());
        try (BoundedReader<Long> reader = source.createReader(OPTIONS)) {
            running.set(reader);
            assertEquals(range(0, 30), readFromUnstartedReader(reader));
        }
        assertEquals(Collections.singletonList(null), answers);
    }

    @Test
    void aFileThatSeeksSlowlyStaysWhole() throws Exception {
        String name = stored(rows(0, 100, 10)).resourceId().toString();
        MemoryFileSystem.get(name).isSeekEfficient = false;
        AvroSource<Long> source = ids(FileSystems.matchSingleFileSpec(name));
        assertEquals(1, source.split(100, OPTIONS).size());
        try (BoundedReader<Long> reader = source.createReader(OPTIONS)) {
            assertTrue(reader.start());
            assertNull(reader.splitAtFraction(0.5));
            assertEquals(range(1, 100), readFromStartedReader(reader));
        }
    }

    @Test
    void noChannelStaysOpen() throws Exception {
        String pattern = Fixtures.threeFiles();
        read(AvroSource.from(pattern));
        BoundedReader<GenericRecord> abandoned =
                AvroSource.from(pattern.replace("*", "1.avro")).createReader(OPTIONS);
        assertTrue(abandoned.start());
        double fraction = abandoned.getFractionConsumed();
        abandoned.close();
        abandoned.close();
        assertEquals(fraction, abandoned.getFractionConsumed());
        for (Metadata file : FileSystems.match(pattern).metadata()) {
            assertEquals(0, MemoryFileSystem.get(file.resourceId()).openChannels.get());
        }
    }
}
