package lite;

import static lite.Errors.require;

import com.google.cloud.pubsublite.proto.CommitCursorRequest;
import com.google.cloud.pubsublite.proto.CommitCursorResponse;
import com.google.cloud.pubsublite.proto.CursorServiceGrpc;
import com.google.cloud.pubsublite.proto.ListPartitionCursorsRequest;
import com.google.cloud.pubsublite.proto.ListPartitionCursorsResponse;
import com.google.cloud.pubsublite.proto.StreamingCommitCursorRequest;
import com.google.cloud.pubsublite.proto.StreamingCommitCursorResponse;
import io.grpc.stub.StreamObserver;

/** Commits and lists cursors. */
final class CursorService extends CursorServiceGrpc.CursorServiceImplBase {
    /** Small, so that a client which ignores paging is found out. A large topic gets a few larger pages. */
    private static final int MAX_PAGE = 3;

    private final Store store;

    CursorService(Store store) {
        this.store = store;
    }

    @Override
    public StreamObserver<StreamingCommitCursorRequest> streamingCommitCursor(
            StreamObserver<StreamingCommitCursorResponse> out) {
        return new CommitStream(store, out);
    }

    @Override
    public void commitCursor(CommitCursorRequest request, StreamObserver<CommitCursorResponse> out) {
        store.answer(request, "subscription", request.getSubscription(), out, () -> {
            SubscriptionState subscription = store.admitToSubscription(request.getSubscription());
            require(request.hasCursor(), "the request has no cursor");
            subscription.commit(request.getPartition(), request.getCursor().getOffset());
            return CommitCursorResponse.getDefaultInstance();
        });
    }

    @Override
    public void listPartitionCursors(
            ListPartitionCursorsRequest request, StreamObserver<ListPartitionCursorsResponse> out) {
        store.answer(request, "parent", request.getParent(), out, () -> page(request));
    }

    private ListPartitionCursorsResponse page(ListPartitionCursorsRequest request) {
        String token = request.getPageToken();
        // Google gives all cursors in one page unless it is asked otherwise, so only the first counts as a call.
        String path = request.getParent();
        SubscriptionState subscription = token.isEmpty() ? store.admitToSubscription(path) : store.subscription(path);
        require(token.matches("[0-9]{0,9}"), "page_token " + token + " is not from this server");
        require(request.getPageSize() >= 0, "page_size is negative");
        int most = Math.max(MAX_PAGE, subscription.cursors.size() / 3);
        int size = request.getPageSize() == 0 ? most : Math.min(request.getPageSize(), most);
        long first = token.isEmpty() ? 0 : Long.parseLong(token);

        var page = ListPartitionCursorsResponse.newBuilder();
        for (var entry : subscription.cursors.tailMap(first).entrySet()) {
            if (page.getPartitionCursorsCount() == size) {
                page.setNextPageToken(entry.getKey().toString());
                break;
            }
            page.addPartitionCursorsBuilder()
                    .setPartition(entry.getKey())
                    .setCursor(PartitionLog.cursor(entry.getValue()));
        }
        return page.build();
    }
}
