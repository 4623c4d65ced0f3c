package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"
	"time"
)

// Subscriber reads one subscription, in order per partition. Any goroutines may use it at once.
//
// Its cursors move only when it is told to commit. A read that fails hands over nothing, and can be tried again.
type Subscriber struct {
	handle handle
	native *C.rangeio_subscriber
	// The positions have passed a batch that the caller never got.
	undelivered atomic.Bool
}

// Exported is what one export added to its folder.
type Exported struct {
	_        struct{}
	Files    int64
	Messages int64
}

// Subscriber gives a subscriber at the subscription's committed cursors, which the caller closes. The context covers
// only this call.
func (l *Log) Subscriber(ctx context.Context, subscription string, options ...Option) (*Subscriber, error) {
	var native *C.rangeio_subscriber
	err := l.run(ctx, func(log *C.rangeio_log) error {
		return callWithName("the subscription", subscription, options,
			func(subscription *C.char, set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_subscriber_open(log, subscription, set, &native, e)
			})
	})
	if err != nil {
		return nil, err
	}
	subscriber := &Subscriber{native: native}
	subscriber.handle.start(func() { C.rangeio_subscriber_free(native) })
	return subscriber, nil
}

// Next waits for a batch of at least one message. It returns io.EOF at the head unless the subscriber follows, at its
// limit, and after [Subscriber.Drain]. If the context ends first, nothing is handed over and the subscriber stays
// usable.
func (s *Subscriber) Next(ctx context.Context) ([]Received, error) {
	var batch *C.rangeio_message_batch
	err := s.callWithin(ctx, func(subscriber *C.rangeio_subscriber, e errorOut) status {
		return C.rangeio_subscriber_next(subscriber, -1, &batch, e)
	})
	if err != nil {
		return nil, s.blameClose(ctx, err)
	}
	return takeBatch(batch), nil
}

// blameClose replaces the native cancellation that Close causes.
func (s *Subscriber) blameClose(ctx context.Context, err error) error {
	if errors.Is(err, ErrCancelled) && ctx.Err() == nil {
		return s.handle.use(func() error { return err })
	}
	return err
}

// Batches yields what [Subscriber.Next] gives until io.EOF. An error is the last thing yielded. The subscriber stays
// open.
func (s *Subscriber) Batches(ctx context.Context) iter.Seq2[[]Received, error] {
	return untilEOF(func() ([]Received, error) { return s.Next(ctx) })
}

// Commit commits every batch that has been handed over, whole.
func (s *Subscriber) Commit(ctx context.Context) error {
	return s.callWithin(ctx, func(subscriber *C.rangeio_subscriber, e errorOut) status {
		return C.rangeio_subscriber_commit(subscriber, e)
	})
}

// CommitCursors commits cursors up to which this subscriber has read. Other partitions stay as they are.
func (s *Subscriber) CommitCursors(ctx context.Context, cursors []Cursor) error {
	list, count, err := nativeCursors(cursors)
	if err != nil {
		return err
	}
	return s.callWithin(ctx, func(subscriber *C.rangeio_subscriber, e errorOut) status {
		return C.rangeio_subscriber_commit_cursors(subscriber, list, count, e)
	})
}

// Positions gives each partition's cursor behind all that has been handed over.
func (s *Subscriber) Positions() ([]Cursor, error) {
	if err := s.checkDelivered(); err != nil {
		return nil, err
	}
	var list *C.rangeio_cursors
	err := s.call(func(e errorOut) status { return C.rangeio_subscriber_positions(s.native, &list, e) })
	return takeCursors(list), err
}

// History gives text that names the topic as it has been read. Store it with positions that you keep yourself, and
// give it to the next subscriber as the option "history". Opening that one fails with [ErrChanged] if the topic was
// created again or restored from a backup.
func (s *Subscriber) History() (string, error) {
	var text *C.char
	err := s.call(func(e errorOut) status { return C.rangeio_subscriber_history(s.native, &text, e) })
	defer C.rangeio_text_free(text)
	return C.GoString(text), err
}

// Status says how far each partition has been read, with its head and backlog as they are now.
func (s *Subscriber) Status(ctx context.Context) ([]PartitionStatus, error) {
	var list *C.rangeio_statuses
	err := s.callWithin(ctx, func(subscriber *C.rangeio_subscriber, e errorOut) status {
		return C.rangeio_subscriber_status(subscriber, &list, e)
	})
	return takeStatuses(list), err
}

// Watermark gives the publish time up to which every partition has been read, or the zero time while that is not
// known. It advances while partitions are idle, never passes the clock, and goes back only with a seek.
func (s *Subscriber) Watermark() (time.Time, error) {
	var at C.rangeio_time
	switch err := s.call(func(e errorOut) status { return C.rangeio_subscriber_watermark(s.native, &at, e) }); err {
	case nil:
		return goTime(at), nil
	case io.EOF:
		return time.Time{}, nil
	default:
		return time.Time{}, err
	}
}

// Export writes messages to Avro files in a local folder, and commits after each file, until reading ends. After any
// failure, the next export to the folder goes on where its files end. Nothing else may read from or commit for the
// subscriber meanwhile.
//
// If the context ends during the call, this subscriber reads no more. [Subscriber.Drain] finishes the file instead.
func (s *Subscriber) Export(ctx context.Context, folder string, options ...Option) (Exported, error) {
	var out C.rangeio_exported
	err := s.run(ctx, func(subscriber *C.rangeio_subscriber) error {
		defer func() {
			if ctx.Err() != nil {
				s.cancel()
			}
		}()
		return callWithName("the folder", folder, options,
			func(folder *C.char, set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_subscriber_export(subscriber, folder, set, &out, e)
			})
	})
	return Exported{Files: int64(out.files), Messages: int64(out.messages)}, s.blameClose(ctx, err)
}

// Drain makes waiting and later reads return io.EOF, and an export finish its file. Commit afterwards.
func (s *Subscriber) Drain() error {
	return s.call(func(e errorOut) status { return C.rangeio_subscriber_drain(s.native, e) })
}

// Close cancels running reads and exports, waits for all calls, and frees the subscriber. It commits nothing. It may
// be called again, and always returns nil.
func (s *Subscriber) Close() error {
	s.handle.shut(s.cancel)
	return nil
}

func (s *Subscriber) cancel() { C.rangeio_subscriber_cancel(s.native, nil) }

func (s *Subscriber) checkDelivered() error {
	if s.undelivered.Load() {
		return newError(ErrUnrepresentable, "the subscriber has passed a batch that was not imported; open a new one")
	}
	return nil
}

func (s *Subscriber) call(function func(errorOut) status) error {
	return s.handle.use(func() error { return call(function) })
}

func (s *Subscriber) callWithin(ctx context.Context, function func(*C.rangeio_subscriber, errorOut) status) error {
	return s.run(ctx, func(subscriber *C.rangeio_subscriber) error {
		return call(func(e errorOut) status { return function(subscriber, e) })
	})
}
