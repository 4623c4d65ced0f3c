package lite;

import com.google.cloud.pubsublite.proto.AdminServiceGrpc;
import com.google.cloud.pubsublite.proto.CreateSubscriptionRequest;
import com.google.cloud.pubsublite.proto.CreateTopicRequest;
import com.google.cloud.pubsublite.proto.DeleteSubscriptionRequest;
import com.google.cloud.pubsublite.proto.DeleteTopicRequest;
import com.google.cloud.pubsublite.proto.GetSubscriptionRequest;
import com.google.cloud.pubsublite.proto.GetTopicPartitionsRequest;
import com.google.cloud.pubsublite.proto.GetTopicRequest;
import com.google.cloud.pubsublite.proto.ListTopicSubscriptionsRequest;
import com.google.cloud.pubsublite.proto.ListTopicSubscriptionsResponse;
import com.google.cloud.pubsublite.proto.ListTopicsRequest;
import com.google.cloud.pubsublite.proto.ListTopicsResponse;
import com.google.cloud.pubsublite.proto.Subscription;
import com.google.cloud.pubsublite.proto.Topic;
import com.google.cloud.pubsublite.proto.TopicPartitions;
import com.google.cloud.pubsublite.proto.UpdateTopicRequest;
import com.google.protobuf.Empty;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.function.Function;

/** Administers topics and subscriptions. Capacity and retention are kept, but neither checked nor obeyed. */
final class AdminService extends AdminServiceGrpc.AdminServiceImplBase {
    private final Store store;

    AdminService(Store store) {
        this.store = store;
    }

    @Override
    public void createTopic(CreateTopicRequest request, StreamObserver<Topic> out) {
        store.answer(request, "parent", request.getParent(), out, () -> {
            String path = Store.requirePath("topics", request.getParent() + "/topics/" + request.getTopicId());
            if (store.hasTopic(path)) {
                store.admitToTopic(path);
            }
            var topic =
                    new TopicState(request.getTopic().toBuilder().setName(path).build());
            store.add(topic);
            return topic.config();
        });
    }

    @Override
    public void getTopic(GetTopicRequest request, StreamObserver<Topic> out) {
        String path = request.getName();
        store.answer(request, "name", path, out, () -> store.admitToTopic(path).config());
    }

    @Override
    public void getTopicPartitions(GetTopicPartitionsRequest request, StreamObserver<TopicPartitions> out) {
        store.answer(request, "name", request.getName(), out, () -> {
            int count = store.admitToTopic(request.getName()).partitionCount();
            return TopicPartitions.newBuilder().setPartitionCount(count).build();
        });
    }

    @Override
    public void updateTopic(UpdateTopicRequest request, StreamObserver<Topic> out) {
        store.answer(request, "topic.name", request.getTopic().getName(), out, () -> {
            TopicState topic = store.admitToTopic(request.getTopic().getName());
            Errors.require(
                    List.of("partition_config.count")
                            .equals(request.getUpdateMask().getPathsList()),
                    "update_mask must be partition_config.count");
            topic.grow(request.getTopic().getPartitionConfig().getCount());
            return topic.config();
        });
    }

    @Override
    public void createSubscription(CreateSubscriptionRequest request, StreamObserver<Subscription> out) {
        store.answer(request, "parent", request.getParent(), out, () -> {
            String path = request.getParent() + "/subscriptions/" + request.getSubscriptionId();
            Subscription config = request.getSubscription().toBuilder()
                    .setName(Store.requirePath("subscriptions", path))
                    .build();
            TopicState topic = store.admitToTopic(config.getTopic());
            var subscription = new SubscriptionState(config, topic);
            if (request.getSkipBacklog()) {
                for (int partition = 0; partition < topic.partitionCount(); partition++) {
                    subscription.commit(partition, topic.partition(partition).head());
                }
            }
            store.add(subscription);
            return config;
        });
    }

    @Override
    public void deleteTopic(DeleteTopicRequest request, StreamObserver<Empty> out) {
        store.answer(request, "name", request.getName(), out, () -> {
            store.deleteTopic(request.getName());
            return Empty.getDefaultInstance();
        });
    }

    @Override
    public void deleteSubscription(DeleteSubscriptionRequest request, StreamObserver<Empty> out) {
        store.answer(request, "name", request.getName(), out, () -> {
            store.deleteSubscription(request.getName());
            return Empty.getDefaultInstance();
        });
    }

    @Override
    public void listTopics(ListTopicsRequest request, StreamObserver<ListTopicsResponse> out) {
        store.answer(request, "parent", request.getParent(), out, () -> {
            var page = Page.of(store.topicsIn(request.getParent()), Topic::getName, request.getPageToken());
            return ListTopicsResponse.newBuilder()
                    .addAllTopics(page.items)
                    .setNextPageToken(page.next)
                    .build();
        });
    }

    @Override
    public void listTopicSubscriptions(
            ListTopicSubscriptionsRequest request, StreamObserver<ListTopicSubscriptionsResponse> out) {
        store.answer(request, "name", request.getName(), out, () -> {
            List<String> names = store.subscriptionsOf(store.topic(request.getName()));
            var page = Page.of(names, name -> name, request.getPageToken());
            return ListTopicSubscriptionsResponse.newBuilder()
                    .addAllSubscriptions(page.items)
                    .setNextPageToken(page.next)
                    .build();
        });
    }

    /** It has one item, so that clients must follow the tokens. A token is a name, so a deletion hides no other. */
    private record Page<T>(List<T> items, String next) {
        static <T> Page<T> of(List<T> sorted, Function<T, String> name, String token) {
            List<T> rest = sorted.stream()
                    .filter(item -> name.apply(item).compareTo(token) > 0)
                    .toList();
            return rest.size() > 1 ? new Page<>(rest.subList(0, 1), name.apply(rest.get(0))) : new Page<>(rest, "");
        }
    }

    @Override
    public void getSubscription(GetSubscriptionRequest request, StreamObserver<Subscription> out) {
        String path = request.getName();
        store.answer(request, "name", path, out, () -> store.admitToSubscription(path).config);
    }
}
