package org.rangeio.beam;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.util.VarInt;

/** The byte that leads what this package's coders write. Elements wait in snapshots, which outlive releases. */
final class FormVersion {
    private FormVersion() {}

    static void write(OutputStream out, int version) throws IOException {
        VarInt.encode(version, out);
    }

    static int read(InputStream in, int latest, String what) throws IOException {
        int version = VarInt.decodeInt(in);
        if (version < 1 || version > latest) {
            throw new CoderException(what + " has version " + version + ", and the latest known is " + latest);
        }
        return version;
    }
}
