package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"io"
)

// Publisher writes to one topic, in batches, in order per partition. Any goroutines may use it at once.
//
// A message is safe once Flush, Close or Shutdown has returned nil. After a message is lost, every call fails with
// the cause.
type Publisher struct {
	handle   handle
	native   *C.rangeio_publisher
	closeErr error
}

// Publisher gives a publisher to a topic that exists, which the caller closes. The context covers only this call.
func (l *Log) Publisher(ctx context.Context, topic string, options ...Option) (*Publisher, error) {
	var native *C.rangeio_publisher
	err := l.run(ctx, func(log *C.rangeio_log) error {
		return callWithName("the topic", topic, options,
			func(topic *C.char, set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_publisher_open(log, topic, set, &native, e)
			})
	})
	if err != nil {
		return nil, err
	}
	publisher := &Publisher{native: native}
	publisher.handle.start(func() { C.rangeio_publisher_free(native) })
	return publisher, nil
}

// Publish queues copies of messages in order, and waits while the buffer is full. If one is too large or malformed,
// none is queued. If the context ends during the call, it either queues them all and returns nil, or queues none.
func (p *Publisher) Publish(ctx context.Context, messages ...Message) error {
	return p.run(ctx, pack(messages).publish)
}

// Flush returns once every message queued before the call has been acknowledged. If the context ends first, they are
// still sent.
func (p *Publisher) Flush(ctx context.Context) error { return p.run(ctx, flush) }

func flush(publisher *C.rangeio_publisher) error {
	return call(func(e errorOut) status { return C.rangeio_publisher_flush(publisher, e) })
}

// Acknowledged says how many messages have been acknowledged.
func (p *Publisher) Acknowledged() (int64, error) {
	var count C.uint64_t
	err := p.handle.use(func() error {
		return call(func(e errorOut) status { return C.rangeio_publisher_acknowledged(p.native, &count, e) })
	})
	return int64(count), err
}

// Import publishes each record of a reader that has not been read from, flushes, and says how many there were. The
// context's end cancels the reader too. Ids are the same on every run, so after an error import a new reader.
func (p *Publisher) Import(ctx context.Context, reader *Reader, options ...Option) (int64, error) {
	if reader == nil {
		return 0, newError(ErrInvalidArgument, "the reader is nil")
	}
	var count C.uint64_t
	err := p.run(ctx, func(publisher *C.rangeio_publisher) error {
		if err := reader.begin(asMessages); err == io.EOF {
			return newError(ErrInvalidArgument, "an import needs a reader that has not been read from")
		} else if err != nil {
			return err
		}
		err := reader.use(func() error {
			defer cancelAtEnd(ctx, func() { C.rangeio_reader_cancel(reader.native) })()
			return callWithLogOptions(options, func(set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_publisher_import(publisher, reader.native, set, &count, e)
			})
		})
		// Whether an error is final is for the native reader to say.
		_ = reader.finish(int64(count), nil)
		return reader.explain(err)
	})
	return int64(count), err
}

// Close waits for running calls, flushes, frees the publisher, and reports a failure. Only the first call of Close
// or [Publisher.Shutdown] does so: later ones wait for it and give the same result.
func (p *Publisher) Close() error { return p.Shutdown(context.Background()) }

// Shutdown is [Publisher.Close], but gives up once the context ends. Messages that were not acknowledged by then may
// or may not be in the log.
func (p *Publisher) Shutdown(ctx context.Context) error {
	if ctx == nil {
		return checkContext(ctx)
	}
	p.handle.shut(func() {
		cancel := func() { C.rangeio_publisher_cancel(p.native, nil) }
		if ctx.Err() != nil {
			cancel()
		}
		defer cancelAtEnd(ctx, cancel)()
		p.handle.calls.Wait()
		p.closeErr = blameContext(ctx, flush(p.native))
	})
	return p.closeErr
}
