package org.rangeio;

import java.nio.ByteBuffer;

/**
 * The C API, call for call. A failed call throws. One that finds nothing more gives false, 0 or null. Several results
 * come in {@code out}, in the order of the C struct, where text is the address of bytes that the handle lends.
 */
final class Native {
    /** Spare bytes behind a block, so that a number is always read with one load. */
    static final int PADDING = 8;

    static final int LARGEST_ARRAY = Integer.MAX_VALUE - 16;
    static final int ALL_PARTITIONS = -1;

    /** No batch has an odd address. */
    static final long TIMED_OUT = 1;

    // The flags of a packed message.
    static final int DATA_IS_NULL = 1;
    static final int HAS_EVENT_TIME = 2;

    static {
        NativeLibrary.load();
    }

    private Native() {}

    /** Called by the glue. */
    private static RangeioException exception(
            int kind, long message, long path, long offset, boolean isRetryable, Throwable cause) {
        RangeioException made = RangeioException.of(kind, Text.at(message))
                .at(Text.at(path), offset)
                .retryable(isRetryable);
        return cause == null ? made : made.causedBy(cause);
    }

    static native long length(long text);

    static native void copyFrom(long address, byte[] to, int size);

    static native void copyTo(long address, byte[] from, int size);

    /** A view of native memory, which must not outlive it. Null if the JVM offers none. */
    static native ByteBuffer view(long address, int size);

    static native void textFree(long text);

    static native void about(long[] out);

    static native void replyError(long reply, byte[] message, boolean isRetryable, Throwable cause);

    static native void replyVersion(long reply, byte[] version);

    static native long optionsNew();

    static native void optionsSet(long options, byte[] key, byte[] value) throws RangeioException;

    static native void optionsFree(long options);

    static native boolean locationLeavesOut(byte[] location, byte[] path) throws RangeioException;

    static native long sourceFromLocations(byte[] locations, int count, long options) throws RangeioException;

    static native long sourceFromFiles(byte[] pathsAndVersions, long[] sizes, Object bridge, long options)
            throws RangeioException;

    static native long sourceFromDescriptor(byte[] descriptor, Object bridge) throws RangeioException;

    static native boolean sourceValidate(long source) throws RangeioException;

    static native boolean sourceFile(long source, int index, long[] out) throws RangeioException;

    static native boolean sourceRange(long source, long[] out) throws RangeioException;

    static native long sourceWithRange(long source, long start, long end) throws RangeioException;

    static native long sourceWithStoreOptions(long source, long options) throws RangeioException;

    static native long sourcePinSchema(long source) throws RangeioException;

    static native long sourceEstimatedSize(long source) throws RangeioException;

    static native long sourceDescribe(long source) throws RangeioException;

    static native long sourceDescriptor(long source) throws RangeioException;

    static native boolean sourceHasSecrets(long source);

    static native long sourceAvroSchema(long source) throws RangeioException;

    static native boolean sourceArrowSchema(long source, long schema) throws RangeioException;

    static native long sourceSplit(long source, long bytes) throws RangeioException;

    static native void sourceFree(long source);

    static native long piecesGet(long pieces, int index) throws RangeioException;

    static native void piecesFree(long pieces);

    static native long headerNew(long source) throws RangeioException;

    static native void headerInfo(long header, long[] out, byte[] marker) throws RangeioException;

    static native boolean headerEntry(long header, int index, long[] out) throws RangeioException;

    static native void headerFree(long header);

    static native long blocksNew(long source) throws RangeioException;

    static native boolean blocksNext(long blocks, long[] out) throws RangeioException;

    static native void blocksFree(long blocks);

    static native long readerNew(long source) throws RangeioException;

    /** {@link Block} has the layout of the result and of {@code out}. */
    static native byte[] readerNextBlock(long reader, long knownSchema, byte[] buffer, long[] out)
            throws RangeioException;

    static native byte[] readerNextJson(long reader, int style, byte[] buffer, long[] out) throws RangeioException;

    static native long readerNextBatch(long reader) throws RangeioException;

    /** -1 at the end. */
    static native long readerNextOffset(long reader) throws RangeioException;

    static native boolean readerEndAt(long reader, long offset) throws RangeioException;

    static native double readerProgress(long reader, long taken, long[] out) throws RangeioException;

    static native long readerSplitAtFraction(long reader, double fraction) throws RangeioException;

    static native long readerSplitRemainder(long reader, double fraction, long taken) throws RangeioException;

    static native long readerSplitAtOffset(long reader, long offset) throws RangeioException;

    static native long readerSource(long reader) throws RangeioException;

    static native long readerCheckpoint(long reader, long taken) throws RangeioException;

    static native RangeioException readerDamage(long reader, int index, long[] out) throws RangeioException;

    static native void readerCancel(long reader);

    static native void readerFree(long reader);

    static native long scanNew(long source) throws RangeioException;

    static native long scanNextBatch(long scan) throws RangeioException;

    static native long scanBytes(long scan) throws RangeioException;

    static native RangeioException scanDamage(long scan, int index, long[] out) throws RangeioException;

    static native void scanCancel(long scan);

    static native void scanFree(long scan);

    /** {@link BatchLoader} has the layout of the result. */
    static native long[] batchLayout(long batch);

    static native void batchFree(long batch);

    static native long decoderOptionsNew();

    static native void decoderOptionsSet(long options, byte[] key, byte[] value) throws RangeioException;

    static native void decoderOptionsFree(long options);

    static native long decoderNew(long options) throws RangeioException;

    /** The glue trusts {@code sizes} to add up to {@code packed}. A tombstone's is -1, and {@code schema} may be 0. */
    static native long decoderDecode(long decoder, byte[] packed, int[] sizes, long schema) throws RangeioException;

    static native RangeioException decoderDamage(long decoder, int index, long[] out) throws RangeioException;

    static native void decoderFree(long decoder);

    static native long logOptionsNew();

    static native void logOptionsSet(long options, byte[] key, byte[] value) throws RangeioException;

    static native void logOptionsFree(long options);

    static native long logOpen(byte[] address, long options) throws RangeioException;

    static native boolean logCreateTopic(long log, byte[] topic, int partitions) throws RangeioException;

    static native boolean logGrowTopic(long log, byte[] topic, int partitions) throws RangeioException;

    static native boolean logTrim(long log, byte[] topic, long[] cursors) throws RangeioException;

    static native boolean logCreateSubscription(long log, byte[] subscription, byte[] topic) throws RangeioException;

    static native int logPartitionCount(long log, byte[] subscription, byte[] topicOrNull) throws RangeioException;

    static native long[] logStatus(long log, byte[] subscription, byte[] topicOrNull) throws RangeioException;

    static native boolean logCommit(long log, byte[] subscription, byte[] topicOrNull, long[] cursors)
            throws RangeioException;

    static native void logFree(long log);

    static native long publisherOpen(long log, byte[] topic, long options) throws RangeioException;

    /** The glue trusts {@code messages} to come from {@link PackedMessages */
    static native boolean publisherPublish(long publisher, byte[] messages) throws RangeioException;

    static native boolean publisherFlush(long publisher) throws RangeioException;

    static native long publisherAcknowledged(long publisher) throws RangeioException;

    static native long publisherImport(long publisher, long reader, long options) throws RangeioException;

    static native void publisherCancel(long publisher);

    static native void publisherFree(long publisher);

    static native long subscriberOpen(long log, byte[] subscription, long options) throws RangeioException;

    /** A batch for {@link  */
    static native long subscriberNext(long subscriber, long timeoutMillis) throws RangeioException;

    static native long subscriberNextBatch(long subscriber) throws RangeioException;

    static native boolean subscriberArrowSchema(long subscriber, long schema) throws RangeioException;

    static native RangeioException subscriberTakeDamage(long subscriber, long[] out) throws RangeioException;

    static native long subscriberHistory(long subscriber) throws RangeioException;

    static native long[] subscriberPositions(long subscriber) throws RangeioException;

    static native boolean subscriberCommit(long subscriber) throws RangeioException;

    static native boolean subscriberCommitCursors(long subscriber, long[] cursors) throws RangeioException;

    static native boolean subscriberSeek(long subscriber, int partition, byte[] target) throws RangeioException;

    static native long[] subscriberStatus(long subscriber) throws RangeioException;

    static native boolean subscriberWatermark(long subscriber, long[] out) throws RangeioException;

    static native boolean subscriberExport(long subscriber, byte[] folder, long options, long[] out)
            throws RangeioException;

    static native boolean subscriberDrain(long subscriber) throws RangeioException;

    static native void subscriberCancel(long subscriber);

    static native void subscriberFree(long subscriber);

    /** {@link PackedMessages} has the layout of the result. */
    static native byte[] messagesPack(long batch) throws RangeioException;

    static native void messagesFree(long batch);
}
