package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.SubscriptionPath;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;

/** What {@link PubsubLiteIO#read} reads. */
public final class SubscriberOptions implements Serializable {
    private static final long serialVersionUID = 1;

    /** The log has this option only for publishers. Here the reader heeds it itself. */
    static final String REFRESH = "partition_refresh";

    private static final Set<String> KEYS =
            Set.of("batch_messages", "batch_bytes", "buffer_bytes", REFRESH, "topic", "watermark_lag");

    private final SubscriptionPath subscriptionPath;
    final LogSettings log;
    final long refreshNanos;

    private SubscriberOptions(Builder builder) {
        subscriptionPath = builder.subscriptionPath;
        log = new LogSettings(builder.logAddress, builder.logOptions, KEYS);
        refreshNanos = nanosOf(log.using().getOrDefault(REFRESH, "10"));
    }

    private static long nanosOf(String seconds) {
        if (!seconds.matches("\\d*\\.?\\d+") || Double.parseDouble(seconds) == 0) {
            throw new IllegalArgumentException("option " + REFRESH + " takes seconds above 0, not " + seconds);
        }
        return (long) (Double.parseDouble(seconds) * 1e9);
    }

    /** A builder that still needs the path. */
    public static Builder newBuilder() {
        return new Builder();
    }

    /** A builder with these settings. */
    public Builder toBuilder() {
        return newBuilder()
                .setSubscriptionPath(subscriptionPath)
                .setLogAddress(log.address())
                .setLogOptions(log.all());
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

        /** The log's options for connecting, batching and reading. */
        public Builder setLogOptions(Map<String, String> options) {
            logOptions = Map.copyOf(options);
            return this;
        }

        /** Checks the settings without reaching the log. */
        public SubscriberOptions build() {
            if (subscriptionPath == null) {
                throw new IllegalStateException("the subscription is missing; call setSubscriptionPath");
            }
            return new SubscriberOptions(this);
        }
    }
}
