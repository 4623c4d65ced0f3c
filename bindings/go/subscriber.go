package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"
)

// A native cancel is final, so a read waits in slices of this length and looks at its context between them.
const readSlice = 50 * time.Millisecond

// Subscriber reads one subscription, in order per partition. Any goroutines may use it at once.
//
// Its cursors move only when it is told to commit. A read that fails hands over nothing, and can be tried again.
type Subscriber struct {
	handle handle
	native *C.rangeio_subscriber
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
	options = slices.Clone(options)
	return await(ctx, &l.handle, func() (*Subscriber, error) {
		var native *C.rangeio_subscriber
		err := callWithName("the subscription", subscription, options,
			func(subscription *C.char, set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_subscriber_open(l.native, subscription, set, &native, e)
			})
		if err != nil {
			return nil, err
		}
		subscriber := &Subscriber{native: native}
		subscriber.handle.start(func() { C.rangeio_subscriber_free(native) })
		return subscriber, nil
	}, func(unwanted *Subscriber) { _ = unwanted.Close() })
}

// Next waits for a batch of at least one message. It returns io.EOF at the head unless the subscriber follows, at its
// limit, and after [Subscriber.Drain]. If the context ends first, nothing is handed over and the subscriber stays usable.
func (s *Subscriber) Next(ctx context.Context) ([]Received, error) {
	for {
		if batch, err := s.nextInSlice(ctx); batch != nil || err != nil {
			return batch, err
		}
	}
}

// nextInSlice is never abandoned, because a batch counts as handed over once the native call has returned it.
func (s *Subscriber) nextInSlice(ctx context.Context) ([]Received, error) {
	if err := s.handle.enterInOrder(ctx); err != nil {
		return nil, err
	}
	defer s.handle.calls.Done()
	wait := readSlice
	if deadline, ok := ctx.Deadline(); ok {
		wait = max(min(wait, time.Until(deadline)), time.Millisecond)
	}
	var batch *C.rangeio_message_batch
	var failure *C.rangeio_error
	result := C.rangeio_subscriber_next(s.native, C.int64_t(wait.Milliseconds()), &batch, &failure)
	if result == C.RANGEIO_TIMEOUT {
		return nil, nil
	}
	if err := outcome(result, &failure); err != nil {
		return nil, s.blameClose(err)
	}
	return takeBatch(batch), nil
}

// blameClose replaces the native cancellation that Close causes.
func (s *Subscriber) blameClose(err error) error {
	if errors.Is(err, ErrCancelled) {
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
	return s.handle.run(ctx, func() error {
		return call(func(e errorOut) status { return C.rangeio_subscriber_commit(s.native, e) })
	})
}

// CommitCursors commits cursors up to which this subscriber has read. Other partitions stay as they are.
func (s *Subscriber) CommitCursors(ctx context.Context, cursors []Cursor) error {
	list, count, err := nativeCursors(cursors)
	if err != nil {
		return err
	}
	return s.handle.run(ctx, func() error {
		return call(func(e errorOut) status { return C.rangeio_subscriber_commit_cursors(s.native, list, count, e) })
	})
}

// Positions gives each partition's cursor behind all that has been handed over.
func (s *Subscriber) Positions() ([]Cursor, error) {
	var list *C.rangeio_cursors
	err := s.call(func(e errorOut) status { return C.rangeio_subscriber_positions(s.native, &list, e) })
	return takeCursors(list), err
}

// Status says how far each partition has been read, with its head and backlog as they are now.
func (s *Subscriber) Status(ctx context.Context) ([]PartitionStatus, error) {
	return await(ctx, &s.handle, func() ([]PartitionStatus, error) {
		var list *C.rangeio_statuses
		err := call(func(e errorOut) status { return C.rangeio_subscriber_status(s.native, &list, e) })
		return takeStatuses(list), err
	}, nil)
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
	if err := s.handle.enterInOrder(ctx); err != nil {
		return Exported{}, err
	}
	defer s.handle.calls.Done()
	defer cancelAtEnd(ctx, s.cancel)()
	var out C.rangeio_exported
	err := callWithName("the folder", folder, options,
		func(folder *C.char, set *C.rangeio_log_options, e errorOut) status {
			return C.rangeio_subscriber_export(s.native, folder, set, &out, e)
		})
	return Exported{Files: int64(out.files), Messages: int64(out.messages)}, s.blameClose(blameContext(ctx, err))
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

func (s *Subscriber) call(function func(errorOut) status) error {
	return s.handle.use(func() error { return call(function) })
}
