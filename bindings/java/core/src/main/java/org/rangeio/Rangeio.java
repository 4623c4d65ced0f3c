package org.rangeio;

import java.util.List;

/** Facts about the native library. */
public final class Rangeio {
    private Rangeio() {}

    /** The release, such as "0.1.0". */
    public static String version() {
        return about(0);
    }

    /** What this build can read. */
    public static List<String> features() {
        return List.of(about(1).split(","));
    }

    private static String about(int index) {
        long[] out = new long[2];
        Native.about(out);
        return Text.at(out[index]);
    }
}
