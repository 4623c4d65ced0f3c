package lite;

import static lite.Errors.require;

import com.google.cloud.pubsublite.proto.FlowControlRequest;
import com.google.cloud.pubsublite.proto.InitialSubscribeRequest;
import com.google.cloud.pubsublite.proto.InitialSubscribeResponse;
import com.google.cloud.pubsublite.proto.MessageResponse;
import com.google.cloud.pubsublite.proto.SeekRequest;
import com.google.cloud.pubsublite.proto.SeekRequest.NamedTarget;
import com.google.cloud.pubsublite.proto.SeekResponse;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.cloud.pubsublite.proto.SubscribeRequest;
import com.google.cloud.pubsublite.proto.SubscribeResponse;
import com.google.cloud.pubsublite.proto.SubscriberServiceGrpc;
import io.grpc.BindableService;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;

/** One Subscribe call. Only tokens hold deliveries back, so that a client which grants too many is found out. */
final class SubscribeStream extends Stream<SubscribeRequest, SubscribeResponse> {
    private static final int MAX_RESPONSE_MESSAGES = 100;
    private static final SeekRequest COMMITTED = SeekRequest.newBuilder()
            .setNamedTarget(NamedTarget.COMMITTED_CURSOR)
            .build();

    private SubscriptionState subscription;
    private TopicState topic;
    private long partition;
    private PartitionLog log;
    private long next;
    private long messageTokens;
    private long byteTokens;
    private StatusRuntimeException ending;

    private SubscribeStream(Store store, StreamObserver<SubscribeResponse> out) {
        super(store, out);
    }

    static BindableService service(Store store) {
        return new SubscriberServiceGrpc.SubscriberServiceImplBase() {
            @Override
            public StreamObserver<SubscribeRequest> subscribe(StreamObserver<SubscribeResponse> out) {
                return new SubscribeStream(store, out);
            }
        };
    }

    @Override
    boolean isInitial(SubscribeRequest request) {
        return request.hasInitial();
    }

    @Override
    SubscribeResponse begin(SubscribeRequest request) {
        InitialSubscribeRequest initial = request.getInitial();
        partition = initial.getPartition();
        Call.current().requireRouting("subscription", initial.getSubscription(), partition);
        subscription = store.admitStream(initial.getSubscription());
        topic = subscription.topic;
        log = topic.partition(partition);

        SeekRequest location = initial.hasInitialLocation() ? initial.getInitialLocation() : COMMITTED;
        if (subscription.pendingSeeks.containsKey(partition)) {
            if (location.getNamedTarget() != NamedTarget.COMMITTED_CURSOR) {
                throw Errors.reset();
            }
            subscription.commit(partition, subscription.pendingSeeks.remove(partition));
        }
        next = resolve(location);

        subscription.endReader(partition, Errors.duplicateSubscriber());
        subscription.readers.put(partition, this);
        topic.subscribers.add(this);
        return SubscribeResponse.newBuilder()
                .setInitial(InitialSubscribeResponse.newBuilder().setCursor(PartitionLog.cursor(next)))
                .build();
    }

    @Override
    void handle(SubscribeRequest request) {
        if (ending != null && request.hasSeek()) {
            throw ending;
        }
        switch (request.getRequestCase()) {
            case FLOW_CONTROL -> grant(request.getFlowControl());
            case SEEK -> seek(request.getSeek());
            default -> throw Errors.invalid("the request is empty");
        }
    }

    @Override
    void release() {
        subscription.readers.remove(partition);
        topic.subscribers.remove(this);
    }

    /** As if the error were slow on its way: only a client that waits for an answer is sure to get it. */
    void endWhenAsked(StatusRuntimeException error) {
        ending = error;
    }

    /** Sends all that the tokens pay for. */
    void deliver() {
        for (MessageResponse messages = take(); messages.getMessagesCount() > 0; messages = take()) {
            send(SubscribeResponse.newBuilder().setMessages(messages).build());
            if (countTowardsCut(topic.faults)) {
                end(topic.faults.cut());
                return;
            }
        }
    }

    private MessageResponse take() {
        var taken = MessageResponse.newBuilder();
        for (SequencedMessage message : log.range(next, log.head())) {
            long size = message.getSizeBytes();
            if (messageTokens == 0 || byteTokens < size || taken.getMessagesCount() == MAX_RESPONSE_MESSAGES) {
                break;
            }
            messageTokens--;
            byteTokens -= size;
            topic.deliveredBytes += size;
            next = message.getCursor().getOffset() + 1;
            taken.addMessages(message);
        }
        return taken.build();
    }

    private void grant(FlowControlRequest tokens) {
        messageTokens = add(messageTokens, tokens.getAllowedMessages(), "allowed_messages");
        byteTokens = add(byteTokens, tokens.getAllowedBytes(), "allowed_bytes");
        deliver();
    }

    private static long add(long held, long granted, String field) {
        require(granted >= 0, field + " is negative");
        require(granted <= Long.MAX_VALUE - held, field + " overflows, with " + held + " tokens unspent");
        return held + granted;
    }

    private void seek(SeekRequest location) {
        next = resolve(location);
        messageTokens = 0;
        byteTokens = 0;
        send(SubscribeResponse.newBuilder()
                .setSeek(SeekResponse.newBuilder().setCursor(PartitionLog.cursor(next)))
                .build());
    }

    private long resolve(SeekRequest location) {
        long offset = location.hasCursor()
                ? location.getCursor().getOffset()
                : switch (location.getNamedTarget()) {
                    case HEAD -> log.head();
                    case COMMITTED_CURSOR -> subscription.cursors.getOrDefault(partition, 0L);
                    default -> throw Errors.invalid("the location has no target");
                };
        log.requireWithin(offset);
        return offset;
    }
}
