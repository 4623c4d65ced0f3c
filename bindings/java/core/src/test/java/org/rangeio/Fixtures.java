package org.rangeio;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;

/** Files written by Apache Avro, and ways to read them back. */
final class Fixtures {
    static final int PER_BLOCK = 10;
    static final Schema TRIP = SchemaBuilder.record("org.rangeio.generated.Trip")
            .fields()
            .requiredLong("id")
            .requiredString("zone")
            .endRecord();

    private Fixtures() {}

    /** Takes single quotes for double ones. */
    static Schema parse(String json) {
        return new Schema.Parser(NameValidator.NO_VALIDATION).parse(json.replace('\'', '"'));
    }

    static Path write(Path file, Schema schema, String codec, List<?> data) throws IOException {
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
            writer.setCodec(CodecFactory.fromString(codec))
                    .setMeta("origin", "test")
                    .create(schema, file.toFile());
            for (int i = 0; i < data.size(); i++) {
                writer.append(data.get(i));
                if ((i + 1) % PER_BLOCK == 0) {
                    writer.sync();
                }
            }
        }
        return file;
    }

    /** Trips with the ids from {@code first} up to {@code end}. */
    static Path trips(Path file, long first, long end) throws IOException {
        List<GenericRecord> records = new ArrayList<>();
        for (long id : range(first, end)) {
            records.add(new GenericRecordBuilder(TRIP)
                    .set("id", id)
                    .set("zone", "Zürich " + id)
                    .build());
        }
        return write(file, TRIP, "null", records);
    }

    static Path trips(Path folder, long count) throws IOException {
        return trips(folder.resolve("trips.avro"), 0, count);
    }

    static List<Long> range(long first, long end) {
        return LongStream.range(first, end).boxed().collect(Collectors.toList());
    }

    static AvroSource<Long> ids(AvroSource<GenericRecord> source) {
        return source.withParseFn(trip -> (Long) trip.get("id"));
    }

    static AvroSource<Long> ids(Path file) {
        return ids(AvroSource.from(file));
    }

    static List<FileInfo> listed(Path file) throws IOException {
        return List.of(new FileInfo(file.toString(), Files.size(file)));
    }

    static <T> List<T> drain(AvroReader<T> reader) throws IOException {
        List<T> records = new ArrayList<>();
        while (reader.advance()) {
            records.add(reader.current());
        }
        return records;
    }

    static <T> List<T> readAll(AvroSource<T> source) throws IOException {
        try (AvroReader<T> reader = source.createReader()) {
            return drain(reader);
        }
    }

    static List<BlockInfo> blocks(Path file) throws IOException {
        List<BlockInfo> blocks = new ArrayList<>();
        AvroSource.from(file).forEachBlock(blocks::add);
        return blocks;
    }

    /** Makes a block state one record fewer than it holds. */
    static BlockInfo breakBlock(Path file, int index) throws IOException {
        BlockInfo block = blocks(file).get(index);
        byte[] bytes = Files.readAllBytes(file);
        bytes[(int) block.offset()] -= 2;
        Files.write(file, bytes);
        return block;
    }

    @SuppressWarnings("unchecked")
    static <T extends Serializable> T copyOf(T value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static <T> Future<T> onThread(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }
}
