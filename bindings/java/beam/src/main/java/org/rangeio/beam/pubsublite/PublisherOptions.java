package org.rangeio.beam.pubsublite;

import static java.util.Objects.requireNonNull;

import com.google.cloud.pubsublite.TopicPath;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;

/** Where {@link PubsubLiteIO#write} publishes. */
public final class PublisherOptions implements Serializable {
    private static final long serialVersionUID = 1;

    private static final Set<String> KEYS = Set.of(
            "batch_messages",
            "batch_bytes",
            "buffer_bytes",
            "partition_refresh",
            "routing",
            "batch_delay",
            "max_message_bytes");

    private final TopicPath topicPath;
    final LogSettings log;

    private PublisherOptions(Builder builder) {
        topicPath = builder.topicPath;
        log = new LogSettings(builder.logAddress, builder.logOptions, KEYS);
    }

    /** A builder that still needs the path. */
    public static Builder newBuilder() {
        return new Builder();
    }

    /** A builder with these settings. */
    public Builder toBuilder() {
        return newBuilder().setTopicPath(topicPath).setLogAddress(log.address()).setLogOptions(log.all());
    }

    /** The topic. */
    public TopicPath topicPath() {
        return topicPath;
    }

    /** Collects the settings. */
    public static final class Builder {
        private TopicPath topicPath;
        private String logAddress = LogSettings.DEFAULT_ADDRESS;
        private Map<String, String> logOptions = Map.of();

        private Builder() {}

        /** The topic. Outside Pub/Sub Lite, only the path's last segment counts. */
        public Builder setTopicPath(TopicPath path) {
            topicPath = requireNonNull(path, "path");
            return this;
        }

        /** A file, {@code kafka://HOST:PORT}, or {@code pubsublite://}, which is the default. */
        public Builder setLogAddress(String address) {
            logAddress = requireNonNull(address, "address");
            return this;
        }

        /**
         * The log's options for connecting, batching and writing. Give a secret as <code>${env:NAME}</code> or
         * <code>${file:PATH}</code>, which each worker looks up.
         */
        public Builder setLogOptions(Map<String, String> options) {
            logOptions = Map.copyOf(options);
            return this;
        }

        /** Checks the settings without reaching the log. */
        public PublisherOptions build() {
            if (topicPath == null) {
                throw new IllegalStateException("the topic is missing; call setTopicPath");
            }
            Secrets.refuse(logAddress, logOptions);
            return new PublisherOptions(this);
        }
    }
}
