package lite;

import com.google.api.core.ApiFuture;
import com.google.api.core.ApiFutures;
import com.google.api.core.ApiService;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.grpc.GrpcHeaderInterceptor;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.rpc.ClientSettings;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.cloud.pubsublite.AdminClient;
import com.google.cloud.pubsublite.AdminClientSettings;
import com.google.cloud.pubsublite.CloudRegion;
import com.google.cloud.pubsublite.Message;
import com.google.cloud.pubsublite.MessageMetadata;
import com.google.cloud.pubsublite.Partition;
import com.google.cloud.pubsublite.SubscriptionPath;
import com.google.cloud.pubsublite.TopicPath;
import com.google.cloud.pubsublite.cloudpubsub.FlowControlSettings;
import com.google.cloud.pubsublite.cloudpubsub.Publisher;
import com.google.cloud.pubsublite.cloudpubsub.PublisherSettings;
import com.google.cloud.pubsublite.cloudpubsub.Subscriber;
import com.google.cloud.pubsublite.cloudpubsub.SubscriberSettings;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.v1.AdminServiceClient;
import com.google.cloud.pubsublite.v1.AdminServiceSettings;
import com.google.cloud.pubsublite.v1.CursorServiceClient;
import com.google.cloud.pubsublite.v1.CursorServiceSettings;
import com.google.cloud.pubsublite.v1.PublisherServiceClient;
import com.google.cloud.pubsublite.v1.PublisherServiceSettings;
import com.google.cloud.pubsublite.v1.SubscriberServiceClient;
import com.google.cloud.pubsublite.v1.SubscriberServiceSettings;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.pubsub.v1.PubsubMessage;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Google's publisher and subscriber, on a loopback port and without credentials. Their own message type has one value
 * per attribute, so a Lite message travels in its data, between the caller and the transformer.
 */
final class Google {
    static final long PATIENCE_SECONDS = 60;

    record Read(long partition, long offset, PubSubMessage message) {}

    final ManagedChannel channel;

    Google(int port) {
        channel = Grpc.newChannelBuilderForAddress("127.0.0.1", port, InsecureChannelCredentials.create())
                // As on the client's own channels: it turns a unary call's options into the routing header.
                .intercept(new GrpcHeaderInterceptor(Map.of()))
                .build();
    }

    AdminClient admin(CloudRegion region) throws IOException {
        var service = AdminServiceClient.create(local(AdminServiceSettings.newBuilder()));
        return AdminClient.create(AdminClientSettings.newBuilder()
                .setRegion(region)
                .setServiceClient(service)
                .build());
    }

    /** Returns where each message was stored. */
    List<MessageMetadata> publish(TopicPath topic, List<PubSubMessage> messages) throws Exception {
        Publisher publisher = Publisher.create(PublisherSettings.newBuilder()
                .setTopicPath(topic)
                .setCredentialsProvider(NoCredentialsProvider.create())
                .setServiceClient(PublisherServiceClient.create(local(PublisherServiceSettings.newBuilder())))
                .setAdminClient(admin(topic.location().extractRegion()))
                .setMessageTransformer(carrier -> Message.fromProto(unwrap(carrier)))
                .build());
        publisher.startAsync().awaitRunning(PATIENCE_SECONDS, TimeUnit.SECONDS);
        List<ApiFuture<String>> ids =
                messages.stream().map(Google::wrap).map(publisher::publish).toList();
        List<String> stored = ApiFutures.allAsList(ids).get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        stop(publisher);
        return stored.stream().map(MessageMetadata::decode).toList();
    }

    /** Reads and commits. Its few tokens have to be granted again many times. */
    List<Read> read(SubscriptionPath subscription, int count) throws Exception {
        AdminClient admin = admin(subscription.location().extractRegion());
        var topic = TopicPath.parse(admin.getSubscription(subscription).get().getTopic());
        long partitions = admin.getTopicPartitionCount(topic).get();
        var arrived = new LinkedBlockingQueue<Read>();
        Subscriber subscriber = Subscriber.create(SubscriberSettings.newBuilder()
                .setSubscriptionPath(subscription)
                .setPartitions(
                        LongStream.range(0, partitions).mapToObj(Partition::of).toList())
                .setCredentialsProvider(NoCredentialsProvider.create())
                .setSubscriberServiceClient(
                        SubscriberServiceClient.create(local(SubscriberServiceSettings.newBuilder())))
                .setCursorServiceClient(CursorServiceClient.create(local(CursorServiceSettings.newBuilder())))
                .setPerPartitionFlowControlSettings(FlowControlSettings.builder()
                        .setMessagesOutstanding(5)
                        .setBytesOutstanding(1 << 20)
                        .build())
                .setTransformer(sequenced -> wrap(sequenced.toProto().getMessage()))
                .setReceiver((carrier, reply) -> {
                    var place = MessageMetadata.decode(carrier.getMessageId());
                    reply.ack();
                    arrived.add(
                            new Read(place.partition().value(), place.offset().value(), unwrap(carrier)));
                })
                .build());
        subscriber.startAsync().awaitRunning(PATIENCE_SECONDS, TimeUnit.SECONDS);
        var all = new ArrayList<Read>();
        while (all.size() < count) {
            Read next = arrived.poll(PATIENCE_SECONDS, TimeUnit.SECONDS);
            if (next == null) {
                stop(subscriber);
                throw new AssertionError("only " + all.size() + " of " + count + " messages came");
            }
            all.add(next);
        }
        stop(subscriber);
        arrived.drainTo(all);
        return all;
    }

    private <S extends ClientSettings<S>, B extends ClientSettings.Builder<S, B>> S local(B settings)
            throws IOException {
        return settings.setCredentialsProvider(NoCredentialsProvider.create())
                .setTransportChannelProvider(FixedTransportChannelProvider.create(GrpcTransportChannel.create(channel)))
                .setEndpoint(channel.authority())
                .build();
    }

    /** Throws if the service has failed. */
    private static void stop(ApiService service) throws Exception {
        service.stopAsync().awaitTerminated(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    private static PubsubMessage wrap(PubSubMessage message) {
        return PubsubMessage.newBuilder().setData(message.toByteString()).build();
    }

    private static PubSubMessage unwrap(PubsubMessage carrier) {
        try {
            return PubSubMessage.parseFrom(carrier.getData());
        } catch (InvalidProtocolBufferException error) {
            throw new AssertionError(error);
        }
    }
}
