package rangeio_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func within(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

func inBackground(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}

func TestEndingContextsLoseNoBatch(t *testing.T) {
	const count = 200
	log := orders(t, "")
	publisher, subscriber := publisherOf(t, log), subscriberOf(t, log, follow, rangeio.WithOption("batch_messages", "1"))
	fx.Is(t, fx.Second(subscriber.Next(within(t, time.Millisecond))), rangeio.ErrCancelled, context.DeadlineExceeded)
	for i := range count {
		fx.Is(t, publisher.Publish(t.Context(), text(strconv.Itoa(i))), nil)
	}
	for round, next := 0, 0; next < count; round++ {
		batch, err := subscriber.Next(within(t, time.Duration(round%50)*10*time.Microsecond))
		if err != nil {
			fx.Is(t, err, rangeio.ErrCancelled)
		} else {
			fx.Equal(t, string(batch[0].Data), strconv.Itoa(next))
			next++
		}
		fx.Equal(t, fx.Must(subscriber.Positions())[0].Offset, int64(next))
	}
}

func TestAPublishThatHasBegunQueuesAllItsMessages(t *testing.T) {
	log := orders(t, "")
	// Each message waits until the one before it is on the disk.
	publisher := publisherOf(t, log, rangeio.WithOption("buffer_bytes", "1"))
	messages, data := make([]rangeio.Message, 100), []byte("a")
	for i := range messages {
		messages[i].Data = data
	}
	ctx, cancel := context.WithCancel(t.Context())
	result := inBackground(func() error { return publisher.Publish(ctx, messages...) })
	for fx.Must(publisher.Acknowledged()) == 0 {
		runtime.Gosched()
	}
	cancel()
	fx.Is(t, <-result, nil)
	data[0] = 'x'
	fx.Is(t, publisher.Publish(t.Context(), text("b")), nil)
	fx.Is(t, publisher.Close(), nil)
	fx.Equal(t, dataLeft(t, subscriberOf(t, log)), strings.Repeat("a", len(messages))+"b")
}

func TestClosingAPublisherFlushesOrSaysWhyNot(t *testing.T) {
	log := orders(t, "")
	publisher := publisherOf(t, log, heldBack)
	fx.Is(t, publisher.Publish(t.Context(), text("a")), nil)
	fx.Is(t, io.Closer(publisher).Close(), nil)
	fx.Equal(t, billing(t, log).Head, 1)

	publisher = publisherOf(t, log, heldBack)
	fx.Is(t, publisher.Publish(t.Context(), text("a")), nil)
	fx.Is(t, publisher.Shutdown(t.Context()), nil)
	fx.Equal(t, billing(t, log).Head, 2)

	publisher = publisherOf(t, log, heldBack)
	fx.Is(t, publisher.Publish(t.Context(), text("b")), nil)
	fx.Is(t, publisher.Shutdown(within(t, 0)), rangeio.ErrCancelled, context.DeadlineExceeded)
	fx.Is(t, publisher.Close(), rangeio.ErrCancelled)
}

func TestAWaitingReadIsStopped(t *testing.T) {
	log := orders(t, "")
	for want, stop := range map[error]func(*rangeio.Subscriber) error{
		io.EOF: (*rangeio.Subscriber).Drain, rangeio.ErrClosed: (*rangeio.Subscriber).Close,
	} {
		subscriber := subscriberOf(t, log, follow)
		result := inBackground(func() error { return fx.Second(subscriber.Next(context.Background())) })
		time.Sleep(10 * time.Millisecond)
		fx.Is(t, stop(subscriber), nil)
		fx.Is(t, <-result, want)
		subscriber.Close()
	}
}

func TestAStoppedExportLosesNothing(t *testing.T) {
	log, folder := orders(t, "abc"), t.TempDir()
	untilRead := func(subscriber *rangeio.Subscriber) {
		for fx.Must(subscriber.Positions())[0].Offset < 3 {
			time.Sleep(time.Millisecond)
		}
	}
	subscriber := subscriberOf(t, log, follow)
	ctx, cancel := context.WithCancel(t.Context())
	result := inBackground(func() error { return fx.Second(subscriber.Export(ctx, folder)) })
	untilRead(subscriber)
	cancel()
	fx.Is(t, <-result, rangeio.ErrCancelled, context.Canceled)
	fx.Is(t, fx.Second(subscriber.Next(t.Context())), rangeio.ErrCancelled)
	fx.Is(t, subscriber.Commit(t.Context()), nil)
	subscriber.Close()

	subscriber = subscriberOf(t, log, follow)
	result = inBackground(func() error { untilRead(subscriber); return subscriber.Drain() })
	fx.Equal(t, fx.Must(subscriber.Export(t.Context(), folder)), rangeio.Exported{Files: 1, Messages: 3})
	fx.Is(t, <-result, nil)
}

func TestAStoppedImportLeavesThePublisherUsable(t *testing.T) {
	file := fx.Samples(30)
	ctx, cancel := context.WithCancel(t.Context())
	storage := func(string) (rangeio.Content, error) {
		cancel()
		return rangeio.Content{Reader: bytes.NewReader(file), Size: int64(len(file))}, nil
	}
	source := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: int64(len(file))}}, storage))
	log := orders(t, "")
	publisher := publisherOf(t, log)
	fx.Is(t, fx.Second(publisher.Import(ctx, open(t, source))), rangeio.ErrCancelled, context.Canceled)
	fx.Equal(t, fx.Must(publisher.Import(t.Context(), open(t, source))), 30)
	fx.Equal(t, fx.Must(subscriberOf(t, log, deduplicate).Export(t.Context(), t.TempDir())).Messages, 30)
}

func logCalls(t *testing.T, log *rangeio.Log, p *rangeio.Publisher, s *rangeio.Subscriber) []func() error {
	ctx := t.Context()
	return []func() error{
		func() error { return log.CreateTopic(ctx, "orders", 1) },
		func() error { return fx.Second(log.Status(ctx, "billing", "")) },
		func() error { return p.Publish(ctx, text("a")) },
		func() error { return p.Flush(ctx) },
		func() error { return fx.Second(p.Acknowledged()) },
		func() error { return fx.Second(s.Next(ctx)) },
		func() error { return s.Commit(ctx) },
		func() error { return s.Seek(ctx, 0, rangeio.SeekBeginning()) },
		func() error { return fx.Second(s.Status(ctx)) },
		func() error { return fx.Second(s.Positions()) },
		func() error { return fx.Second(s.History()) },
		func() error { return fx.Second(s.Watermark()) },
	}
}

func TestCloseRacesEveryLogCall(t *testing.T) {
	for round := range 20 {
		log := orders(t, "abc")
		publisher, subscriber := publisherOf(t, log), subscriberOf(t, log, follow)
		var callers sync.WaitGroup
		for _, call := range logCalls(t, log, publisher, subscriber) {
			callers.Go(func() {
				err := call()
				for err == nil {
					runtime.Gosched()
					err = call()
				}
				if !errors.Is(err, rangeio.ErrClosed) {
					t.Error(err)
				}
			})
		}
		time.Sleep(time.Duration(round) * 200 * time.Microsecond)
		callers.Go(func() { log.Close() })
		callers.Go(func() { subscriber.Close() })
		fx.Is(t, publisher.Close(), nil)
		callers.Wait()
	}
}

func TestZeroLogValuesAreClosed(t *testing.T) {
	log, publisher, subscriber := new(rangeio.Log), new(rangeio.Publisher), new(rangeio.Subscriber)
	for _, call := range logCalls(t, log, publisher, subscriber) {
		fx.Is(t, call(), rangeio.ErrClosed)
	}
	fx.Is(t, errors.Join(log.Close(), publisher.Close(), subscriber.Close()), nil)
}

func TestForgottenLogHandlesAreCollected(t *testing.T) {
	ctx, log := within(t, time.Minute), orders(t, "")
	fx.Is(t, fx.Must(log.Publisher(ctx, "orders", heldBack)).Publish(ctx, text("a")), nil)
	fx.Must(log.Subscriber(ctx, "billing"))
	for fx.Must(log.Status(ctx, "billing", ""))[0].Head == 0 {
		runtime.GC()
	}
	subscriber, err := log.Subscriber(ctx, "billing")
	for errors.Is(err, rangeio.ErrBusy) {
		runtime.GC()
		subscriber, err = log.Subscriber(ctx, "billing")
	}
	fx.Is(t, err, nil)
	defer subscriber.Close()
	fx.Equal(t, dataLeft(t, subscriber), "a")
}
