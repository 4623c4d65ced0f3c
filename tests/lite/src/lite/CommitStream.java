package lite;

import com.google.cloud.pubsublite.proto.InitialCommitCursorRequest;
import com.google.cloud.pubsublite.proto.InitialCommitCursorResponse;
import com.google.cloud.pubsublite.proto.SequencedCommitCursorResponse;
import com.google.cloud.pubsublite.proto.StreamingCommitCursorRequest;
import com.google.cloud.pubsublite.proto.StreamingCommitCursorResponse;
import io.grpc.stub.StreamObserver;

/** One StreamingCommitCursor call. */
final class CommitStream extends Stream<StreamingCommitCursorRequest, StreamingCommitCursorResponse> {
    SubscriptionState subscription;
    private long partition;

    CommitStream(Store store, StreamObserver<StreamingCommitCursorResponse> out) {
        super(store, out);
    }

    @Override
    boolean isInitial(StreamingCommitCursorRequest request) {
        return request.hasInitial();
    }

    @Override
    StreamingCommitCursorResponse begin(StreamingCommitCursorRequest request) {
        InitialCommitCursorRequest initial = request.getInitial();
        partition = initial.getPartition();
        // Google's subscriber sends no routing header on this stream, so the service cannot need one.
        if (Call.current().routing() != null) {
            Call.current().requireRouting("subscription", initial.getSubscription(), partition);
        }
        subscription = store.admitStream(initial.getSubscription());
        subscription.topic.partition(partition);
        subscription.topic.committers.add(this);
        return StreamingCommitCursorResponse.newBuilder()
                .setInitial(InitialCommitCursorResponse.getDefaultInstance())
                .build();
    }

    @Override
    void handle(StreamingCommitCursorRequest request) {
        Errors.require(request.getCommit().hasCursor(), "the request has no cursor");
        subscription.commit(partition, request.getCommit().getCursor().getOffset());
        subscription.topic.commits++;
        send(StreamingCommitCursorResponse.newBuilder()
                .setCommit(SequencedCommitCursorResponse.newBuilder().setAcknowledgedCommits(1))
                .build());
    }

    @Override
    void release() {
        subscription.topic.committers.remove(this);
    }
}
