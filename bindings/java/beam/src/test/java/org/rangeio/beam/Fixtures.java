package org.rangeio.beam;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DatumWriter;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.SourceTestUtils;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.junit.jupiter.api.function.Executable;

/** Files written by Apache Avro, and ways to read them back. */
final class Fixtures {
    static final PipelineOptions OPTIONS = PipelineOptionsFactory.create();
    static final Schema ROW = parse(
            "{'type':'record','name':'Row','fields':[{'name':'id','type':'long'},{'name':'data','type':'bytes'}]}");

    private static final byte[] MARKER = "0123456789abcdef".getBytes(US_ASCII);

    static {
        FileSystems.setDefaultPipelineOptions(OPTIONS);
    }

    private Fixtures() {}

    /** Not a lambda, so that Beam can infer its coder. */
    static final class Id implements SerializableFunction<GenericRecord, Long> {
        private static final long serialVersionUID = 1;

        @Override
        public Long apply(GenericRecord row) {
            return (Long) row.get("id");
        }
    }

    /** Takes single quotes for double ones. */
    static Schema parse(String json) {
        return new Schema.Parser().parse(json.replace('\'', '"'));
    }

    static <T> byte[] write(DatumWriter<T> datums, Schema schema, String codec, int perBlock, List<T> records)
            throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataFileWriter<T> writer = new DataFileWriter<>(datums)) {
            writer.setCodec(CodecFactory.fromString(codec)).create(schema, bytes, MARKER);
            for (int i = 0; i < records.size(); i++) {
                writer.append(records.get(i));
                if ((i + 1) % perBlock == 0) {
                    writer.sync();
                }
            }
        }
        return bytes.toByteArray();
    }

    static GenericRecord row(long id, byte[] data) {
        return new GenericRecordBuilder(ROW)
                .set("id", id)
                .set("data", ByteBuffer.wrap(data))
                .build();
    }

    static byte[] file(int perBlock, List<GenericRecord> rows) throws IOException {
        return write(new GenericDatumWriter<>(ROW), ROW, "null", perBlock, rows);
    }

    /** A file with the ids from {@code first} up to {@code end}. */
    static byte[] rows(long first, long end, int perBlock) throws IOException {
        return file(
                perBlock,
                range(first, end).stream().map(id -> row(id, new byte[14])).collect(Collectors.toList()));
    }

    /** Rows 0 to 11 in threes, with blocks of no records before, between and behind them. */
    static byte[] withEmptyBlocks() throws IOException {
        byte[] header = rows(0, 0, 1);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(header);
        for (int first = 0; first <= 12; first += 3) {
            for (int empty = 0; empty <= first % 2; empty++) {
                bytes.write(new byte[] {0, 0});
                bytes.write(MARKER);
            }
            byte[] file = rows(first, Math.min(first + 3, 12), 3);
            bytes.write(file, header.length, file.length - header.length);
        }
        return bytes.toByteArray();
    }

    /** Rows 0 to 3, a block each. The data of one holds a marker and a whole block, of row -1. */
    static byte[] withImitation(int holder) throws IOException {
        byte[] fake = rows(-1, 0, 1);
        int from = rows(0, 0, 1).length - MARKER.length;
        byte[] data =
                ByteBuffer.allocate(100).put(fake, from, fake.length - from).array();
        return file(
                1,
                range(0, 4).stream()
                        .map(id -> row(id, id == holder ? data : new byte[1]))
                        .collect(Collectors.toList()));
    }

    /** Renames over a file another of the same size and time, which has a marker of its own as any new file does. */
    static void replaceByLookalike(Path path) throws IOException {
        byte[] bytes = Files.readAllBytes(path);
        seams(bytes).forEach(seam -> bytes[seam - 1]++);
        Path other = Files.write(path.resolveSibling("other"), bytes);
        Files.setLastModifiedTime(other, Files.getLastModifiedTime(path));
        Files.move(other, path, StandardCopyOption.ATOMIC_MOVE);
    }

    /** The offset after each marker, which is that of a block or the file's end. */
    static List<Integer> seams(byte[] file) {
        List<Integer> seams = new ArrayList<>();
        for (int at = 0; at + MARKER.length <= file.length; at++) {
            if (ByteBuffer.wrap(file, at, MARKER.length).equals(ByteBuffer.wrap(MARKER))) {
                seams.add(at + MARKER.length);
            }
        }
        return seams;
    }

    static List<Long> range(long first, long end) {
        return LongStream.range(first, end).boxed().collect(Collectors.toList());
    }

    /** Stores a file under a new name. */
    static Metadata stored(byte[] file) throws IOException {
        return FileSystems.matchSingleFileSpec(MemoryFileSystem.put(MemoryFileSystem.newFolder() + "a.avro", file));
    }

    /** Stores three files, with rows 0 to 599, and returns their pattern. */
    static String threeFiles() throws IOException {
        String folder = MemoryFileSystem.newFolder();
        for (int i = 0; i < 3; i++) {
            MemoryFileSystem.put(folder + i + ".avro", rows(200 * i, 200 * (i + 1), 10));
        }
        return folder + "*";
    }

    static AvroSource<Long> ids(Metadata file) {
        return ids(AvroSource.from(file));
    }

    static AvroSource<Long> ids(AvroSource<GenericRecord> source) {
        return source.withParseFn(new Id(), VarLongCoder.of()).withMinBundleSize(0);
    }

    static <T> List<T> read(BoundedSource<T> source) throws IOException {
        return SourceTestUtils.readFromSource(source, OPTIONS);
    }

    /** The words may be in a cause, because Beam wraps failures. */
    static void assertFails(String words, Executable action) {
        StringBuilder said = new StringBuilder();
        for (Throwable cause = assertThrows(Exception.class, action); cause != null; cause = cause.getCause()) {
            said.append(cause).append('\n');
        }
        assertTrue(said.toString().contains(words), said::toString);
    }
}
