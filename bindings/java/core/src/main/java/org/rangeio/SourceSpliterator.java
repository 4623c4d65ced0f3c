package org.rangeio;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** A source's records for a stream. The first split cuts the source into pieces, and later ones share those out. */
final class SourceSpliterator<T> implements Spliterator<T> {
    private static final int PIECES_PER_THREAD = 4;

    private final Shared shared;
    private final Failure failure = new Failure();
    private List<AvroSource<T>> pieces;
    private boolean isCut;
    private AvroReader<T> reader;
    private int damageReported;

    private SourceSpliterator(Shared shared, List<AvroSource<T>> pieces, boolean isCut) {
        this.shared = shared;
        this.pieces = pieces;
        this.isCut = isCut;
    }

    /** With a null {@code onDamage}, skipped damage fails the stream. */
    static <T> Stream<T> stream(AvroSource<T> source, Consumer<? super Damage> onDamage) {
        Shared shared = new Shared(onDamage);
        Stream<T> records = StreamSupport.stream(new SourceSpliterator<>(shared, List.of(source), false), false);
        return SelfClosingStream.of(records.onClose(shared::close), shared::close);
    }

    @Override
    public boolean tryAdvance(Consumer<? super T> action) {
        try {
            if (!advance()) {
                return false;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        action.accept(reader.current());
        return true;
    }

    @Override
    public void forEachRemaining(Consumer<? super T> action) {
        try {
            Spliterator.super.forEachRemaining(action);
        } catch (Throwable thrown) {
            fail(thrown);
            throw thrown;
        }
    }

    private boolean advance() throws IOException {
        try {
            while (reader != null || openNextPiece()) {
                boolean mayMeetDamage = reader.isBetweenBlocks();
                boolean hasRecord = reader.advance();
                if (mayMeetDamage) {
                    reportDamage();
                }
                if (hasRecord) {
                    return true;
                }
                closePiece();
            }
            return false;
        } catch (Throwable thrown) {
            fail(thrown);
            throw thrown;
        }
    }

    private void fail(Throwable thrown) {
        failure.keep(thrown);
        if (reader != null) {
            closePiece();
        }
    }

    private boolean openNextPiece() throws IOException {
        failure.rethrow();
        if (pieces.isEmpty()) {
            return false;
        }
        reader = pieces.get(0).createReader();
        pieces = pieces.subList(1, pieces.size());
        damageReported = 0;
        shared.add(reader);
        return true;
    }

    private void closePiece() {
        reader.close();
        shared.open.remove(reader);
        reader = null;
    }

    private void reportDamage() throws IOException {
        for (Damage damage : reader.control().damageFrom(damageReported)) {
            damageReported++;
            shared.report(damage);
        }
    }

    @Override
    public Spliterator<T> trySplit() {
        if (reader != null) {
            return null;
        }
        if (!isCut && !pieces.isEmpty()) {
            cut();
        }
        int half = pieces.size() / 2;
        if (half == 0) {
            return null;
        }
        Spliterator<T> prefix = new SourceSpliterator<>(shared, pieces.subList(0, half), true);
        pieces = pieces.subList(half, pieces.size());
        return prefix;
    }

    private void cut() {
        ForkJoinPool pool = ForkJoinTask.inForkJoinPool() ? ForkJoinTask.getPool() : ForkJoinPool.commonPool();
        try {
            List<AvroSource<T>> cut =
                    pieces.get(0).split(estimateSize() / (pool.getParallelism() + 1) / PIECES_PER_THREAD);
            // A file of no bytes has no pieces, and must still be read to fail.
            pieces = cut.isEmpty() ? pieces : List.copyOf(cut);
            isCut = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** In stored bytes, since records are not counted without reading. Streams only compare one estimate to another. */
    @Override
    public long estimateSize() {
        try {
            double bytes = reader == null ? 0 : Long.MAX_VALUE;
            for (AvroSource<T> piece : pieces) {
                bytes += piece.estimatedSize();
            }
            return (long) bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public int characteristics() {
        return ORDERED | IMMUTABLE;
    }

    /** What all parts of one stream share. */
    private static final class Shared {
        final Set<AvroReader<?>> open = ConcurrentHashMap.newKeySet();
        private final Consumer<? super Damage> onDamage;
        private volatile boolean isClosed;

        Shared(Consumer<? super Damage> onDamage) {
            this.onDamage = onDamage;
        }

        void add(AvroReader<?> reader) {
            open.add(reader);
            if (isClosed) {
                reader.close();
            }
        }

        synchronized void report(Damage damage) throws RangeioException {
            if (onDamage == null) {
                RangeioException cause = damage.cause();
                throw new RangeioException.Damaged(damage + "; to read on, give stream() a consumer of damage")
                        .at(cause.path().orElse(null), damage.range().start())
                        .causedBy(cause);
            }
            onDamage.accept(damage);
        }

        void close() {
            isClosed = true;
            open.forEach(AvroReader::close);
        }
    }
}
