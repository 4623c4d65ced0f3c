package lite;

import com.google.cloud.pubsublite.proto.ComputeHeadCursorRequest;
import com.google.cloud.pubsublite.proto.ComputeHeadCursorResponse;
import com.google.cloud.pubsublite.proto.ComputeMessageStatsRequest;
import com.google.cloud.pubsublite.proto.ComputeMessageStatsResponse;
import com.google.cloud.pubsublite.proto.ComputeTimeCursorRequest;
import com.google.cloud.pubsublite.proto.ComputeTimeCursorResponse;
import com.google.cloud.pubsublite.proto.SequencedMessage;
import com.google.cloud.pubsublite.proto.TimeTarget;
import com.google.cloud.pubsublite.proto.TopicStatsServiceGrpc;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import io.grpc.stub.StreamObserver;
import java.util.Comparator;
import java.util.function.Function;

/** Answers questions about a partition's retained messages. */
final class StatsService extends TopicStatsServiceGrpc.TopicStatsServiceImplBase {
    /** Protobuf's own comparator throws at the out-of-range event times that a publisher can send. */
    private static final Comparator<Timestamp> BY_TIME =
            Comparator.comparingLong(Timestamp::getSeconds).thenComparingInt(Timestamp::getNanos);

    private final Store store;

    StatsService(Store store) {
        this.store = store;
    }

    @Override
    public void computeMessageStats(
            ComputeMessageStatsRequest request, StreamObserver<ComputeMessageStatsResponse> out) {
        store.answer(request, "topic", request.getTopic(), out, () -> {
            PartitionLog log = store.admitToTopic(request.getTopic()).partition(request.getPartition());
            // The protocol gives an absent end no meaning of its own: it is 0, and the range is empty.
            var messages = log.range(
                    request.getStartCursor().getOffset(), request.getEndCursor().getOffset());
            var stats = ComputeMessageStatsResponse.newBuilder()
                    .setMessageCount(messages.size())
                    .setMessageBytes(messages.stream()
                            .mapToLong(SequencedMessage::getSizeBytes)
                            .sum());
            messages.stream()
                    .map(SequencedMessage::getPublishTime)
                    .min(BY_TIME)
                    .ifPresent(stats::setMinimumPublishTime);
            messages.stream().map(StatsService::eventTime).min(BY_TIME).ifPresent(stats::setMinimumEventTime);
            return stats.build();
        });
    }

    @Override
    public void computeHeadCursor(ComputeHeadCursorRequest request, StreamObserver<ComputeHeadCursorResponse> out) {
        store.answer(request, "topic", request.getTopic(), out, () -> {
            PartitionLog log = store.admitToTopic(request.getTopic()).partition(request.getPartition());
            return ComputeHeadCursorResponse.newBuilder()
                    .setHeadCursor(PartitionLog.cursor(log.head()))
                    .build();
        });
    }

    @Override
    public void computeTimeCursor(ComputeTimeCursorRequest request, StreamObserver<ComputeTimeCursorResponse> out) {
        store.answer(request, "topic", request.getTopic(), out, () -> {
            PartitionLog log = store.admitToTopic(request.getTopic()).partition(request.getPartition());
            TimeTarget target = request.getTarget();
            return switch (target.getTimeCase()) {
                case PUBLISH_TIME -> first(log, SequencedMessage::getPublishTime, target.getPublishTime());
                case EVENT_TIME -> first(log, StatsService::eventTime, target.getEventTime());
                default -> throw Errors.invalid("the target has no time");
            };
        });
    }

    private static ComputeTimeCursorResponse first(
            PartitionLog log, Function<SequencedMessage, Timestamp> time, Timestamp target) {
        Errors.require(Timestamps.isValid(target), "the target is not a valid timestamp");
        var response = ComputeTimeCursorResponse.newBuilder();
        log.range(0, log.head()).stream()
                .filter(message -> BY_TIME.compare(time.apply(message), target) >= 0)
                .findFirst()
                .ifPresent(message -> response.setCursor(message.getCursor()));
        return response.build();
    }

    private static Timestamp eventTime(SequencedMessage stored) {
        return stored.getMessage().hasEventTime() ? stored.getMessage().getEventTime() : stored.getPublishTime();
    }
}
