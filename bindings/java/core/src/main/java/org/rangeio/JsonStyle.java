package org.rangeio;

/** How a record is written as JSON. */
public enum JsonStyle {
    /** Unions as their value, logical types as text, bytes as Base64. */
    PLAIN(0),
    /** As {@link #PLAIN}, but bytes that are UTF-8 as text. */
    TEXT_BYTES(1),
    /** The JSON encoding of Avro's specification. */
    AVRO(2);

    final int code;

    JsonStyle(int code) {
        this.code = code;
    }
}
