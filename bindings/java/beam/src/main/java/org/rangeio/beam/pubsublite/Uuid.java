package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.UUID;

/** A message's id: any bytes, which are only ever compared. */
public final class Uuid {
    /** The attribute that {@link PubsubLiteIO#addUuids} sets. */
    public static final String DEFAULT_ATTRIBUTE = "x-goog-pubsublite-dataflow-uuid";

    private final ByteString value;

    private Uuid(ByteString value) {
        this.value = value;
    }

    /** The id with these bytes. */
    public static Uuid of(ByteString value) {
        return new Uuid(requireNonNull(value, "value"));
    }

    /** A version 4 UUID as 24 characters of Base64. */
    public static Uuid random() {
        UUID drawn = UUID.randomUUID();
        ByteBuffer bits = ByteBuffer.allocate(16)
                .putLong(drawn.getMostSignificantBits())
                .putLong(drawn.getLeastSignificantBits());
        return of(ByteString.copyFrom(Base64.getEncoder().encode(bits.array())));
    }

    /** Its bytes. */
    public ByteString value() {
        return value;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Uuid && value.equals(((Uuid) other).value);
    }

    @Override
    public int hashCode() {
        return value.hashCode();
    }

    @Override
    public String toString() {
        return value.toStringUtf8();
    }
}
