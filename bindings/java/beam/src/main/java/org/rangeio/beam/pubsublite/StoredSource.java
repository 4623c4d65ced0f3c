package org.rangeio.beam.pubsublite;

import com.google.cloud.pubsublite.SubscriptionPath;
import java.io.Externalizable;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.util.HashMap;
import java.util.Map;

/**
 * What Java serialization writes for a {@link SubscriptionSource}. Runners keep that beside each checkpoint, so this
 * class's name and form are fixed, and depend on no field of ours or Google's.
 */
final class StoredSource implements Externalizable {
    private static final long serialVersionUID = 1;
    private static final int VERSION = 1;

    private SubscriptionSource source;

    /** Serialization needs it to be public. */
    public StoredSource() {}

    StoredSource(SubscriptionSource source) {
        this.source = source;
    }

    @Override
    public void writeExternal(ObjectOutput out) throws IOException {
        Map<String, String> options = Secrets.withheld(source.options.log.all());
        out.writeByte(VERSION);
        out.writeInt(source.first);
        out.writeInt(source.step);
        out.writeInt(options.size());
        out.writeObject(source.subscription());
        out.writeObject(source.options.log.address());
        for (Map.Entry<String, String> option : options.entrySet()) {
            out.writeObject(option.getKey());
            out.writeObject(option.getValue());
        }
    }

    @Override
    public void readExternal(ObjectInput in) throws IOException, ClassNotFoundException {
        int version = in.readUnsignedByte();
        if (version != VERSION) {
            throw new InvalidObjectException(
                    "the source has version " + version + ", and only " + VERSION + " is known");
        }
        int first = in.readInt();
        int step = in.readInt();
        int count = in.readInt();
        SubscriberOptions.Builder builder = SubscriberOptions.newBuilder()
                .setSubscriptionPath(SubscriptionPath.parse((String) in.readObject()))
                .setLogAddress((String) in.readObject());
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i < count; i++) {
            options.put((String) in.readObject(), (String) in.readObject());
        }
        source = new SubscriptionSource(builder.setLogOptions(options).restore(), first, step);
    }

    private Object readResolve() {
        return source;
    }
}
