package lite;

import static lite.Errors.require;

import com.google.cloud.pubsublite.proto.Subscription;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The commands by which a test provokes and observes the server. Each gets "ok", a number or "error TEXT". */
final class Control {
    private final Store store;
    private final Set<String> methods;

    Control(Store store, List<ServerServiceDefinition> services) {
        this.store = store;
        methods = services.stream()
                .flatMap(service -> service.getMethods().stream())
                .map(method -> method.getMethodDescriptor().getBareMethodName())
                .collect(Collectors.toSet());
    }

    String answer(String line) {
        synchronized (store) {
            try {
                return run(line.strip().split(" +"));
            } catch (RuntimeException error) {
                return "error " + error.getMessage();
            }
        }
    }

    private String run(String[] words) {
        switch (words[0]) {
            case "trim" -> partition(words, "OFFSET").trim(number(words[3]));
            case "gap" -> partition(words, "N").skip(number(words[3]));
            case "fail" -> {
                Faults faults = topic(words, "METHOD", "CODE", "N").faults;
                require(methods.contains(words[2]), "no method " + words[2]);
                faults.fail(words[2], Status.Code.valueOf(words[3]), number(words[4]));
            }
            case "cut" -> {
                TopicState topic = topic(words, "N", "CODE");
                topic.faults.cutEvery(number(words[2]), Status.Code.valueOf(words[3]));
                topic.streams().forEach(Stream::restartCount);
            }
            case "stall" -> {
                TopicState topic = topic(words, "true|false");
                require(words[2].matches("true|false"), "expected true or false");
                topic.faults.stalling = Boolean.parseBoolean(words[2]);
                if (topic.faults.stalling) {
                    topic.publishers.forEach(PublishStream::stall);
                }
            }
            case "seek" -> {
                require(words.length == 4, "usage: seek SUBSCRIPTION PARTITION OFFSET");
                store.subscription(words[1]).seek(number(words[2]), number(words[3]));
            }
            case "seek-at-once" -> {
                require(words.length == 4, "usage: seek-at-once SUBSCRIPTION PARTITION OFFSET");
                store.subscription(words[1]).seekAtOnce(number(words[2]), number(words[3]));
            }
            case "delete-topic" -> store.deleteTopic(path(words));
            case "delete-subscription" -> store.deleteSubscription(path(words));
            case "subscribe" -> {
                require(words.length == 3, "usage: subscribe SUBSCRIPTION TOPIC");
                var config = Subscription.newBuilder().setName(words[1]).setTopic(words[2]);
                store.add(new SubscriptionState(config.build(), store.topic(words[2])));
            }
            case "sever" -> store.sever(path(words));
            case "join" -> store.join(path(words));
            case "clock-back" -> partition(words, "MILLIS").setClockBack(number(words[3]));
            case "quota" -> topic(words, "CALLS").quotas.enforce(number(words[2]));
            case "exhaust" -> topic(words, "KIND").quotas.exhaust(Quotas.Kind.valueOf(words[2]));
            case "next-minute" -> topic(words).quotas.beginMinute();
            case "token" -> topic(words, "TEXT").faults.token = words[2];
            default -> {
                return Long.toString(count(words));
            }
        }
        return "ok";
    }

    private long count(String[] words) {
        return switch (words[0]) {
            case "calls" -> topic(words, "KIND").quotas.calls(Quotas.Kind.valueOf(words[2]));
            case "refusals" -> topic(words).quotas.refusals;
            case "commits" -> topic(words).commits;
            case "cuts" -> topic(words).faults.cuts;
            case "repeats" -> topic(words).repeats;
            case "delivered" -> topic(words).deliveredBytes;
            case "open" -> topic(words).streams().size();
            default -> throw Errors.invalid("no command " + words[0]);
        };
    }

    private static String path(String[] words) {
        require(words.length == 2, "usage: " + words[0] + " PATH");
        return words[1];
    }

    private TopicState topic(String[] words, String... rest) {
        require(words.length == 2 + rest.length, "usage: " + words[0] + " TOPIC " + String.join(" ", rest));
        return store.topic(words[1]);
    }

    private PartitionLog partition(String[] words, String last) {
        return topic(words, "PARTITION", last).partition(number(words[2]));
    }

    private static long number(String word) {
        require(word.matches("[0-9]+"), "expected a number, not " + word);
        return Long.parseLong(word);
    }
}
