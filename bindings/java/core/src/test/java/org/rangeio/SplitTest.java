package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.blocks;
import static org.rangeio.Fixtures.drain;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.onThread;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SplitTest {
    @TempDir
    Path folder;

    @Test
    void aCutAtAnyByteLosesNothing() throws IOException {
        AvroSource<Long> source = ids(trips(folder, 35));
        for (long cut = 0; cut <= source.estimatedSize() + 1; cut++) {
            List<Long> read = readAll(source.withRange(0, cut));
            read.addAll(readAll(source.withRange(cut, Long.MAX_VALUE)));
            assertEquals(range(0, 35), read, "cut at " + cut);
        }
    }

    @Test
    void splitsARunningReader() throws IOException {
        Path file = trips(folder, 100);
        try (AvroReader<Long> reader = ids(file).createReader()) {
            ReadControl<Long> control = reader.control();
            assertEquals(Optional.empty(), control.splitAtFraction(0.5));
            reader.advance();
            assertEquals(
                    range(90, 100),
                    readAll(control.splitAtOffset(blocks(file).get(9).offset()).get()));
            AvroSource<Long> third = control.splitAtFraction(0.7).get();
            AvroSource<Long> second = control.splitRemainder(0.5).get();
            List<Long> read = drain(reader);
            read.add(0, 0L);
            assertEquals(read, readAll(control.source()));
            assertTrue(read.addAll(readAll(second)) && read.addAll(readAll(third)));
            assertEquals(range(0, 90), read);
            assertEquals(Optional.empty(), control.splitRemainder(0.5));
        }
    }

    @Test
    void splitsRaceAgainstReading() throws Exception {
        AvroSource<Long> source = ids(trips(folder, 2000));
        Random random = new Random(1);
        for (int accepted = 0; accepted < 200; ) {
            try (AvroReader<Long> reader = source.createReader()) {
                Future<List<Long>> reading = onThread(() -> drain(reader));
                List<AvroSource<Long>> rests = new ArrayList<>();
                while (!reading.isDone()) {
                    reader.control()
                            .splitRemainder(0.5 + random.nextDouble() / 2)
                            .ifPresent(rest -> rests.add(0, rest));
                }
                List<Long> read = reading.get();
                for (AvroSource<Long> rest : rests) {
                    read.addAll(readAll(rest));
                }
                assertEquals(range(0, 2000), read);
                accepted += Math.min(rests.size(), 2);
            }
        }
    }

    @Test
    void checkpointsRaceAgainstReading() throws Exception {
        AvroSource<Long> source = ids(trips(folder, 2000));
        for (int midway = 0; midway < 100; ) {
            try (AvroReader<Long> reader = source.createReader()) {
                Future<List<Long>> reading = onThread(() -> drain(reader));
                while (!reading.isDone()) {
                    long before = reader.control().recordsTaken();
                    AvroSource<Long> rest = reader.control().checkpoint();
                    long after = reader.control().recordsTaken();
                    if (before > 0 && after < 2000) {
                        List<Long> left = readAll(rest);
                        assertTrue(before <= left.get(0) && left.get(0) <= after);
                        assertEquals(range(left.get(0), 2000), left);
                        midway++;
                    }
                }
            }
        }
    }

    @Test
    void aCheckpointAfterAnyRecordHoldsTheRest() throws IOException {
        trips(folder.resolve("a.avro"), 0, 25);
        trips(folder.resolve("b.avro"), 25, 40);
        try (AvroReader<Long> reader = ids(folder).withBatchRows(4).createReader()) {
            long taken = 0;
            do {
                String descriptor = reader.control().checkpoint().descriptor();
                assertEquals(range(taken++, 40), readAll(ids(AvroSource.fromDescriptor(descriptor))));
            } while (reader.advance());
            assertEquals(41, taken);
        }
    }

    @Test
    void progressCountsTheRecordsTaken() throws IOException {
        try (AvroReader<Long> reader = ids(trips(folder, 25)).createReader()) {
            double last = reader.control().progress().fractionConsumed().getAsDouble();
            assertEquals(0, last);
            while (reader.advance()) {
                Progress progress = reader.control().progress();
                assertTrue(progress.fractionConsumed().getAsDouble() > last);
                assertEquals(OptionalLong.of(reader.current() / 10), progress.splitPointsConsumed());
                assertEquals(
                        reader.current() < 20 ? OptionalLong.empty() : OptionalLong.of(1),
                        progress.splitPointsRemaining());
                last = progress.fractionConsumed().getAsDouble();
            }
            assertEquals(1, last, 1e-9);
        }
    }

    @Test
    void theCallersTrackerDecidesWhichBlocksAreRead() throws IOException {
        Path file = trips(folder, 50);
        List<BlockInfo> blocks = blocks(file);
        try (AvroReader<Long> reader = ids(file).createReader()) {
            for (int id = 0; id < 20; id++) {
                assertEquals(OptionalLong.of(blocks.get(id / 10).offset()), reader.nextOffset());
                reader.advance();
            }
            reader.endAt(reader.nextOffset().getAsLong());
            assertFalse(reader.advance());
            assertEquals(OptionalLong.empty(), reader.nextOffset());
            assertEquals(range(0, 20), readAll(reader.control().source()));
        }
    }
}
