package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.rows;
import static org.rangeio.beam.Fixtures.seams;
import static org.rangeio.beam.Fixtures.stored;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.io.Compression;
import org.apache.beam.sdk.io.FileIO.ReadableFile;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.ReadAllViaFileBasedSource.ReadFileRangesFnExceptionHandler;
import org.apache.beam.sdk.io.ReadableFileCoder;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.MetadataCoder;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.DoFn.OutputReceiver;
import org.apache.beam.sdk.transforms.splittabledofn.OffsetRangeTracker;
import org.apache.beam.sdk.transforms.splittabledofn.SplitResult;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.values.OutputBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.RangeioException;

/** Plays the runner to the splittable {@code DoFn}, to choose where it is split. */
class ReadRangeFnTest {
    private static final Decoding<Long> IDS = Decoding.GENERIC.withParseFn(new Fixtures.Id());

    private final List<Long> found = new ArrayList<>();
    private final List<Exception> handled = new ArrayList<>();
    private ReadRangeFn<Long> fn = new ReadRangeFn<>(IDS, new ReadFileRangesFnExceptionHandler());

    private final class Forgiving extends ReadFileRangesFnExceptionHandler {
        private static final long serialVersionUID = 1;

        @Override
        public boolean apply(ReadableFile file, OffsetRange range, Exception e) {
            handled.add(e);
            return false;
        }
    }

    private static <T> OutputReceiver<T> receiver(Consumer<T> consumer) {
        return new OutputReceiver<>() {
            @Override
            public void output(T value) {
                consumer.accept(value);
            }

            @Override
            public OutputBuilder<T> builder(T value) {
                throw new UnsupportedOperationException();
            }
        };
    }

    /** The file's ranges, as they are after a shuffle. */
    private static List<FileRange> cut(Metadata file, long bytes) throws IOException {
        // Only its coder makes a ReadableFile, and that drops the modification time as it does in a pipeline.
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        MetadataCoder.of().encode(file, encoded);
        VarIntCoder.of().encode(Compression.UNCOMPRESSED.ordinal(), encoded);
        ReadableFile readable = CoderUtils.decodeFromByteArray(ReadableFileCoder.of(), encoded.toByteArray());
        List<FileRange> ranges = new ArrayList<>();
        new CutFileFn(bytes).process(readable, receiver(ranges::add));
        List<FileRange> shuffled = new ArrayList<>();
        for (FileRange range : ranges) {
            shuffled.add(CoderUtils.clone(new FileRange.Coder(), range));
        }
        return shuffled;
    }

    private static FileRange whole(Metadata file) throws IOException {
        return cut(file, Long.MAX_VALUE).get(0);
    }

    /** Asks for a split at each record, unless the fraction is negative. Returns how many were granted. */
    private int run(FileRange element, DoubleSupplier fractions) throws IOException {
        Deque<OffsetRange> work = new ArrayDeque<>(List.of(fn.initialRestriction(element)));
        int splits = -1;
        for (; !work.isEmpty(); splits++) {
            OffsetRangeTracker tracker = fn.newTracker(element, work.pop());
            fn.process(element, tracker, receiver(id -> {
                found.add(id);
                double fraction = fractions.getAsDouble();
                SplitResult<OffsetRange> split = fraction < 0 ? null : tracker.trySplit(fraction);
                if (split != null) {
                    work.push(split.getResidual());
                }
            }));
            tracker.checkDone();
            assertNull(tracker.trySplit(0));
        }
        return splits;
    }

    @Test
    void aCheckpointAfterEveryBlock() throws IOException {
        assertEquals(10, run(whole(stored(rows(0, 100, 10))), () -> 0));
        assertEquals(range(0, 100), found);
    }

    @Test
    void randomSplitsOfRandomRanges() throws IOException {
        Metadata file = stored(Fixtures.withEmptyBlocks());
        Random random = new Random(1);
        int splits = 0;
        for (int trial = 0; trial < 100; trial++) {
            found.clear();
            for (FileRange range : cut(file, 20 + random.nextInt(600))) {
                splits += run(range, () -> 2 * random.nextDouble() - 1);
            }
            assertEquals(range(0, 12), found, "trial " + trial);
        }
        assertTrue(splits > 100);
    }

    @Test
    void aCheckpointBeforeTheFirstClaim() throws IOException {
        FileRange element = cut(stored(rows(0, 100, 10)), 500).get(1);
        OffsetRangeTracker tracker = fn.newTracker(element, element.range);
        assertEquals(element.range, tracker.trySplit(0).getResidual());
        fn.process(element, tracker, receiver(found::add));
        tracker.checkDone();
        assertEquals(List.of(), found);
    }

    @Test
    void filesWithoutRecords() throws IOException {
        assertEquals(List.of(), cut(stored(new byte[0]), 100));
        run(whole(stored(rows(0, 0, 1))), () -> 0);
        assertEquals(List.of(), found);
    }

    @Test
    void aFileThatSeeksSlowlyStaysWhole() throws IOException {
        String name = stored(rows(0, 100, 10)).resourceId().toString();
        MemoryFileSystem.get(name).isSeekEfficient = false;
        assertEquals(0, run(cut(FileSystems.matchSingleFileSpec(name), 100).get(0), () -> 0.5));
        assertEquals(range(0, 100), found);
    }

    @Test
    void aCheckpointBeforeDataThatImitatesABlock() throws IOException {
        for (int holder : new int[] {1, 3}) {
            FileRange element = whole(stored(Fixtures.withImitation(holder)));
            found.clear();
            assertFails("imitates a block", () -> run(element, () -> 0));
            assertEquals(range(0, holder + 1), found);
        }
    }

    @Test
    void damageFailsUnlessTheHandlerForgivesIt() throws IOException {
        byte[] bytes = rows(0, 30, 10);
        bytes[seams(bytes).get(1)] -= 2;
        FileRange element = whole(stored(bytes));
        assertThrows(RangeioException.Damaged.class, () -> run(element, () -> -1));

        found.clear();
        fn = new ReadRangeFn<>(IDS, new Forgiving());
        run(element, () -> -1);
        assertEquals(range(0, 10), found);
        assertEquals(1, handled.size());
    }

    @Test
    void aFileOverwrittenDuringTheReadIsNoDamageToForgive() throws IOException {
        fn = new ReadRangeFn<>(IDS, new Forgiving());
        Metadata file = stored(rows(0, 1000, 10));
        MemoryFileSystem.File open = MemoryFileSystem.get(file.resourceId());
        open.hook = position -> {
            if (position > file.sizeBytes() / 2) {
                Arrays.fill(open.bytes, (byte) 1);
                MemoryFileSystem.put(file.resourceId().toString(), open.bytes);
            }
        };
        FileRange element = whole(file);
        assertThrows(RangeioException.Changed.class, () -> run(element, () -> -1));
        assertEquals(List.of(), handled);
    }

    @Test
    void rangesOfALocalFileRefuseAnotherOfTheSameSizeAndTime(@TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("a.avro"), rows(0, 30, 10));
        List<FileRange> ranges = cut(FileSystems.matchSingleFileSpec(path.toString()), 300);
        run(ranges.get(0), () -> -1);
        Fixtures.replaceByLookalike(path);
        assertThrows(RangeioException.Changed.class, () -> run(ranges.get(1), () -> -1));
    }

    @Test
    void theHandlerCannotDropSoundData() throws IOException {
        fn = new ReadRangeFn<>(IDS, new Forgiving());
        Metadata file = stored(rows(0, 30, 10));
        FileRange element = whole(file);
        OutputReceiver<Long> failing = receiver(id -> {
            throw new IllegalStateException("a later step");
        });
        assertFails("a later step", () -> fn.process(element, fn.newTracker(element, element.range), failing));

        MemoryFileSystem.get(file.resourceId()).hook = position -> {
            throw new IOException("the connection broke");
        };
        assertThrows(RangeioException.Io.class, () -> run(element, () -> -1));
        MemoryFileSystem.put(file.resourceId().toString(), rows(30, 60, 10));
        assertThrows(RangeioException.Changed.class, () -> run(element, () -> -1));
        MemoryFileSystem.remove(file.resourceId());
        assertThrows(RangeioException.NotFound.class, () -> run(element, () -> -1));
        assertEquals(List.of(), handled);
    }
}
