package lite;

import com.google.cloud.pubsublite.AdminClient;
import com.google.cloud.pubsublite.BacklogLocation;
import com.google.cloud.pubsublite.MessageMetadata;
import com.google.cloud.pubsublite.Partition;
import com.google.cloud.pubsublite.SubscriptionPath;
import com.google.cloud.pubsublite.TopicPath;
import com.google.cloud.pubsublite.internal.wire.RoutingMetadata;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.PublishRequest;
import com.google.cloud.pubsublite.proto.PublishResponse;
import com.google.cloud.pubsublite.proto.PublisherServiceGrpc;
import com.google.cloud.pubsublite.proto.SubscribeRequest;
import com.google.cloud.pubsublite.proto.SubscribeResponse;
import com.google.cloud.pubsublite.proto.SubscriberServiceGrpc;
import com.google.cloud.pubsublite.proto.Subscription;
import com.google.cloud.pubsublite.proto.Topic;
import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Shows that the server suits Google's client, and that it refuses what that client never sends. */
final class Proof {
    private static final TopicPath TOPIC = TopicPath.parse("projects/1/locations/us-central1-a/topics/proof");
    private static final SubscriptionPath SUBSCRIPTION =
            SubscriptionPath.parse("projects/1/locations/us-central1-a/subscriptions/proof");

    private final Google google;

    Proof(Google google) {
        this.google = google;
    }

    void run() throws Exception {
        AdminClient admin = google.admin(TOPIC.location().extractRegion());
        var topic = Topic.newBuilder().setName(TOPIC.toString());
        topic.getPartitionConfigBuilder().setCount(3);
        admin.createTopic(topic.build()).get();
        var subscription =
                Subscription.newBuilder().setName(SUBSCRIPTION.toString()).setTopic(TOPIC.toString());
        admin.createSubscription(subscription.build(), BacklogLocation.BEGINNING)
                .get();

        readsWhatItPublished(0, 300);
        // Only these come, because the first were committed.
        readsWhatItPublished(300, 330);
        refusesBadPublishing();
        sendsOnlyWhatTokensPayFor();
    }

    private void readsWhatItPublished(int from, int to) throws Exception {
        List<PubSubMessage> messages = IntStream.range(from, to)
                .mapToObj(number -> ByteString.copyFromUtf8("message " + number))
                .map(text ->
                        PubSubMessage.newBuilder().setKey(text).setData(text).build())
                .toList();
        List<MessageMetadata> places = google.publish(TOPIC, messages);
        var expected = new HashSet<Google.Read>();
        for (int index = 0; index < messages.size(); index++) {
            MessageMetadata place = places.get(index);
            expected.add(
                    new Google.Read(place.partition().value(), place.offset().value(), messages.get(index)));
        }
        List<Google.Read> read = google.read(SUBSCRIPTION, messages.size());
        check(read.size() == messages.size() && expected.equals(new HashSet<>(read)), read);
    }

    private void refusesBadPublishing() throws Exception {
        var initial = PublishRequest.newBuilder();
        initial.getInitialRequestBuilder().setTopic(TOPIC.toString());
        publishing(Map.of()).send(initial.build()).fails("x-goog-request-params");
        publishing(routeTo(1)).send(initial.build()).fails("x-goog-request-params");
        publishing(routeTo(0)).send(batch(1, 1)).fails("the first request");
        Map<PublishRequest, String> refusals = Map.of(
                initial.build(), "came twice",
                batch(0, 1), "1 to 1,000 messages",
                batch(1_001, 1), "1 to 1,000 messages",
                batch(2, 1_900_000), "at most 3,670,016 bytes",
                batch(1, 4 << 20), "larger than 4 MiB");
        for (var refusal : refusals.entrySet()) {
            var stream = publishing(routeTo(0)).send(initial.build());
            check(stream.answer().hasInitialResponse(), "no greeting");
            stream.send(refusal.getKey()).fails(refusal.getValue());
        }
    }

    private void sendsOnlyWhatTokensPayFor() throws Exception {
        var initial = SubscribeRequest.newBuilder();
        initial.getInitialBuilder().setSubscription(SUBSCRIPTION.toString());
        initial.getInitialBuilder()
                .getInitialLocationBuilder()
                .getCursorBuilder()
                .setOffset(0);
        var stream = new Conversation<SubscribeRequest, SubscribeResponse>(
                SubscriberServiceGrpc.getSubscribeMethod(),
                RoutingMetadata.of(SUBSCRIPTION, Partition.of(0)).getMetadata());
        check(stream.send(initial.build()).answer().hasInitial(), "no greeting");
        // Neither kind of token is enough alone.
        SubscribeResponse two = stream.send(grant(2, 0)).send(grant(0, 1 << 20)).answer();
        check(two.getMessages().getMessagesCount() == 2, two);
        stream.send(grant(-1, 0)).fails("allowed_messages is negative");
    }

    private Conversation<PublishRequest, PublishResponse> publishing(Map<String, String> headers) {
        return new Conversation<>(PublisherServiceGrpc.getPublishMethod(), headers);
    }

    private static Map<String, String> routeTo(int partition) {
        return RoutingMetadata.of(TOPIC, Partition.of(partition)).getMetadata();
    }

    private static PublishRequest batch(int count, int bytes) {
        var message = PubSubMessage.newBuilder().setData(ByteString.copyFrom(new byte[bytes]));
        var request = PublishRequest.newBuilder();
        request.getMessagePublishRequestBuilder().addAllMessages(Collections.nCopies(count, message.build()));
        return request.build();
    }

    private static SubscribeRequest grant(long messages, long bytes) {
        var request = SubscribeRequest.newBuilder();
        request.getFlowControlBuilder().setAllowedMessages(messages).setAllowedBytes(bytes);
        return request.build();
    }

    private static void check(boolean condition, Object found) {
        if (!condition) {
            throw new AssertionError("unexpected: " + found);
        }
    }

    /** A stream with no client logic in the way. */
    private final class Conversation<Q, R> implements StreamObserver<R> {
        private record Heard<R>(R answer, Throwable failure) {}

        private final LinkedBlockingQueue<Heard<R>> heard = new LinkedBlockingQueue<>();
        private final StreamObserver<Q> requests;

        Conversation(MethodDescriptor<Q, R> method, Map<String, String> headers) {
            var metadata = new Metadata();
            headers.forEach(
                    (name, value) -> metadata.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
            Channel channel =
                    ClientInterceptors.intercept(google.channel, MetadataUtils.newAttachHeadersInterceptor(metadata));
            requests = ClientCalls.asyncBidiStreamingCall(channel.newCall(method, CallOptions.DEFAULT), this);
        }

        Conversation<Q, R> send(Q request) {
            requests.onNext(request);
            return this;
        }

        R answer() throws InterruptedException {
            Heard<R> next = heard.poll(Google.PATIENCE_SECONDS, TimeUnit.SECONDS);
            check(next != null && next.answer() != null, next);
            return next.answer();
        }

        void fails(String cause) throws InterruptedException {
            Heard<R> next = heard.poll(Google.PATIENCE_SECONDS, TimeUnit.SECONDS);
            check(
                    next != null
                            && next.failure() != null
                            && next.failure().getMessage().contains(cause),
                    next);
        }

        @Override
        public void onNext(R answer) {
            heard.add(new Heard<>(answer, null));
        }

        @Override
        public void onError(Throwable failure) {
            heard.add(new Heard<>(null, failure));
        }

        @Override
        public void onCompleted() {
            heard.add(new Heard<>(null, null));
        }
    }
}
