package org.rangeio.beam.pubsublite;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.coders.AtomicCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.coders.InstantCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.UnboundedSource;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.util.VarInt;
import org.joda.time.Instant;
import org.rangeio.Cursor;

/** Where a reader goes on in each of its partitions, in which topic, and the watermark that it had reported. */
final class Checkpoint implements UnboundedSource.CheckpointMark {
    /** That of a reader which has never started. */
    static final Checkpoint NONE = new Checkpoint(List.of(), BoundedWindow.TIMESTAMP_MIN_VALUE, null);

    static final Coder<Checkpoint> CODER = new CheckpointCoder();

    final List<Cursor> cursors;
    final Instant watermark;

    /** The subscriber's history, or empty if that is not known, as in version 1. */
    final String history;

    /** Null after decoding. The restored reader's first checkpoint then commits these cursors or later ones. */
    private final Committer committer;

    interface Committer {
        void commit(Checkpoint checkpoint) throws IOException;
    }

    Checkpoint(List<Cursor> cursors, Instant watermark, Committer committer) {
        this(cursors, watermark, "", committer);
    }

    Checkpoint(List<Cursor> cursors, Instant watermark, String history, Committer committer) {
        this.cursors = cursors;
        this.watermark = watermark;
        this.history = history;
        this.committer = committer;
    }

    @Override
    public void finalizeCheckpoint() throws IOException {
        if (committer != null && !cursors.isEmpty()) {
            committer.commit(this);
        }
    }

    /** Snapshots outlive releases, so the form is fixed and has a version. */
    private static final class CheckpointCoder extends AtomicCoder<Checkpoint> {
        private static final long serialVersionUID = 1;
        private static final int VERSION = 2;

        @Override
        public void encode(Checkpoint checkpoint, OutputStream out) throws IOException {
            VarInt.encode(VERSION, out);
            VarInt.encode(checkpoint.cursors.size(), out);
            for (Cursor cursor : checkpoint.cursors) {
                VarInt.encode(cursor.partition(), out);
                VarInt.encode(cursor.offset(), out);
            }
            InstantCoder.of().encode(checkpoint.watermark, out);
            StringUtf8Coder.of().encode(checkpoint.history, out);
        }

        @Override
        public Checkpoint decode(InputStream in) throws IOException {
            int version = VarInt.decodeInt(in);
            if (version < 1 || version > VERSION) {
                throw new CoderException(
                        "the checkpoint has version " + version + ", and only 1 to " + VERSION + " are known");
            }
            List<Cursor> cursors = new ArrayList<>();
            for (int left = VarInt.decodeInt(in); left > 0; left--) {
                cursors.add(new Cursor(VarInt.decodeInt(in), VarInt.decodeLong(in)));
            }
            Instant watermark = InstantCoder.of().decode(in);
            return new Checkpoint(
                    cursors, watermark, version == 1 ? "" : StringUtf8Coder.of().decode(in), null);
        }
    }
}
