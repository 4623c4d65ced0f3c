package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.proto.SequencedMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Instant;

/** Collects messages' data in the runner's state, so that what a restart undoes is not counted. */
final class Tally extends DoFn<KV<Integer, SequencedMessage>, Void> {
    private static final long serialVersionUID = 1;
    private static final String END = "end";
    private static final Map<UUID, List<String>> RESULTS = new ConcurrentHashMap<>();

    private final UUID id = UUID.randomUUID();

    @StateId("texts")
    private final StateSpec<BagState<String>> textsSpec = StateSpecs.bag(StringUtf8Coder.of());

    @TimerId("end")
    private final TimerSpec endSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    static Tally of(PCollection<SequencedMessage> messages) {
        Tally tally = new Tally();
        messages.apply(WithKeys.of(0)).apply(ParDo.of(tally));
        return tally;
    }

    /** Publishes a last message, and gives what had arrived, sorted, when the watermark passed it. */
    List<String> finish(TestTopic topic) throws Exception {
        topic.publish(List.of(END));
        TestTopic.await("the watermark passes the last message", () -> RESULTS.containsKey(id));
        return RESULTS.get(id);
    }

    @ProcessElement
    public void add(
            @Element KV<Integer, SequencedMessage> keyed,
            @Timestamp Instant timestamp,
            @StateId("texts") BagState<String> texts,
            @TimerId("end") Timer end) {
        String text = TestTopic.text(keyed.getValue());
        if (text.equals(END)) {
            end.set(timestamp);
        } else {
            texts.add(text);
        }
    }

    @OnTimer("end")
    public void report(@StateId("texts") BagState<String> texts) {
        List<String> all = new ArrayList<>();
        texts.read().forEach(all::add);
        Collections.sort(all);
        RESULTS.put(id, all);
    }
}
