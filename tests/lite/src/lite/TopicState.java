package lite;

import static lite.Errors.require;

import com.google.cloud.pubsublite.proto.Topic;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A topic: its partitions, the streams open on it, and what tests count. */
final class TopicState {
    private final Topic.Builder config;
    private final List<PartitionLog> partitions = new ArrayList<>();

    final Faults faults = new Faults();
    final Quotas quotas = new Quotas();
    final Set<PublishStream> publishers = new LinkedHashSet<>();
    final Set<SubscribeStream> subscribers = new LinkedHashSet<>();
    final Set<CommitStream> committers = new LinkedHashSet<>();
    long commits;
    long repeats;
    long deliveredBytes;

    TopicState(Topic config) {
        this.config = config.toBuilder();
        grow(config.getPartitionConfig().getCount());
    }

    Topic config() {
        return config.build();
    }

    int partitionCount() {
        return partitions.size();
    }

    void grow(long count) {
        require(count >= 1 && count <= 100_000, "a topic has 1 to 100,000 partitions here, not " + count);
        require(count >= partitions.size(), "the number of partitions cannot fall");
        while (partitions.size() < count) {
            partitions.add(new PartitionLog());
        }
        config.getPartitionConfigBuilder().setCount(count);
    }

    PartitionLog partition(long index) {
        require(index >= 0 && index < partitions.size(), config.getName() + " has no partition " + index);
        return partitions.get((int) index);
    }

    /** Throws unless the current call may go ahead. */
    void admit() {
        faults.admit(Call.current());
        quotas.admit(Call.current().method());
    }

    List<Stream<?, ?>> streams() {
        var streams = new ArrayList<Stream<?, ?>>(publishers);
        streams.addAll(subscribers);
        streams.addAll(committers);
        return streams;
    }
}
