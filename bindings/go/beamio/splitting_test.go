package beamio

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestACutAtAnyByteKeepsEveryRecord(t *testing.T) {
	// The marker's bytes are in the data too, with a negative count behind them, so that they imitate no block.
	data := slices.Concat(rows(10, 2), block(0, nil), rowBlocks(10, 20, marker+"\x01"))
	for _, scheme := range schemes {
		file := put(t, scheme, data)
		for offset := range file.size() + 1 {
			plan(t, file).cutAt(offset).expectAll(20, undisturbed)
		}
		fx.Equal(t, file.closed.Load(), file.opened.Load())
	}
}

func TestASplitAtAnyRecordKeepsEveryRecord(t *testing.T) {
	file := put(t, direct, slices.Concat(rows(10, 2), block(0, nil), rowBlocks(10, 20, "")))
	for at := int64(-1); at < 20; at++ {
		for tenths := range 11 {
			r := plan(t, file)
			splitAt := func(id int64) {
				if id == at && r.pieces == 0 {
					fx.Equal(t, r.split(float64(tenths)/10), true)
				}
			}
			r.takeNext()
			splitAt(-1)
			fx.Equal(t, r.attempt(splitAt), nil)
			fx.Equal(t, r.split(0), false)
			r.expectAll(20, undisturbed)
			fx.Equal(t, r.pieces, 2)
		}
	}
}

func TestSplitsFromAnotherGoroutineKeepEveryRecord(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, scheme := range schemes {
		r := plan(t, put(t, scheme, rows(5000, 10)), WithBundleSize(5000))
		for len(r.queue) > 0 {
			r.takeNext()
			var splitting sync.WaitGroup
			splitting.Go(func() {
				for random.IntN(2) == 0 {
					r.split(random.Float64())
					runtime.Gosched()
				}
			})
			err := r.attempt(func(int64) { runtime.Gosched() })
			splitting.Wait()
			fx.Equal(t, err, nil)
		}
		fx.Equal(t, r.ids(), fx.Span(0, 5000))
	}
}

func TestAStreamedFileIsFetchedABoundedNumberOfTimes(t *testing.T) {
	// Larger than a stream's memory. The second file's blocks are so large that their ends are read first.
	for count, noteBytes := range map[int]int{12_000: 2000, 80: 300_000} {
		file := put(t, streamed, rows(count, noteBytes))
		plan(t, file).expectAll(int64(count), undisturbed)
		fx.Equal(t, file.fetched.Swap(0), file.size())

		r := plan(t, file, WithBundleSize(1000))
		fx.Equal(t, len(r.queue), 4)
		r.expectAll(int64(count), func(int64) { r.split(0) })
		times := float64(file.fetched.Load()) / float64(file.size())
		t.Logf("%d pieces fetched the file %.2f times", r.pieces, times)
		if r.pieces <= 4 || r.pieces > maxStreamedPieces || times > 5 {
			t.Fatal("want 5 to 8 pieces, and the file fetched at most 5 times")
		}
	}
}

func TestPiecesOfAFileThatCanSeekFetchLittleMoreThanTheirOwnBytes(t *testing.T) {
	for _, scheme := range []string{seeking, direct} {
		file := put(t, scheme, rows(12_000, 2000))
		r := plan(t, file, WithBundleSize(file.size()/12))
		r.expectAll(12_000, undisturbed)
		fx.Equal(t, r.pieces, 12)
		if file.fetched.Load() > file.size()*11/10 {
			t.Fatalf("fetched %d bytes of %d", file.fetched.Load(), file.size())
		}
	}
}

func TestARetryAfterAStorageFailureGivesEachRecordOnce(t *testing.T) {
	for _, scheme := range schemes {
		file := put(t, scheme, rows(4000, 1000))
		r, emitted := plan(t, file), 0
		file.failsFrom.Store(file.size() / 2)
		err := r.finish(func(int64) {
			if emitted++; emitted == 10 {
				fx.Equal(t, r.split(0.75), true)
			}
		})
		fx.Is(t, err, rangeio.ErrIO, syscall.ECONNRESET)
		fx.Equal(t, []any{emitted > 10, r.tracker.IsDone(), r.pieces}, []any{true, false, 0})
		file.failsFrom.Store(0)
		r.expectAll(4000, undisturbed)
		fx.Equal(t, file.closed.Load(), file.opened.Load())
	}
}

func TestRetriesAfterALaterStepFailsGiveEachRecordOnce(t *testing.T) {
	errLaterStep, random := errors.New("a later step failed"), rand.New(rand.NewPCG(7, 8))
	for _, scheme := range schemes {
		file := put(t, scheme, rows(500, 10))
		r, failures := plan(t, file, WithBundleSize(2000)), 0
		disturb := func(int64) {
			switch random.IntN(40) {
			case 0:
				panic(errLaterStep)
			case 1:
				r.split(random.Float64())
			}
		}
		for err := r.finish(disturb); err != nil; err = r.finish(disturb) {
			fx.Is(t, err, errLaterStep)
			failures++
		}
		fx.Equal(t, failures > 0, true)
		fx.Equal(t, r.ids(), fx.Span(0, 500))
		fx.Equal(t, file.closed.Load(), file.opened.Load())
	}
}
