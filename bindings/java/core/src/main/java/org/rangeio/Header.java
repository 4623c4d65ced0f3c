package org.rangeio;

import java.util.LinkedHashMap;
import java.util.Map;

/** The header of a container file. */
public final class Header {
    private final String schema;
    private final String codec;
    private final long size;
    private final byte[] syncMarker = new byte[16];
    private final Map<String, byte[]> metadata = new LinkedHashMap<>();

    Header(long source) throws RangeioException {
        long header = Native.headerNew(source);
        try {
            long[] out = new long[5];
            Native.headerInfo(header, out, syncMarker);
            schema = Text.at(out[0], out[1]);
            codec = Text.at(out[2], out[3]);
            size = out[4];
            for (int i = 0; Native.headerEntry(header, i, out); i++) {
                metadata.put(Text.at(out[0], out[1]), Text.bytesAt(out[2], out[3]));
            }
        } finally {
            Native.headerFree(header);
        }
    }

    /** The writer schema, as the file spells it. */
    public String schema() {
        return schema;
    }

    /** The codec's name, supported or not. */
    public String codec() {
        return codec;
    }

    /** The header's length, which is the first block's offset. */
    public long size() {
        return size;
    }

    /** A copy of the 16 bytes that end each block. */
    public byte[] syncMarker() {
        return syncMarker.clone();
    }

    /** A copy of all metadata, in key order. */
    public Map<String, byte[]> metadata() {
        Map<String, byte[]> copy = new LinkedHashMap<>(metadata);
        copy.replaceAll((key, value) -> value.clone());
        return copy;
    }
}
