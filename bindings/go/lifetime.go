package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

// Damage is a stretch of a file whose records were lost under [WithSkipDamage].
type Damage struct {
	_          struct{}
	Start, End int64
	Cause      *Error // What was wrong, and in which file.
}

// running is what a native reader and a native scan both offer.
type running interface {
	cancel()
	free()
	damage(C.size_t, *C.rangeio_damage, errorOut) status
}

// lifetime keeps a native reader or scan alive while calls use it. Its zero value is closed.
type lifetime struct {
	ctx     context.Context
	isOpen  atomic.Bool
	calls   sync.WaitGroup
	closing sync.Once
	unwatch func() bool
	cleanup runtime.Cleanup

	// The mutex is never held over a call that may wait.
	mutex   sync.Mutex
	running running // It is nil once freed.
	lost    []Damage
}

func checkContext(ctx context.Context) error {
	if ctx == nil {
		return newError(ErrInvalidArgument, "the context is nil")
	}
	err := ctx.Err()
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != err {
		return newError(ErrCancelled, "the call was cancelled: %w: %w", err, cause)
	}
	return newError(ErrCancelled, "the call was cancelled: %w", err)
}

func errClosed() error { return newError(ErrClosed, "the reader or scan is closed") }

func (l *lifetime) start(ctx context.Context, native running) {
	l.ctx, l.running = ctx, native
	l.isOpen.Store(true)
	// A context that lives on must not keep an abandoned reader from being collected.
	self := weak.Make(l)
	unwatch := context.AfterFunc(ctx, func() {
		if l := self.Value(); l != nil {
			_ = l.use(func() error { native.cancel(); return nil })
		}
	})
	l.unwatch = unwatch
	l.cleanup = runtime.AddCleanup(l, func(native running) {
		unwatch()
		go native.free() // A scan waits for its threads, which must not hold up other cleanups.
	}, native)
}

// use runs work unless the handle is closed, and makes Close wait for it.
func (l *lifetime) use(work func() error) error {
	l.mutex.Lock()
	if !l.isOpen.Load() {
		l.mutex.Unlock()
		return errClosed()
	}
	l.calls.Add(1)
	l.mutex.Unlock()
	defer l.calls.Done()
	return work()
}

func (l *lifetime) call(function func(errorOut) status) error {
	return l.use(func() error { return call(function) })
}

// interruption says why reading must stop, if it must.
func (l *lifetime) interruption() error {
	if !l.isOpen.Load() {
		return errClosed()
	}
	return checkContext(l.ctx)
}

// Close frees the native memory and files. It cancels a read that another goroutine is in, and waits for it and
// for any call into a [Storage], so a storage must not call it. It may be called again, and always returns nil.
func (r *Reader) Close() error { return r.close() }

// Close stops the scan's threads, and is otherwise as [Reader.Close].
func (s *Scan) Close() error { return s.close() }

func (l *lifetime) close() error {
	l.closing.Do(func() {
		l.mutex.Lock()
		wasOpen, native := l.isOpen.Swap(false), l.running
		l.mutex.Unlock()
		if !wasOpen {
			return
		}
		l.unwatch()
		l.cleanup.Stop()
		native.cancel()
		l.calls.Wait()
		l.mutex.Lock()
		l.lost, l.running = listDamage(native), nil
		l.mutex.Unlock()
		native.free()
	})
	return nil
}

// Damage lists what has been lost so far under [WithSkipDamage]. It works after Close too.
func (r *Reader) Damage() []Damage { return r.damage() }

// Damage is as [Reader.Damage].
func (s *Scan) Damage() []Damage { return s.damage() }

func (l *lifetime) damage() []Damage {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.running == nil {
		return slices.Clone(l.lost)
	}
	return listDamage(l.running)
}

func listDamage(native running) []Damage {
	var lost []Damage
	var report C.rangeio_damage
	for {
		switch err := call(func(e errorOut) status { return native.damage(C.size_t(len(lost)), &report, e) }); err {
		case nil:
			lost = append(lost, Damage{Start: int64(report.start), End: int64(report.end), Cause: takeError(report.cause)})
		case io.EOF:
			return lost
		default:
			// A list that cannot be read must not look like no loss.
			return append(lost, Damage{End: Unbounded, Cause: err.(*Error)})
		}
	}
}
