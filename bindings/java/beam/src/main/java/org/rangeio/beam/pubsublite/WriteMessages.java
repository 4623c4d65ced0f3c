package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.PubSubMessage;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.rangeio.Log;
import org.rangeio.Publisher;

/** Publishes messages. A bundle finishes only once the log has acknowledged all of it. */
final class WriteMessages extends PTransform<PCollection<PubSubMessage>, PDone> {
    private static final long serialVersionUID = 1;

    private final PublisherOptions options;

    WriteMessages(PublisherOptions options) {
        this.options = options;
    }

    @Override
    public PDone expand(PCollection<PubSubMessage> messages) {
        messages.apply("Publish", ParDo.of(new PublishFn(options)));
        return PDone.in(messages.getPipeline());
    }

    static class PublishFn extends DoFn<PubSubMessage, Void> {
        private static final long serialVersionUID = 1;

        private final PublisherOptions options;

        /** Not shared, since a publisher that has failed stays so, and the runner replaces only this instance. */
        private transient Publisher publisher;

        PublishFn(PublisherOptions options) {
            this.options = options;
        }

        /** The same, once a checkpoint has each message. */
        PublishFn holding() {
            return new HoldAndPublishFn(options);
        }

        @ProcessElement
        public void publish(@Element PubSubMessage message) throws IOException {
            if (publisher == null) {
                try (Log log = options.log.open()) {
                    publisher = log.publisher(options.topicPath().toString(), options.log.using());
                }
            }
            publisher.publish(Protos.toMessage(message));
        }

        @FinishBundle
        public void flush() throws IOException {
            if (publisher != null) {
                publisher.flush();
            }
        }

        /** Closing flushes. Flink's last checkpoint can release held messages into a bundle that it never finishes. */
        @Teardown
        public void close() throws IOException {
            if (publisher == null) {
                return;
            }
            try (Publisher closing = publisher) {
                try {
                    closing.flush();
                } catch (InterruptedIOException interrupted) {
                    // No bundle is left to fail. The flag is set now, and closing flushes in spite of an old interrupt.
                }
            }
        }
    }

    private static final class HoldAndPublishFn extends PublishFn {
        private static final long serialVersionUID = 1;

        HoldAndPublishFn(PublisherOptions options) {
            super(options);
        }

        @Override
        @RequiresStableInput
        @ProcessElement
        public void publish(@Element PubSubMessage message) throws IOException {
            super.publish(message);
        }
    }
}
