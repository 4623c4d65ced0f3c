package rangeio

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
)

// handle keeps a native log, publisher or subscriber alive while calls use it, and lets a context end the wait for a
// native call that cannot be interrupted. Its zero value is closed.
type handle struct {
	free    func()
	cleanup runtime.Cleanup
	calls   sync.WaitGroup
	closing sync.Once

	mutex  sync.Mutex
	isOpen bool
	// Calls that run on after their context ended. Later calls wait for them, or a late commit could cover
	// messages that were read after it, and a late publish could be overtaken.
	abandoned []chan struct{}
}

func errHandleClosed() error {
	return newError(ErrClosed, "the log, publisher or subscriber is closed")
}

// start takes a function that must not refer to the handle's owner, or that would never be collected.
func (h *handle) start(free func()) {
	h.free, h.isOpen = free, true
	// Freeing may wait for a broker, which must not hold up other cleanups.
	h.cleanup = runtime.AddCleanup(h, func(free func()) { go free() }, free)
}

// enter counts a call, which the caller ends with calls.Done unless there is an error.
func (h *handle) enter() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.isOpen {
		return errHandleClosed()
	}
	h.calls.Add(1)
	return nil
}

// enterInOrder is enter, once no abandoned call is left.
func (h *handle) enterInOrder(ctx context.Context) error {
	for {
		if err := checkContext(ctx); err != nil {
			return err
		}
		earlier := h.firstAbandoned()
		if earlier == nil {
			return h.enter()
		}
		select {
		case <-earlier:
		case <-ctx.Done():
		}
	}
}

func (h *handle) firstAbandoned() chan struct{} {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.abandoned = slices.DeleteFunc(h.abandoned, isDone)
	if len(h.abandoned) == 0 {
		return nil
	}
	return h.abandoned[0]
}

func isDone(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// use runs work that does not wait for I/O.
func (h *handle) use(work func() error) error {
	if err := h.enter(); err != nil {
		return err
	}
	defer h.calls.Done()
	return work()
}

// run is await for work with no result.
func (h *handle) run(ctx context.Context, work func() error) error {
	_, err := await(ctx, h, func() (struct{}, error) { return struct{}{}, work() }, nil)
	return err
}

func (h *handle) runWithTexts(ctx context.Context, prepare func(*cStrings) func(errorOut) status) error {
	return h.run(ctx, func() error { return callWithTexts(prepare) })
}

// await gives the result of work, unless the context ends first. Then work runs on, so it must not use the caller's
// slices, and what it makes goes to discard, unless that is nil.
func await[T any](ctx context.Context, h *handle, work func() (T, error), discard func(T)) (nothing T, err error) {
	if err := h.enterInOrder(ctx); err != nil {
		return nothing, err
	}
	if ctx.Done() == nil {
		defer h.calls.Done()
		return work()
	}
	type result struct {
		value T
		err   error
	}
	results, gaveUp, done := make(chan result), make(chan struct{}), make(chan struct{})
	go func() {
		defer h.calls.Done()
		defer close(done)
		value, err := work()
		select {
		case results <- result{value, err}:
		case <-gaveUp:
			if err == nil && discard != nil {
				discard(value)
			}
		}
	}()
	select {
	case got := <-results:
		return got.value, got.err
	case <-ctx.Done():
		h.mutex.Lock()
		h.abandoned = append(h.abandoned, done)
		h.mutex.Unlock()
		close(gaveUp)
		return nothing, checkContext(ctx)
	}
}

// shut refuses new calls, runs finish, and frees the native handle once no call uses it. It does so only once.
func (h *handle) shut(finish func()) {
	h.closing.Do(func() {
		h.mutex.Lock()
		wasOpen := h.isOpen
		h.isOpen = false
		h.mutex.Unlock()
		if wasOpen {
			h.cleanup.Stop()
			finish()
			h.calls.Wait()
			h.free()
		}
	})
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
