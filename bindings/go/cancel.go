package rangeio

// #include <rangeio.h>
// extern bool rangeiogoIsCancelled(void *);
import "C"

import (
	"context"
	"errors"
	"runtime"
	"runtime/cgo"
	"unsafe"
)

var isCancelled = C.rangeio_cancel_check(C.rangeiogoIsCancelled)

//export rangeiogoIsCancelled
func rangeiogoIsCancelled(done unsafe.Pointer) C.bool {
	select {
	case <-(*cgo.Handle)(done).Value().(<-chan struct{}):
		return true
	default:
		return false
	}
}

// withView runs work on the calling goroutine, with a view of native that the context's end cancels.
func withView[Native any](
	ctx context.Context, h *handle, native Native,
	open func(unsafe.Pointer, *Native, errorOut) status, free func(Native), work func(Native) error,
) error {
	if err := checkContext(ctx); err != nil {
		return err
	}
	return h.use(func() error {
		if ctx.Done() == nil {
			return work(native)
		}
		done := cgo.NewHandle(ctx.Done())
		defer done.Delete()
		var pins runtime.Pinner
		defer pins.Unpin()
		pins.Pin(&done)
		var view Native
		if err := call(func(e errorOut) status { return open(unsafe.Pointer(&done), &view, e) }); err != nil {
			return err
		}
		defer free(view)
		return blameContext(ctx, work(view))
	})
}

// run gives work a native log whose waits end with the context.
func (l *Log) run(ctx context.Context, work func(*C.rangeio_log) error) error {
	open := func(done unsafe.Pointer, view **C.rangeio_log, e errorOut) status {
		return C.rangeio_log_with_cancel(l.native, isCancelled, done, view, e)
	}
	free := func(view *C.rangeio_log) { C.rangeio_log_free(view) }
	return withView(ctx, &l.handle, l.native, open, free, work)
}

// run gives work a native publisher whose waits end with the context.
func (p *Publisher) run(ctx context.Context, work func(*C.rangeio_publisher) error) error {
	open := func(done unsafe.Pointer, view **C.rangeio_publisher, e errorOut) status {
		return C.rangeio_publisher_with_cancel(p.native, isCancelled, done, view, e)
	}
	free := func(view *C.rangeio_publisher) { C.rangeio_publisher_free(view) }
	return withView(ctx, &p.handle, p.native, open, free, work)
}

// run gives work a native subscriber whose waits end with the context.
func (s *Subscriber) run(ctx context.Context, work func(*C.rangeio_subscriber) error) error {
	if err := s.checkDelivered(); err != nil {
		return err
	}
	open := func(done unsafe.Pointer, view **C.rangeio_subscriber, e errorOut) status {
		return C.rangeio_subscriber_with_cancel(s.native, isCancelled, done, view, e)
	}
	free := func(view *C.rangeio_subscriber) { C.rangeio_subscriber_free(view) }
	return withView(ctx, &s.handle, s.native, open, free, work)
}

// cancelAtEnd calls cancel if the context ends before stop is called. Once stop has returned, cancel is not running.
func cancelAtEnd(ctx context.Context, cancel func()) (stop func()) {
	cancelled := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		cancel()
	})
	return func() {
		if !unwatch() {
			<-cancelled
		}
	}
}

// blameContext replaces a native cancellation, which knows no reason, with the context's if that has ended.
func blameContext(ctx context.Context, err error) error {
	if errors.Is(err, ErrCancelled) && ctx.Err() != nil {
		return checkContext(ctx)
	}
	return err
}
