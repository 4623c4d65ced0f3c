package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.generic.GenericRecord;

/** Opens, reads and closes 100,000 times, and prints how much resident memory and how many descriptors that added. */
final class Cycles {
    private Cycles() {}

    public static void main(String[] args) throws Exception {
        Path file = Path.of(args[0]);
        run(file, 10_000);
        long descriptors = descriptors();
        // A leak shows in every round. A cleaner that falls behind on a busy machine raises the peak in one or two.
        long[] growth = new long[5];
        for (int round = 0; round < growth.length; round++) {
            long bytes = residentBytes();
            run(file, 100_000 / growth.length);
            growth[round] = (residentBytes() - bytes) * growth.length;
        }
        Arrays.sort(growth);
        System.out.println(growth[growth.length / 2] + " " + (descriptors() - descriptors));
    }

    private static void run(Path file, int cycles) throws Exception {
        List<FileInfo> files = List.of(new FileInfo(file.toString(), Files.size(file)));
        for (int i = 0; i < cycles; i++) {
            AvroSource<GenericRecord> source = i % 2 == 0
                    ? AvroSource.from(file)
                    : AvroSource.fromFiles(files, name -> Files.newByteChannel(Path.of(name)));
            try (AvroReader<GenericRecord> reader = source.withBatchRows(5).createReader()) {
                // It stops early, so that only closing releases the file.
                if (!reader.advance()
                        || reader.control().checkpoint().descriptor().isEmpty()) {
                    throw new AssertionError("nothing was read");
                }
            }
            // Sources wait for the collector, so a regular one keeps their number the same throughout.
            if (i % 1000 == 0) {
                System.gc();
            }
        }
    }

    private static long residentBytes() throws Exception {
        Path status = Path.of("/proc/self/status");
        byte[] kibibytes = Files.exists(status)
                ? Files.readString(status)
                        .replaceAll("(?s).*VmRSS:(.*?)kB.*", "$1")
                        .getBytes(UTF_8)
                : new ProcessBuilder(
                                "ps",
                                "-o",
                                "rss=",
                                "-p",
                                "" + ProcessHandle.current().pid())
                        .start()
                        .getInputStream()
                        .readAllBytes();
        return Long.parseLong(new String(kibibytes, UTF_8).trim()) << 10;
    }

    private static long descriptors() {
        return new File("/dev/fd").list().length;
    }
}
