package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.proto.AttributeValues;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.io.Serializable;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.Deduplicate;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.joda.time.Duration;

/** How {@link PubsubLiteIO#deduplicate} finds ids, and how long it keeps them. */
public final class UuidDeduplicationOptions implements Serializable {
    private static final long serialVersionUID = 1;

    /** Takes {@link Uuid#DEFAULT_ATTRIBUTE}, and fails unless that has exactly one value. */
    public static final SerializableFunction<SequencedMessage, Uuid> DEFAULT_UUID_EXTRACTOR =
            UuidDeduplicationOptions::idInAttribute;

    /** Elements' timestamps, which after a read are publish times. */
    public static final TimeDomain DEFAULT_TIME_DOMAIN = TimeDomain.EVENT_TIME;

    /** One day. */
    public static final Duration DEFAULT_DEDUPLICATE_DURATION = Duration.standardDays(1);

    private final SerializableFunction<SequencedMessage, Uuid> uuidExtractor;
    private final Deduplicate.KeyedValues<Uuid, SequencedMessage> deduplicate;

    private UuidDeduplicationOptions(Builder builder) {
        uuidExtractor = builder.uuidExtractor;
        deduplicate = builder.deduplicate;
    }

    /** A builder with the defaults. */
    public static Builder newBuilder() {
        return new Builder();
    }

    /** What gives a message's id. */
    public SerializableFunction<SequencedMessage, Uuid> uuidExtractor() {
        return uuidExtractor;
    }

    /** What holds the time domain and the duration. */
    public Deduplicate.KeyedValues<Uuid, SequencedMessage> deduplicate() {
        return deduplicate;
    }

    private static Uuid idInAttribute(SequencedMessage read) {
        AttributeValues ids =
                read.getMessage().getAttributesOrDefault(Uuid.DEFAULT_ATTRIBUTE, AttributeValues.getDefaultInstance());
        if (ids.getValuesCount() != 1) {
            throw new IllegalArgumentException(
                    "the message at offset " + read.getCursor().getOffset() + " has "
                            + ids.getValuesCount() + " values of the attribute " + Uuid.DEFAULT_ATTRIBUTE
                            + ", and needs one; write with addUuids, or call setUuidExtractor");
        }
        return Uuid.of(ids.getValues(0));
    }

    /** Collects the settings. */
    public static final class Builder {
        private SerializableFunction<SequencedMessage, Uuid> uuidExtractor = DEFAULT_UUID_EXTRACTOR;
        private Deduplicate.KeyedValues<Uuid, SequencedMessage> deduplicate =
                Deduplicate.<Uuid, SequencedMessage>keyedValues()
                        .withDuration(DEFAULT_DEDUPLICATE_DURATION)
                        .withTimeDomain(DEFAULT_TIME_DOMAIN);

        private Builder() {}

        /** Takes ids from elsewhere in the message. */
        public Builder setUuidExtractor(SerializableFunction<SequencedMessage, Uuid> extractor) {
            uuidExtractor = requireNonNull(extractor, "extractor");
            return this;
        }

        /** Takes both the time domain and the duration from this, whose own defaults are processing time and ten minutes. */
        public Builder setDeduplicate(Deduplicate.KeyedValues<Uuid, SequencedMessage> settings) {
            deduplicate = requireNonNull(settings, "settings");
            return this;
        }

        /** The options. */
        public UuidDeduplicationOptions build() {
            return new UuidDeduplicationOptions(this);
        }
    }
}
