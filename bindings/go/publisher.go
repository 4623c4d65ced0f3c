package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"io"
	"slices"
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
	options = slices.Clone(options)
	return await(ctx, &l.handle, func() (*Publisher, error) {
		var native *C.rangeio_publisher
		err := callWithName("the topic", topic, options,
			func(topic *C.char, set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_publisher_open(l.native, topic, set, &native, e)
			})
		if err != nil {
			return nil, err
		}
		publisher := &Publisher{native: native}
		publisher.handle.start(func() { C.rangeio_publisher_free(native) })
		return publisher, nil
	}, func(unwanted *Publisher) { _ = unwanted.Shutdown(ctx) })
}

// Publish queues copies of messages in order, and waits while the buffer is full. If one is too large or malformed,
// none is queued. If the context ends during the call, they may still be published.
func (p *Publisher) Publish(ctx context.Context, messages ...Message) error {
	batch := pack(messages)
	return p.handle.run(ctx, func() error { return batch.publish(p.native) })
}

// Flush returns once every message queued before the call has been acknowledged.
func (p *Publisher) Flush(ctx context.Context) error { return p.handle.run(ctx, p.flush) }

func (p *Publisher) flush() error {
	return call(func(e errorOut) status { return C.rangeio_publisher_flush(p.native, e) })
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
	options = slices.Clone(options)
	return await(ctx, &p.handle, func() (int64, error) {
		if err := reader.begin(asMessages); err == io.EOF {
			return 0, newError(ErrInvalidArgument, "an import needs a reader that has not been read from")
		} else if err != nil {
			return 0, err
		}
		var count C.uint64_t
		err := reader.use(func() error {
			defer cancelAtEnd(ctx, func() { C.rangeio_reader_cancel(reader.native) })()
			return callWithLogOptions(options, func(set *C.rangeio_log_options, e errorOut) status {
				return C.rangeio_publisher_import(p.native, reader.native, set, &count, e)
			})
		})
		// Whether an error is final is for the native reader to say.
		_ = reader.finish(int64(count), nil)
		return int64(count), blameContext(ctx, reader.explain(err))
	}, nil)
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
		p.closeErr = blameContext(ctx, p.flush())
	})
	return p.closeErr
}
