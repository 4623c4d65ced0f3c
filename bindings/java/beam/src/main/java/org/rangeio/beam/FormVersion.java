package org.rangeio.beam;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.util.VarInt;

/** The byte that leads what this package's coders write. Elements wait in snapshots, which outlive releases. */
final class FormVersion {
    private static final int CURRENT = 1;

    private FormVersion() {}

    static void write(OutputStream out) throws IOException {
        VarInt.encode(CURRENT, out);
    }

    static void read(InputStream in, String what) throws IOException {
        int version = VarInt.decodeInt(in);
        if (version != CURRENT) {
            throw new CoderException(what + " has version " + version + ", and only " + CURRENT + " is known");
        }
    }
}
