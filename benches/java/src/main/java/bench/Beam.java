package bench;

import java.io.File;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;

/** rangeio's Beam source and Beam's own, given the same reader schema and driven as a runner drives them. */
final class Beam {
    private static final PipelineOptions OPTIONS = PipelineOptionsFactory.create();

    private Beam() {}

    static long ours(Request request) throws IOException {
        return read(org.rangeio.beam.AvroSource.from(request.path).withSchema(schema(request)), request);
    }

    static long peer(Request request) throws IOException {
        return read(
                org.apache.beam.sdk.extensions.avro.io.AvroSource.from(request.path)
                        .withSchema(schema(request)),
                request);
    }

    private static Schema schema(Request request) throws IOException {
        try (DataFileReader<Object> file = new DataFileReader<>(new File(request.path), new GenericDatumReader<>())) {
            return request.columns == null ? file.getSchema() : Peer.project(file.getSchema(), request.columns);
        }
    }

    private static long read(BoundedSource<GenericRecord> source, Request request) throws IOException {
        long rows = 0;
        try (BoundedSource.BoundedReader<GenericRecord> reader = source.createReader(OPTIONS)) {
            for (boolean more = reader.start(); more; more = reader.advance(), rows++) {
                request.consume(reader.getCurrent());
            }
        }
        return rows;
    }
}
