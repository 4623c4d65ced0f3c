package org.rangeio;

import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;

/** Reads a whole source as Arrow batches, in file order, on {@linkplain AvroSource#withThreads threads of its own}. */
public final class ArrowScan extends ArrowBatches {
    private volatile long bytesRead;

    private ArrowScan(AvroSource<?> source, BufferAllocator allocator, Handle scan) throws IOException {
        super(source, allocator, scan, Native::scanNextBatch);
    }

    /** A scan whose batches are charged to {@code allocator}. Its threads start with the first batch. */
    public static ArrowScan open(AvroSource<?> source, BufferAllocator allocator) throws IOException {
        Handle scan = source.handle().start(Native::scanNew, Native::scanCancel, Native::scanFree);
        return new ArrowScan(source, allocator, scan);
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        boolean isLoaded = super.loadNextBatch();
        bytesRead = handle.call(Native::scanBytes);
        return isLoaded;
    }

    /** The stored bytes of all batches so far. They approach the source's estimated size. Any thread may ask. */
    @Override
    public long bytesRead() {
        return bytesRead;
    }

    /** As {@link ReadControl#damage}. */
    public List<Damage> damage() throws IOException {
        return Damage.list(handle, Native::scanDamage, 0);
    }

    /** Makes the scan fail as cancelled. Any thread may call it. */
    public void cancel() {
        handle.cancel();
    }
}
