package manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.rangeio.ArrowScan;
import org.rangeio.AvroReader;
import org.rangeio.AvroSource;
import org.rangeio.FileInfo;
import org.rangeio.Log;
import org.rangeio.Message;
import org.rangeio.Publisher;
import org.rangeio.Received;
import org.rangeio.Storage;
import org.rangeio.Subscriber;

/**
 * The code in README.md and docs/using/java.md, outside the library's package as a user's is. It names files in the
 * working folder, so PagesTest runs it as a process.
 */
public final class ManualExamples {
    private static final Path SAMPLE = Path.of("trips/trips.avro");

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    private ManualExamples() {
        System.setOut(new PrintStream(output, true, UTF_8));
    }

    /** Runs every method that has no modifier, so that none can be forgotten. */
    public static void main(String[] args) throws ReflectiveOperationException {
        for (Method example : ManualExamples.class.getDeclaredMethods()) {
            if (example.getModifiers() == 0) {
                example.invoke(new ManualExamples());
            }
        }
    }

    private static AvroSource<GenericRecord> sample() {
        return AvroSource.from(SAMPLE);
    }

    private List<String> printed() {
        return output.toString(UTF_8).lines().collect(Collectors.toList());
    }

    private Stream<Long> printedNumbers() {
        return printed().stream().map(Long::valueOf);
    }

    void readme() throws IOException {
        try (AvroReader<GenericRecord> reader = AvroSource.from("trips/*.avro").createReader()) {
            while (reader.advance()) System.out.println(reader.current().get("fare"));
        }

        assertEquals(2000, printed().size());
        assertEquals("5.75", printed().get(0));
    }

    void reading() throws IOException {
        AvroSource<GenericRecord> trips = AvroSource.from("trips/*.avro").withColumns("id", "fare");
        try (AvroReader<GenericRecord> reader = trips.createReader()) {
            while (reader.advance()) {
                System.out.println(reader.current().get("fare") + " at " + reader.position());
            }
        }
        try (Stream<Double> fares = trips.withParseFn(trip -> (Double) trip.get("fare")).stream()) {
            System.out.println(fares.parallel().mapToDouble(fare -> fare).sum());
        }

        assertEquals(2001, printed().size());
        assertTrue(printed().get(0).startsWith("5.75 at trips/trips.avro: block at offset "));
        assertEquals("39250.0", printed().get(2000));
    }

    void decimals() throws IOException {
        AvroSource<GenericRecord> trips = oneFareInCents(125);

        AvroSource<GenericRecord> withDecimals = trips.withDatumReaderFactory(schema -> {
            GenericData model = new GenericData();
            model.addLogicalTypeConversion(new Conversions.DecimalConversion());
            return new GenericDatumReader<>(schema, schema, model);
        });

        assertEquals(
                List.of(new BigDecimal("1.25")),
                withDecimals.stream().map(trip -> trip.get("fare")).collect(Collectors.toList()));
    }

    private static AvroSource<GenericRecord> oneFareInCents(int cents) throws IOException {
        Schema decimal = LogicalTypes.decimal(3, 2).addToSchema(Schema.create(Schema.Type.BYTES));
        Schema schema = SchemaBuilder.record("Trip")
                .fields()
                .name("fare")
                .type(decimal)
                .noDefault()
                .endRecord();
        ByteBuffer fare = ByteBuffer.allocate(Integer.BYTES).putInt(0, cents);
        try (DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
            writer.create(schema, new File("decimal.avro"));
            writer.append(new GenericRecordBuilder(schema).set("fare", fare).build());
        }
        return AvroSource.from("decimal.avro");
    }

    void splitting() throws IOException {
        AvroSource<GenericRecord> trips = sample();

        Queue<AvroSource<GenericRecord>> work = new ArrayDeque<>(trips.split(64 << 20));
        while (!work.isEmpty()) {
            try (AvroReader<GenericRecord> reader = work.remove().createReader()) {
                while (reader.advance()) {
                    System.out.println(reader.current().get("id"));
                    if (work.isEmpty()) {
                        reader.control().splitRemainder(0.5).ifPresent(work::add);
                    }
                }
            }
        }

        assertEquals(
                LongStream.rangeClosed(1, 2000).boxed().collect(Collectors.toList()),
                printedNumbers().sorted().collect(Collectors.toList()));
    }

    void checkpoint() throws IOException {
        AvroSource<GenericRecord> trips = sample();

        String saved;
        try (AvroReader<GenericRecord> reader = trips.createReader()) {
            reader.advance();
            saved = reader.control().checkpoint().descriptor();
        }
        AvroSource<GenericRecord> rest = AvroSource.fromDescriptor(saved);

        assertEquals(1999, rest.stream().count());
    }

    void storage() throws IOException {
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(Path.of("trips.zip")))) {
            out.putNextEntry(new ZipEntry("trips.avro"));
            Files.copy(SAMPLE, out);
        }

        try (FileSystem zip = FileSystems.newFileSystem(Path.of("trips.zip"), (ClassLoader) null)) {
            System.out.println(AvroSource.from(zip.getPath("trips.avro")).stream()
                    .findFirst()
                    .isPresent());
        }

        try (FileSystem zip = FileSystems.newFileSystem(Path.of("trips.zip"), (ClassLoader) null)) {
            List<FileInfo> files = List.of(new FileInfo("trips.avro", Files.size(zip.getPath("trips.avro"))));
            Storage storage = name -> Files.newByteChannel(zip.getPath(name));
            System.out.println(AvroSource.fromFiles(files, storage).stream().count());
        }

        assertEquals(List.of("true", "2000"), printed());
    }

    void arrow() throws IOException {
        AvroSource<GenericRecord> trips = sample();

        try (BufferAllocator allocator = new RootAllocator();
                ArrowScan scan = ArrowScan.open(trips.withThreads(4), allocator)) {
            while (scan.loadNextBatch()) {
                System.out.println(scan.getVectorSchemaRoot().getRowCount());
            }
        }

        assertEquals(2000, printedNumbers().reduce(0L, Long::sum));
    }

    void damage() throws IOException {
        byte[] bytes = Files.readAllBytes(SAMPLE);
        AvroSource<GenericRecord> trips = AvroSource.fromBytes(ByteBuffer.wrap(bytes, 0, bytes.length - 20));

        long kept = trips.withSkipDamage(true).stream(damage -> System.err.println(damage))
                .count();

        assertEquals(1950, kept);
    }

    void log() throws IOException {
        try (Log log = Log.open("rangeio.db")) {
            log.createTopic("orders", 4);
            log.createSubscription("billing", "orders");

            try (Publisher publisher = log.publisher("orders", Map.of("add_uuids", "true"))) {
                publisher.publish(Message.of("two coffees").withKey("table-7").withAttribute("waiter", "Ana"));
            }

            try (Subscriber subscriber = log.subscriber("billing", Map.of("deduplicate", "true"))) {
                for (Optional<List<Received>> batch; (batch = subscriber.next()).isPresent(); ) {
                    for (Received received : batch.get()) {
                        System.out.println(new String(received.message().data().orElseThrow(), UTF_8));
                    }
                    subscriber.commit();
                }
            }
        }

        assertEquals(List.of("two coffees"), printed());
    }
}
