package lite;

import com.google.cloud.pubsublite.proto.Topic;
import com.google.protobuf.Message;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Everything the server holds. Its monitor guards all state, the streams' too, so that each step is atomic. */
final class Store {
    private final Map<String, TopicState> topics = new HashMap<>();
    private final Map<String, SubscriptionState> subscriptions = new HashMap<>();
    private final Set<String> severed = new HashSet<>();

    void add(TopicState topic) {
        add(topics, topic.config().getName(), topic);
    }

    void add(SubscriptionState subscription) {
        add(subscriptions, subscription.config.getName(), subscription);
    }

    /** Its subscriptions go with it. */
    void deleteTopic(String path) {
        TopicState topic = topic(path);
        topics.remove(path);
        subscriptions.values().removeIf(subscription -> subscription.topic == topic);
        topic.streams().forEach(stream -> stream.end(missing(path)));
    }

    void deleteSubscription(String path) {
        subscription(path).endStreams(missing(path));
        subscriptions.remove(path);
    }

    /** The subscription's streams break, and none opens until it is joined again, whatever happens to it meanwhile. */
    void sever(String path) {
        severed.add(path);
        subscription(path).endStreams(outage());
    }

    void join(String path) {
        severed.remove(path);
    }

    SubscriptionState admitStream(String path) {
        if (severed.contains(path)) {
            throw outage();
        }
        return admitToSubscription(path);
    }

    private static StatusRuntimeException outage() {
        return Errors.of(Status.Code.UNAVAILABLE, "the test severed the streams");
    }

    private static StatusRuntimeException missing(String path) {
        return Errors.of(Status.Code.NOT_FOUND, path + " does not exist");
    }

    List<Topic> topicsIn(String parent) {
        return topics.values().stream()
                .map(TopicState::config)
                .filter(topic -> topic.getName().startsWith(parent + "/topics/"))
                .sorted(Comparator.comparing(Topic::getName))
                .toList();
    }

    List<String> subscriptionsOf(TopicState topic) {
        return subscriptions.keySet().stream()
                .filter(path -> subscriptions.get(path).topic == topic)
                .sorted()
                .toList();
    }

    boolean hasTopic(String path) {
        return topics.containsKey(path);
    }

    TopicState topic(String path) {
        return find(topics, "topics", path);
    }

    SubscriptionState subscription(String path) {
        return find(subscriptions, "subscriptions", path);
    }

    /** Finds a topic for the current call, which the topic's faults may refuse. */
    TopicState admitToTopic(String path) {
        TopicState topic = topic(path);
        topic.admit();
        return topic;
    }

    SubscriptionState admitToSubscription(String path) {
        SubscriptionState subscription = subscription(path);
        subscription.topic.admit();
        return subscription;
    }

    /** Answers a unary call, whose routing header must give {@code path} as {@code field}. */
    <R> void answer(Message request, String field, String path, StreamObserver<R> out, Supplier<R> handler) {
        try {
            Call.requireSize(request);
            Call.current().requireRouting(field, path);
            synchronized (this) {
                out.onNext(handler.get());
            }
            out.onCompleted();
        } catch (StatusRuntimeException error) {
            out.onError(error);
        }
    }

    static String requirePath(String kind, String path) {
        Errors.require(
                path.matches("projects/[^/]+/locations/[^/]+/" + kind + "/[^/]+"),
                "expected projects/P/locations/L/" + kind + "/NAME, not " + path);
        return path;
    }

    private static <T> void add(Map<String, T> all, String path, T resource) {
        if (all.putIfAbsent(path, resource) != null) {
            throw Errors.of(Status.Code.ALREADY_EXISTS, path + " already exists");
        }
    }

    private static <T> T find(Map<String, T> all, String kind, String path) {
        T resource = all.get(requirePath(kind, path));
        if (resource == null) {
            throw missing(path);
        }
        return resource;
    }
}
