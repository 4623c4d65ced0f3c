package rangeio_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

// everyCall makes each fallible call on a reader.
func everyCall(reader *rangeio.Reader) []error {
	return []error{
		reader.Decode(new(any)),
		fx.Second(idsLeft(reader)),
		fx.Second(reader.NextBlock()),
		fx.Second(fx.Collect(reader.JSON(rangeio.JSONPlain))),
		fx.Second(reader.NextOffset()),
		reader.EndAt(1),
		fx.Second(reader.Progress()),
		fx.Second(reader.SplitAtFraction(0.5)),
		fx.Second(reader.SplitAtOffset(1)),
		fx.Second(reader.SplitRemainder(0.5)),
		fx.Second(reader.Checkpoint()),
		fx.Second(reader.Source()),
	}
}

func TestUseAfterCloseAndClosingTwice(t *testing.T) {
	source := samples(t, 30)
	fresh, started, finished := open(t, source), open(t, source), open(t, source)
	pass(started, 3)
	fx.Must(idsLeft(finished))
	for _, reader := range []*rangeio.Reader{fresh, started, finished, new(rangeio.Reader)} {
		fx.Is(t, errors.Join(reader.Close(), reader.Close()), nil)
		for _, err := range everyCall(reader) {
			fx.Is(t, err, rangeio.ErrClosed, fs.ErrClosed)
		}
		fx.Equal(t, reader.Damage(), nil)
	}
}

// stalled gives a reader whose read, on another goroutine, is inside its storage until resume is closed.
func stalled(ctx context.Context) (reader *rangeio.Reader, resume chan struct{}, result chan error) {
	file := fx.Samples(100)
	entered, resume, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	stall := sync.OnceFunc(func() { close(entered); <-resume })
	storage := readerAtFunc(func(buffer []byte, offset int64) (int, error) {
		stall()
		return bytes.NewReader(file).ReadAt(buffer, offset)
	})
	reader = fx.Must(fx.Must(rangeio.FromReaderAt("slow", storage, int64(len(file)))).Reader(ctx))
	go func() { result <- fx.Second(idsLeft(reader)) }()
	<-entered
	return reader, resume, result
}

func TestCloseDuringAReadCancelsAndWaits(t *testing.T) {
	reader, resume, result := stalled(t.Context())
	fx.Is(t, reader.Decode(new(any)), rangeio.ErrInvalidArgument)
	fx.Must(reader.Checkpoint())
	closed := make(chan error, 2)
	for range cap(closed) {
		go func() { closed <- reader.Close() }()
	}
	for fx.Second(reader.Progress()) == nil {
		runtime.Gosched()
	}
	fx.Equal(t, reader.Damage(), nil)
	fx.Equal(t, len(closed), 0)
	close(resume)
	fx.Is(t, <-result, rangeio.ErrClosed)
	fx.Is(t, errors.Join(<-closed, <-closed), nil)
}

func TestCloseRacesEveryCall(t *testing.T) {
	source := samples(t, 200)
	for round := range 300 {
		reader := open(t, source)
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() { everyCall(reader) })
		}
		for range round % 30 {
			runtime.Gosched()
		}
		reader.Close()
		calls.Wait()
		fx.Is(t, reader.Decode(new(any)), rangeio.ErrClosed)
	}
}

func TestTwoReadingGoroutinesLoseNothing(t *testing.T) {
	reader := open(t, samples(t, 3000))
	var ids [2][]int64
	var readers sync.WaitGroup
	for i := range ids {
		readers.Go(func() {
			for {
				var record idOnly
				if err := reader.Decode(&record); err == nil {
					ids[i] = append(ids[i], record.ID)
				} else if !errors.Is(err, rangeio.ErrInvalidArgument) {
					return
				}
			}
		})
	}
	readers.Wait()
	fx.Equal(t, slices.Sorted(slices.Values(append(ids[0], ids[1]...))), fx.Span(0, 3000))
}

func TestContextCancels(t *testing.T) {
	source, reason := samples(t, 30), errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	reader := fx.Must(source.Reader(ctx))
	defer reader.Close()
	waiting, resume, result := stalled(ctx)
	defer waiting.Close()
	pass(reader, 3)
	cancel(reason)
	close(resume)
	for _, err := range []error{<-result, reader.Decode(new(any)), fx.Second(source.Reader(ctx))} {
		fx.Is(t, err, rangeio.ErrCancelled, context.Canceled, reason)
	}
	fx.Equal(t, idsOf(t, fx.Must(reader.Checkpoint())), fx.Span(3, 30))
}

func TestBadArguments(t *testing.T) {
	source := samples(t, 30)
	reader, path := open(t, source), fx.Must(source.Files())[0].Path
	pass(reader, 1)
	var refused *rangeio.Source
	var noContext context.Context
	for _, err := range []error{
		fx.Second(rangeio.From(path + "\x00.old")),
		fx.Second(rangeio.From("\xff")),
		fx.Second(rangeio.From(path, rangeio.WithColumns("id\x00", "name"))),
		fx.Second(rangeio.From(path, rangeio.WithOption("threads\x00", "1"))),
		fx.Second(rangeio.FromLocations([]string{path, path + "\x00"})),
		fx.Second(rangeio.FromFiles([]rangeio.FileInfo{{Path: path, Version: "\x00"}}, nil)),
		fx.Second(rangeio.FromFiles([]rangeio.FileInfo{{Path: path, Size: -1}}, nil)),
		fx.Second(rangeio.FromDescriptor(fx.Must(source.Descriptor())+"\x00", nil)),
		fx.Second(rangeio.FromDescriptor("{}", nil)),
		fx.Second(source.WithRange(0, -1)),
		fx.Second(source.Split(-1)),
		fx.Second(source.Reader(noContext)),
		fx.Second(refused.Reader(t.Context())),
		fx.Second(refused.Scan(t.Context())),
		fx.Second(refused.Files()),
		fx.Second(new(rangeio.Source).Descriptor()),
		fx.Second(reader.SplitAtOffset(-1)),
		fx.Second(reader.CheckpointAt(-1)),
		reader.Decode(nil),
		reader.Decode(idOnly{}),
		reader.Decode((*idOnly)(nil)),
		// These would pass over the rest of the block that Decode holds.
		fx.Second(reader.NextBlock()),
		fx.Second(fx.Collect(reader.JSON(rangeio.JSONPlain))),
	} {
		fx.Is(t, err, rangeio.ErrInvalidArgument)
	}
	fx.Equal(t, fx.Must(idsLeft(reader)), fx.Span(1, 30))
}

type panickyText struct{ io.Reader }

func (*panickyText) UnmarshalText([]byte) error { panic("in the caller's type") }

func TestPanicInATargetIsAnError(t *testing.T) {
	fx.Says(t, decodeOne(`"string"`, fx.Binary("a"), new(panickyText)), "in the caller's type")
}

func TestAbandonedReaderIsCollected(t *testing.T) {
	file, closed := fx.Samples(30), make(chan struct{})
	storage := func(string) (rangeio.Content, error) {
		closer := closerFunc(func() error { close(closed); return nil })
		return rangeio.Content{Reader: bytes.NewReader(file), Size: int64(len(file)), Closer: closer}, nil
	}
	source := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: int64(len(file))}}, storage))
	pass(fx.Must(source.Reader(t.Context())), 1)
	// A leak makes this loop run into the test's time-out.
	for {
		runtime.GC()
		select {
		case <-closed:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

func TestKindsOfErrorHaveNames(t *testing.T) {
	fx.Equal(t, rangeio.ErrIO.Error(), "I/O error")
	fx.Equal(t, rangeio.ErrOutOfRange.Error(), "cursor out of range")
	fx.Equal(t, rangeio.ErrClosed.Error(), "closed")
}
