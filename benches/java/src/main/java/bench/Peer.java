package bench;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.io.JsonEncoder;

/** Apache Avro, with its fast reader and reused records. */
final class Peer {
    private Peer() {}

    private static GenericDatumReader<GenericRecord> fastReader() {
        return new GenericDatumReader<>(null, null, new GenericData().setFastReaderEnabled(true));
    }

    static long records(Request request) throws IOException {
        long rows = 0;
        GenericDatumReader<GenericRecord> datums = fastReader();
        try (DataFileReader<GenericRecord> reader = new DataFileReader<>(new File(request.path), datums)) {
            if (request.columns != null) {
                datums.setExpected(project(reader.getSchema(), request.columns));
            }
            for (GenericRecord record = null; reader.hasNext(); rows++) {
                record = reader.next(record);
                request.consume(record);
            }
        }
        return rows;
    }

    static Schema project(Schema schema, String[] columns) {
        List<Schema.Field> fields = Stream.of(columns)
                .map(schema::getField)
                .map(field -> new Schema.Field(field, field.schema()))
                .collect(Collectors.toList());
        return Schema.createRecord(schema.getName(), null, schema.getNamespace(), false, fields);
    }

    /** The loop of {@code avro-tools tojson}. */
    static long toJson(Request request) throws IOException {
        long rows = 0;
        try (DataFileReader<GenericRecord> reader = new DataFileReader<>(new File(request.path), fastReader());
                OutputStream out = new BufferedOutputStream(OutputStream.nullOutputStream())) {
            GenericDatumWriter<GenericRecord> writer = new GenericDatumWriter<>(reader.getSchema());
            JsonEncoder encoder = EncoderFactory.get().jsonEncoder(reader.getSchema(), out);
            for (GenericRecord record = null; reader.hasNext(); rows++) {
                record = reader.next(record);
                writer.write(record, encoder);
            }
            encoder.flush();
        }
        return rows;
    }
}
