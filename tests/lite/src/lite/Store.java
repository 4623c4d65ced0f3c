package lite;

import com.google.protobuf.Message;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Everything the server holds. Its monitor guards all state, the streams' too, so that each step is atomic. */
final class Store {
    private final Map<String, TopicState> topics = new HashMap<>();
    private final Map<String, SubscriptionState> subscriptions = new HashMap<>();

    void add(TopicState topic) {
        add(topics, topic.config().getName(), topic);
    }

    void add(SubscriptionState subscription) {
        add(subscriptions, subscription.config.getName(), subscription);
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
        topic.faults.admit(Call.current());
        return topic;
    }

    SubscriptionState admitToSubscription(String path) {
        SubscriptionState subscription = subscription(path);
        subscription.topic.faults.admit(Call.current());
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
            throw Errors.of(Status.Code.NOT_FOUND, path + " does not exist");
        }
        return resource;
    }
}
