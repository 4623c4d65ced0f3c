//go:build cgo

package rangeio

import (
	"runtime"
	"sync"
)

// handle keeps a native log, publisher, subscriber or decoder alive while calls use it. Its zero value is closed.
type handle struct {
	free    func()
	cleanup runtime.Cleanup
	calls   sync.WaitGroup
	closing sync.Once

	mutex  sync.Mutex
	isOpen bool
}

func errHandleClosed() error {
	return newError(ErrClosed, "the log, publisher, subscriber or decoder is closed")
}

// start takes a function that must not refer to the handle's owner, or that would never be collected.
func (h *handle) start(free func()) {
	h.free, h.isOpen = free, true
	// Freeing may wait for a broker, which must not hold up other cleanups.
	h.cleanup = runtime.AddCleanup(h, func(free func()) { go free() }, free)
}

// use runs work unless the handle is closed, and makes shut wait for it.
func (h *handle) use(work func() error) error {
	h.mutex.Lock()
	if !h.isOpen {
		h.mutex.Unlock()
		return errHandleClosed()
	}
	h.calls.Add(1)
	h.mutex.Unlock()
	defer h.calls.Done()
	return work()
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
