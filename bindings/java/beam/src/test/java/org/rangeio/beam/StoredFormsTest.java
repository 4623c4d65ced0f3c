package org.rangeio.beam;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.util.CoderUtils;
import org.junit.jupiter.api.Test;

/** Elements as the first release left them in snapshots. They must keep decoding. */
class StoredFormsTest {
    /** Decodes bytes written as text, and sees the same bytes refused under a later version. */
    private static <T> T decode(Coder<T> coder, String stored) throws IOException {
        byte[] later = stored.getBytes(ISO_8859_1);
        later[0] = 99;
        CoderException refusal = assertThrows(CoderException.class, () -> CoderUtils.decodeFromByteArray(coder, later));
        assertTrue(refusal.getMessage().contains("version 99"), refusal.getMessage());
        return CoderUtils.decodeFromByteArray(coder, stored.getBytes(ISO_8859_1));
    }

    @Test
    void aFilesRange() throws IOException {
        FileRange range = decode(new FileRange.Coder(), "\1" + "\7/a.avro\0\1\144\1" + "\52" + "\3\11");
        assertEquals("/a.avro", range.metadata().resourceId().toString());
        assertEquals(100, range.metadata().sizeBytes());
        assertEquals(42, range.metadata().lastModifiedMillis());
        assertEquals(new OffsetRange(3, 9), range.range);
        assertEquals(BeamStorage.UNKNOWN_ENDING, range.ending);
    }

    @Test
    void aRecordWithItsSchema() throws IOException {
        String schema = "{'type':'record','name':'R','fields':[{'name':'id','type':'long'}]}".replace('\'', '"');
        String stored = "\1" + (char) schema.length() + schema + "\16";
        assertEquals(7L, decode(new RecordWithSchemaCoder(null), stored).get("id"));
    }
}
