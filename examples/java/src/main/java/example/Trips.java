package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import org.apache.avro.generic.GenericRecord;
import org.rangeio.AvroReader;
import org.rangeio.AvroSource;

/** Reads examples/trips.avro, stops partway, and goes on from a checkpoint that any language made. */
public final class Trips {
    private Trips() {}

    public static void main(String[] args) {
        try (Writer out = new BufferedWriter(new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8))) {
            if (args.length == 2 && args[0].equals("read")) {
                print(AvroSource.from(args[1]), out);
            } else if (args.length == 3 && args[0].equals("checkpoint") && args[2].matches("\\d{1,18}")) {
                out.write(checkpoint(args[1], Long.parseLong(args[2])) + "\n");
            } else if (args.length == 2 && args[0].equals("resume")) {
                print(AvroSource.fromDescriptor(args[1]), out);
            } else {
                System.err.println("usage: read FILE | checkpoint FILE N | resume DESCRIPTOR");
                System.exit(2);
            }
        } catch (IOException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private static void print(AvroSource<GenericRecord> trips, Writer out) throws IOException {
        try (AvroReader<GenericRecord> reader = trips.createReader()) {
            while (reader.advanceReusing()) {
                GenericRecord trip = reader.current();
                out.write(trip.get("id") + " " + trip.get("zone") + "\n");
            }
        }
    }

    private static String checkpoint(String file, long records) throws IOException {
        AvroSource<GenericRecord> trips = AvroSource.from(file).withColumns("id", "zone");
        try (AvroReader<GenericRecord> reader = trips.createReader()) {
            while (reader.control().recordsTaken() < records && reader.advance()) {
                // A job would store its results here, and later the descriptor together with them.
            }
            return reader.control().checkpoint().descriptor();
        }
    }
}
