package rangeio_test

import (
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestStaticSplitsGiveEveryRecordOnce(t *testing.T) {
	source := samples(t, 300, rangeio.WithMinBundleSize(1))
	for _, size := range []int64{61, 700, 5000, 1 << 30} {
		pieces := fx.Must(source.Split(size))
		fx.Equal(t, idsOf(t, pieces...), fx.Span(0, 300))
		fx.Equal(t, len(pieces) > 1, size < 1<<30)
	}
}

func TestRanges(t *testing.T) {
	source := samples(t, 50)
	_, _, ok := source.Range()
	fx.Equal(t, ok, false)
	cut := fx.Must(fx.Collect(source.Blocks()))[2].Offset
	head, tail := fx.Must(source.WithRange(0, cut)), fx.Must(source.WithRange(cut, rangeio.Unbounded))
	start, end, ok := tail.Range()
	fx.Equal(t, []any{start, end, ok}, []any{cut, rangeio.Unbounded, true})
	fx.Equal(t, fx.Must(head.EstimatedSize()), cut)
	fx.Equal(t, idsOf(t, head), fx.Span(0, 20))
	fx.Equal(t, idsOf(t, tail), fx.Span(20, 50))
}

func TestDynamicSplits(t *testing.T) {
	source := samples(t, 100)
	blocks := fx.Must(fx.Collect(source.Blocks()))
	for name, split := range map[string]func(*rangeio.Reader) (*rangeio.Source, error){
		"fraction":  func(r *rangeio.Reader) (*rangeio.Source, error) { return r.SplitAtFraction(0.5) },
		"offset":    func(r *rangeio.Reader) (*rangeio.Source, error) { return r.SplitAtOffset(blocks[4].Offset) },
		"remainder": func(r *rangeio.Reader) (*rangeio.Source, error) { return r.SplitRemainder(0.5) },
	} {
		t.Run(name, func(t *testing.T) {
			reader := open(t, source)
			fx.Equal(t, fx.Must(split(reader)), nil)
			pass(reader, 1)
			rest := fx.Must(split(reader))
			kept, given := fx.Must(idsLeft(reader)), idsOf(t, rest)
			fx.Equal(t, len(kept) > 30 && len(given) > 30, true)
			fx.Equal(t, append(kept, given...), fx.Span(1, 100))
			fx.Equal(t, idsOf(t, fx.Must(reader.Source()), rest), fx.Span(0, 100))
			fx.Equal(t, fx.Must(split(reader)), nil)
		})
	}
}

// beside runs work again and again on another goroutine, until the returned function is called.
func beside(work func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				work()
				runtime.Gosched()
			}
		}
	})
	return func() { close(done); running.Wait() }
}

func TestSplitsRaceReading(t *testing.T) {
	source := samples(t, 2000)
	for splits := 0; splits < 200; {
		var ids []int64
		for waiting := []*rangeio.Source{source}; len(waiting) > 0; {
			reader := open(t, waiting[0])
			waiting = waiting[1:]
			ways := []func(float64) (*rangeio.Source, error){reader.SplitAtFraction, reader.SplitRemainder}
			stop := beside(func() {
				fx.Must(reader.Progress())
				for _, split := range ways {
					if rest := fx.Must(split(rand.Float64())); rest != nil {
						waiting = append(waiting, rest)
						splits++
					}
				}
			})
			for record, err := range rangeio.Records[idOnly](reader) {
				ids = append(ids, fx.Must(record, err).ID)
				runtime.Gosched()
			}
			stop()
			reader.Close()
		}
		slices.Sort(ids)
		fx.Equal(t, ids, fx.Span(0, 2000))
	}
}

func TestCheckpointsRaceReading(t *testing.T) {
	const count = 500
	source := samples(t, count, rangeio.WithBatchRows(2))
	reader := open(t, source)
	var seen atomic.Int64
	stop := beside(func() {
		before := seen.Load()
		checkpoint := fx.Must(reader.Checkpoint())
		after := seen.Load()
		first := idOnly{count}
		resumed := fx.Must(checkpoint.Reader(t.Context()))
		defer resumed.Close()
		if err := resumed.Decode(&first); err != nil && err != io.EOF || first.ID < before || first.ID > after+1 {
			t.Errorf("a checkpoint between records %d and %d starts at %d: %v", before, after, first.ID, err)
		}
	})
	for range count {
		pass(reader, 1)
		seen.Add(1)
		runtime.Gosched()
	}
	stop()
}

func TestCheckpointAtEveryRecord(t *testing.T) {
	reader := open(t, samples(t, 25))
	for taken := range int64(26) {
		descriptor := fx.Must(fx.Must(reader.Checkpoint()).Descriptor())
		fx.Equal(t, idsOf(t, fx.Must(rangeio.FromDescriptor(descriptor, nil))), fx.Span(taken, 25))
		fx.Equal(t, idsOf(t, fx.Must(reader.CheckpointAt(1000))), fx.Span(taken, 25))
		fx.Equal(t, reader.Decode(new(idOnly)) == io.EOF, taken == 25)
	}
}

func TestCheckpointInsideABlock(t *testing.T) {
	reader := open(t, samples(t, 30))
	fx.Must(reader.NextBlock())
	fx.Must(reader.NextBlock())
	fx.Equal(t, idsOf(t, fx.Must(reader.Checkpoint())), fx.Span(20, 30))
	fx.Equal(t, idsOf(t, fx.Must(reader.CheckpointAt(13))), fx.Span(13, 30))
	fx.Is(t, fx.Second(reader.CheckpointAt(3)), rangeio.ErrInvalidArgument)
	partway, whole := fx.Must(reader.ProgressAt(13)), fx.Must(reader.Progress())
	fx.Equal(t, partway.FractionConsumed < whole.FractionConsumed, true)
}

func TestRecordThatFailsToDecodeStaysInTheCheckpoint(t *testing.T) {
	reader := open(t, samples(t, 200))
	got, err := fx.Collect(rangeio.Records[struct{ ID int8 }](reader))
	fx.Is(t, err, rangeio.ErrSchemaMismatch)
	fx.Equal(t, len(got), 128)
	fx.Equal(t, reader.Decode(new(any)), err)
	fx.Equal(t, idsOf(t, fx.Must(reader.Checkpoint())), fx.Span(128, 200))
}

func TestProgressRisesWithEachRecord(t *testing.T) {
	reader := open(t, samples(t, 30))
	last := fx.Must(reader.Progress())
	fx.Equal(t, last, rangeio.Progress{SplitPointsRemaining: -1})
	for id := range int64(30) {
		pass(reader, 1)
		now := fx.Must(reader.Progress())
		fx.Equal(t, now.FractionConsumed > last.FractionConsumed, true)
		fx.Equal(t, now.SplitPointsConsumed, id/fx.PerBlock)
		last = now
	}
	fx.Must(idsLeft(reader))
	fx.Equal(t, fx.Must(reader.Progress()), rangeio.Progress{FractionConsumed: 1, SplitPointsConsumed: 3})
}

func TestCallersOwnTracker(t *testing.T) {
	source := samples(t, 50)
	blocks := fx.Must(fx.Collect(source.Blocks()))
	reader := open(t, source)
	for id := range 25 {
		fx.Equal(t, fx.Must(reader.NextOffset()), blocks[id/fx.PerBlock].Offset)
		pass(reader, 1)
	}
	fx.Is(t, reader.EndAt(blocks[2].Offset), rangeio.ErrInvalidArgument)
	fx.Is(t, reader.EndAt(blocks[3].Offset), nil)
	fx.Equal(t, fx.Must(idsLeft(reader)), fx.Span(25, 30))
	fx.Equal(t, fx.Second(reader.NextOffset()), io.EOF)
	fx.Is(t, reader.EndAt(blocks[4].Offset), rangeio.ErrInvalidArgument)
}
