package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.List;

/** Text across the boundary, as real UTF-8: JNI's own strings would mangle emoji. */
final class Text {
    private Text() {}

    /** Refuses what C would cut short or UTF-8 would change, because that could name another file. */
    static byte[] encode(String text) throws RangeioException {
        byte[] bytes = text.getBytes(UTF_8);
        if (text.indexOf(0) >= 0 || !new String(bytes, UTF_8).equals(text)) {
            throw new RangeioException.InvalidArgument("the text holds a NUL or half a surrogate pair: " + text);
        }
        return bytes;
    }

    /** As {@link #encode}, but a refusal does not show the value, which may be a secret. */
    static byte[] encodeOption(String key, String value) throws RangeioException {
        try {
            return encode(value);
        } catch (RangeioException e) {
            throw new RangeioException.InvalidArgument(
                    "option " + key + ": the value holds a NUL or half a surrogate pair");
        }
    }

    /** The texts in a row, each ending in NUL. */
    static byte[] pack(List<String> texts) throws RangeioException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        for (String text : texts) {
            packed.writeBytes(encode(text));
            packed.write(0);
        }
        return packed.toByteArray();
    }

    static byte[] bytesAt(long address, long size) {
        byte[] bytes = new byte[Math.toIntExact(size)];
        Native.copyFrom(address, bytes, bytes.length);
        return bytes;
    }

    static String at(long address, long size) {
        return new String(bytesAt(address, size), UTF_8);
    }

    /** Text that ends in NUL, or null. */
    static String at(long address) {
        return address == 0 ? null : at(address, Native.length(address));
    }

    /** Text that the caller must free. */
    static String take(long address) {
        try {
            return at(address);
        } finally {
            Native.textFree(address);
        }
    }
}
