package lite;

import static lite.Errors.require;
import static lite.Errors.requireState;

import com.google.cloud.pubsublite.proto.Cursor;
import com.google.cloud.pubsublite.proto.InitialPublishRequest;
import com.google.cloud.pubsublite.proto.InitialPublishResponse;
import com.google.cloud.pubsublite.proto.MessagePublishRequest;
import com.google.cloud.pubsublite.proto.MessagePublishResponse;
import com.google.cloud.pubsublite.proto.PubSubMessage;
import com.google.cloud.pubsublite.proto.PublishRequest;
import com.google.cloud.pubsublite.proto.PublishResponse;
import com.google.cloud.pubsublite.proto.PublisherServiceGrpc;
import com.google.protobuf.ByteString;
import io.grpc.BindableService;
import io.grpc.stub.StreamObserver;
import java.util.List;

/** One Publish call. */
final class PublishStream extends Stream<PublishRequest, PublishResponse> {
    private static final int MAX_BATCH_MESSAGES = 1_000;
    private static final int MAX_BATCH_BYTES = 3_670_016;

    private TopicState topic;
    private PartitionLog log;
    private ByteString client;
    private boolean stalled;

    private PublishStream(Store store, StreamObserver<PublishResponse> out) {
        super(store, out);
    }

    static BindableService service(Store store) {
        return new PublisherServiceGrpc.PublisherServiceImplBase() {
            @Override
            public StreamObserver<PublishRequest> publish(StreamObserver<PublishResponse> out) {
                return new PublishStream(store, out);
            }
        };
    }

    /** There is no way back, as with a connection that has silently died. */
    void stall() {
        stalled = true;
    }

    @Override
    boolean isInitial(PublishRequest request) {
        return request.hasInitialRequest();
    }

    @Override
    PublishResponse begin(PublishRequest request) {
        InitialPublishRequest initial = request.getInitialRequest();
        Call.current().requireRouting("topic", initial.getTopic(), initial.getPartition());
        topic = store.admitToTopic(initial.getTopic());
        log = topic.partition(initial.getPartition());
        client = initial.getClientId();
        require(client.isEmpty() || client.size() == 16, "client_id has " + client.size() + " bytes, not 16");
        stalled = topic.faults.stalling;
        topic.publishers.add(this);
        return PublishResponse.newBuilder()
                .setInitialResponse(InitialPublishResponse.getDefaultInstance())
                .build();
    }

    @Override
    void handle(PublishRequest request) {
        MessagePublishRequest batch = request.getMessagePublishRequest();
        requireLimits(batch.getMessagesList());
        if (stalled) {
            return;
        }
        int repeats = repeats(batch);
        if (countTowardsCut(topic.faults)) {
            if (topic.faults.storesBeforeCut()) {
                append(batch, repeats);
            }
            throw topic.faults.cut();
        }
        send(PublishResponse.newBuilder()
                .setMessageResponse(append(batch, repeats))
                .build());
    }

    @Override
    void release() {
        topic.publishers.remove(this);
    }

    private static void requireLimits(List<PubSubMessage> messages) {
        int count = messages.size();
        require(count >= 1 && count <= MAX_BATCH_MESSAGES, "a batch has 1 to 1,000 messages, not " + count);
        long bytes =
                messages.stream().mapToLong(PubSubMessage::getSerializedSize).sum();
        require(count == 1 || bytes <= MAX_BATCH_BYTES, "a batch has at most 3,670,016 bytes, not " + bytes);
    }

    /** How many messages at the start of the batch are stored already. */
    private int repeats(MessagePublishRequest batch) {
        if (client.isEmpty()) {
            return 0;
        }
        long first = batch.getFirstSequenceNumber();
        long next = log.sequences.getOrDefault(client, 0L);
        require(first >= 0, "sequence number " + first + " is negative");
        requireState(first <= next, "sequence number " + first + " leaves a gap: the next is " + next);
        return (int) Math.min(next - first, batch.getMessagesCount());
    }

    /** Repeats get no cursor: the least that the protocol promises. */
    private MessagePublishResponse append(MessagePublishRequest batch, int repeats) {
        var response = MessagePublishResponse.newBuilder();
        int count = batch.getMessagesCount();
        topic.repeats += repeats;
        if (repeats == count) {
            return response.build();
        }
        Cursor start = PartitionLog.cursor(log.append(batch.getMessagesList().subList(repeats, count)));
        if (!client.isEmpty()) {
            log.sequences.put(client, batch.getFirstSequenceNumber() + count);
        }
        if (repeats == 0) {
            response.setStartCursor(start);
        }
        response.addCursorRangesBuilder()
                .setStartCursor(start)
                .setStartIndex(repeats)
                .setEndIndex(count);
        // A copy, because a delivery can end its stream.
        List.copyOf(topic.subscribers).forEach(SubscribeStream::deliver);
        return response.build();
    }
}
