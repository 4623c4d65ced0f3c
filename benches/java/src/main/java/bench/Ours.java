package bench;

import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.avro.generic.GenericRecord;
import org.rangeio.ArrowScan;
import org.rangeio.AvroReader;
import org.rangeio.AvroSource;

/** rangeio, through its public API. */
final class Ours {
    private Ours() {}

    private static AvroSource<GenericRecord> source(Request request) {
        AvroSource<GenericRecord> source = AvroSource.from(request.path).withThreads(request.threads);
        source = request.columns == null ? source : source.withColumns(request.columns);
        return request.batchRows == 0 ? source : source.withBatchRows(request.batchRows);
    }

    static long records(Request request) throws IOException {
        long rows = 0;
        try (AvroReader<GenericRecord> reader = source(request).createReader()) {
            for (; reader.advanceReusing(); rows++) {
                request.consume(reader.current());
            }
        }
        return rows;
    }

    static long batches(Request request) throws IOException {
        long rows = 0;
        try (BufferAllocator allocator = new RootAllocator();
                ArrowScan scan = ArrowScan.open(source(request), allocator)) {
            while (scan.loadNextBatch()) {
                rows += scan.getVectorSchemaRoot().getRowCount();
            }
        }
        return rows;
    }
}
