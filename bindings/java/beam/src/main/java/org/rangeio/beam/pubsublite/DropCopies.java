package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.protobuf.ByteString;
import java.lang.reflect.Field;
import org.apache.beam.sdk.coders.BooleanCoder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.extensions.protobuf.ByteStringCoder;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Deduplicate;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Duration;
import org.joda.time.Instant;

/**
 * Keeps the first message of each id, in the runner's keyed state.
 *
 * <p>Beam's {@link Deduplicate} only lends its settings. On some runners it counts event time from the watermark, which
 * begins at the earliest instant, so a job's first ids would expire as soon as the watermark moved.
 */
final class DropCopies extends PTransform<PCollection<SequencedMessage>, PCollection<SequencedMessage>> {
    private static final long serialVersionUID = 1;

    private final UuidDeduplicationOptions options;

    DropCopies(UuidDeduplicationOptions options) {
        this.options = options;
    }

    @Override
    public PCollection<SequencedMessage> expand(PCollection<SequencedMessage> messages) {
        SerializableFunction<SequencedMessage, Uuid> extractor = options.uuidExtractor();
        KeepFirstFn keepFirst =
                new KeepFirstFn(setting("timeDomain", TimeDomain.class), setting("duration", Duration.class));
        return messages.apply(
                        "KeyById",
                        WithKeys.of(
                                (SequencedMessage read) -> extractor.apply(read).value()))
                .setCoder(KvCoder.of(ByteStringCoder.of(), messages.getCoder()))
                .apply("KeepFirst", ParDo.of(keepFirst))
                .setCoder(messages.getCoder());
    }

    /** Beam's class has no getters. */
    private <T> T setting(String name, Class<T> type) {
        try {
            Field field = Deduplicate.KeyedValues.class.getDeclaredField(name);
            field.setAccessible(true);
            return type.cast(field.get(options.deduplicate()));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this version of Beam does not show the " + name + " of a Deduplicate", e);
        }
    }

    private static final class KeepFirstFn extends DoFn<KV<ByteString, SequencedMessage>, SequencedMessage> {
        private static final long serialVersionUID = 1;

        @StateId("seen")
        private final StateSpec<ValueState<Boolean>> seenSpec = StateSpecs.value(BooleanCoder.of());

        @TimerId("expiry")
        private final TimerSpec expirySpec;

        private final Duration duration;

        KeepFirstFn(TimeDomain domain, Duration duration) {
            expirySpec = TimerSpecs.timer(domain);
            this.duration = duration;
        }

        @ProcessElement
        public void keepIfNew(
                @Element KV<ByteString, SequencedMessage> keyed,
                @Timestamp Instant timestamp,
                BoundedWindow window,
                @StateId("seen") ValueState<Boolean> seen,
                @TimerId("expiry") Timer expiry,
                OutputReceiver<SequencedMessage> out) {
            if (seen.read() != null) {
                return;
            }
            seen.write(true);
            out.output(keyed.getValue());
            // A timer with an output timestamp would hold later windows open until it fires.
            if (expirySpec.getTimeDomain() != TimeDomain.EVENT_TIME) {
                expiry.withNoOutputTimestamp().offset(duration).setRelative();
            } else if (timestamp.plus(duration).isBefore(window.maxTimestamp())) {
                // An id that would outlast its window is cleared with it.
                expiry.withNoOutputTimestamp().set(timestamp.plus(duration));
            }
        }

        @OnTimer("expiry")
        public void forget(@StateId("seen") ValueState<Boolean> seen) {
            seen.clear();
        }
    }
}
