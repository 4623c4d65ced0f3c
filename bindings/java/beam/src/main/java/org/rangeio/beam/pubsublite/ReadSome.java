package org.rangeio.beam.pubsublite;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.apache.beam.sdk.extensions.protobuf.ProtoCoder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;

/**
 * Reads up to a number of messages or for a time, and commits nothing.
 *
 * <p>Beam's own bounding commits before any later step has seen the messages, shares the number out among splits that
 * may not have that many, and looks at the clock only when there is nothing to read.
 */
final class ReadSome extends PTransform<PBegin, PCollection<SequencedMessage>> {
    private static final long serialVersionUID = 1;

    private final SubscriberOptions options;

    ReadSome(SubscriberOptions options) {
        this.options = options;
    }

    @Override
    public PCollection<SequencedMessage> expand(PBegin begin) {
        return begin.apply(Impulse.create())
                .apply("Read", ParDo.of(new ReadFn(options)))
                .setCoder(ProtoCoder.of(SequencedMessage.class));
    }

    private static final class ReadFn extends DoFn<byte[], SequencedMessage> {
        private static final long serialVersionUID = 1;
        private static final long IDLE_MILLIS = 10;

        private final SubscriberOptions options;
        private transient volatile boolean isCancelled;

        ReadFn(SubscriberOptions options) {
            this.options = options;
        }

        @ProcessElement
        public void read(OutputReceiver<SequencedMessage> out) throws IOException, InterruptedException {
            try (SubscriptionReader reader = new SubscriptionSource(options, 0, 1).createReader(null, null)) {
                boolean hasMessage = reader.start();
                long began = System.nanoTime();
                long left = options.maxNumRecords;
                while (left > 0 && System.nanoTime() - began < MILLISECONDS.toNanos(options.maxReadMillis)) {
                    if (isCancelled) {
                        throw new InterruptedIOException("the pipeline has ended");
                    }
                    if (hasMessage) {
                        out.outputWithTimestamp(reader.getCurrent(), reader.getCurrentTimestamp());
                        left--;
                    } else {
                        Thread.sleep(IDLE_MILLIS);
                    }
                    hasMessage = left > 0 && reader.advance();
                }
            }
        }

        /** The direct runner interrupts nothing when it is cancelled, but calls this from another thread. */
        @Teardown
        public void cancel() {
            isCancelled = true;
        }
    }
}
