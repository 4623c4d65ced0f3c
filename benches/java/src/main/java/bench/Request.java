package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.zip.CRC32C;
import org.apache.avro.generic.GenericRecord;

/** One read to time, and the digest of its records if they are to be checked. */
final class Request {
    final String reader;
    final String path;

    /** Null for all. */
    final String[] columns;

    final int threads;

    /** 0 for the default. */
    final int batchRows;

    private final boolean isChecked;
    private final CRC32C digest = new CRC32C();
    private boolean hasDigest;

    Request(JsonNode line) {
        reader = line.get("reader").asText();
        path = line.get("path").asText();
        columns = line.hasNonNull("columns") ? line.get("columns").asText().split(",") : null;
        threads = line.path("threads").asInt(1);
        batchRows = line.path("batch_rows").asInt(0);
        isChecked = line.path("check").asBoolean();
    }

    /** A record's text holds all its names and values. */
    void consume(GenericRecord record) {
        if (isChecked) {
            digest.update(record.toString().getBytes(UTF_8));
            hasDigest = true;
        }
    }

    String digest() {
        return hasDigest ? Long.toHexString(digest.getValue()) : null;
    }
}
