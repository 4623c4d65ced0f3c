package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.SubscriptionPath;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import org.joda.time.Duration;

/** What {@link PubsubLiteIO#read} reads. */
public final class SubscriberOptions implements Serializable {
    private static final long serialVersionUID = 1;

    /** The log has this option only for publishers. Here the reader heeds it itself. */
    static final String REFRESH = "partition_refresh";

    private static final Set<String> KEYS =
            Set.of("batch_messages", "batch_bytes", "buffer_bytes", REFRESH, "topic", "watermark_lag");

    private static final long UNLIMITED = Long.MAX_VALUE;

    private final SubscriptionPath subscriptionPath;
    final LogSettings log;
    final long refreshNanos;
    final long maxNumRecords;
    final long maxReadMillis;

    private SubscriberOptions(Builder builder) {
        subscriptionPath = builder.subscriptionPath;
        log = new LogSettings(builder.logAddress, builder.logOptions, KEYS);
        // Lite's quotas count calls a minute, and every split makes some for each look.
        refreshNanos = Durations.positiveNanos(REFRESH, log.using().getOrDefault(REFRESH, log.isLite() ? "60" : "10"));
        maxNumRecords = builder.maxNumRecords;
        maxReadMillis = builder.maxReadMillis;
    }

    /** A builder that still needs the path. */
    public static Builder newBuilder() {
        return new Builder();
    }

    /** A builder with these settings. */
    public Builder toBuilder() {
        Builder builder = newBuilder();
        builder.maxNumRecords = maxNumRecords;
        builder.maxReadMillis = maxReadMillis;
        return builder.setSubscriptionPath(subscriptionPath)
                .setLogAddress(log.address())
                .setLogOptions(log.all());
    }

    /** These settings for a bounded read, which ends when it has this many messages. It commits nothing. */
    public SubscriberOptions withMaxNumRecords(long maxNumRecords) {
        Builder builder = toBuilder();
        builder.maxNumRecords = notNegative(maxNumRecords, "maxNumRecords");
        return builder.build();
    }

    /** These settings for a bounded read, which ends this long after it has connected. It commits nothing. */
    public SubscriberOptions withMaxReadTime(Duration maxReadTime) {
        Builder builder = toBuilder();
        builder.maxReadMillis =
                notNegative(requireNonNull(maxReadTime, "maxReadTime").getMillis(), "maxReadTime");
        return builder.build();
    }

    private static long notNegative(long value, String name) {
        if (value < 0) {
            throw new IllegalArgumentException(name + " cannot be negative");
        }
        return value;
    }

    boolean isBounded() {
        return maxNumRecords != UNLIMITED || maxReadMillis != UNLIMITED;
    }

    /** The subscription. */
    public SubscriptionPath subscriptionPath() {
        return subscriptionPath;
    }

    /** Collects the settings. */
    public static final class Builder {
        private SubscriptionPath subscriptionPath;
        private String logAddress = LogSettings.DEFAULT_ADDRESS;
        private Map<String, String> logOptions = Map.of();
        private long maxNumRecords = UNLIMITED;
        private long maxReadMillis = UNLIMITED;

        private Builder() {}

        /** The subscription. Outside Pub/Sub Lite, only the path's last segment counts. */
        public Builder setSubscriptionPath(SubscriptionPath path) {
            subscriptionPath = requireNonNull(path, "path");
            return this;
        }

        /** A file, {@code kafka://HOST:PORT}, or {@code pubsublite://}, which is the default. */
        public Builder setLogAddress(String address) {
            logAddress = requireNonNull(address, "address");
            return this;
        }

        /**
         * The log's options for connecting, batching and reading. Give a secret as <code>${env:NAME}</code> or
         * <code>${file:PATH}</code>, which each worker looks up.
         */
        public Builder setLogOptions(Map<String, String> options) {
            logOptions = Map.copyOf(options);
            return this;
        }

        /** Checks the settings without reaching the log. */
        public SubscriberOptions build() {
            if (subscriptionPath == null) {
                throw new IllegalStateException("the subscription is missing; call setSubscriptionPath");
            }
            Secrets.refuse(logAddress, logOptions);
            return restore();
        }

        /** What a snapshot holds must run as it is, even with a secret in it. */
        SubscriberOptions restore() {
            return new SubscriberOptions(this);
        }
    }
}
