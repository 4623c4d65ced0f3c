package rangeio

// #include "callbacks.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime/cgo"
	"strings"
	"syscall"
	"unsafe"
)

// Storage opens the file that was listed as path.
//
// It and the files that it opens are called from several goroutines at once, and one path may be open several
// times. An error or a panic fails the read. An error that is fs.ErrNotExist becomes [ErrNotFound], one that is
// [ErrChanged] stays so, and any other becomes [ErrIO]; errors.Is finds it in each. It is [Error.Retryable] if it is
// a dropped connection, or has a method Timeout or Retryable that returns true.
type Storage func(path string) (Content, error)

// Content is an open file of a [Storage]. Its Reader must keep giving the version that was opened, or fail, best with
// [ErrChanged]. An *os.File is checked for that.
type Content struct {
	_       struct{}
	Reader  io.ReaderAt
	Size    int64     // The file's length now.
	Version string    // Text that changes when the contents do, such as an ETag, or "".
	Closer  io.Closer // If not nil, it is closed once when the file is no longer needed. Its error is dropped.
}

// A releaser has something to do when the native library lets go of its handle.
type releaser interface{ release() }

type releaseFunc func()

func (f releaseFunc) release() { f() }

// lend gives a handle that the native library releases, or 0 for local files.
func (s Storage) lend() C.uintptr_t {
	if s == nil {
		return 0
	}
	return C.uintptr_t(cgo.NewHandle(s))
}

type lentFile Content

func (f *lentFile) release() {
	// There is nobody to tell, and a panic must not unwind through native frames.
	defer func() { _ = recover() }()
	if f.Closer != nil {
		_ = f.Closer.Close()
	}
}

func (f *lentFile) check() error {
	switch {
	case f.Reader == nil:
		return errors.New("the storage gave no Reader")
	case f.Size < 0:
		return fmt.Errorf("the storage gave a size of %d", f.Size)
	case strings.ContainsRune(f.Version, 0):
		return errors.New("the storage gave a version that holds a NUL character")
	}
	return nil
}

// answer runs the caller's code, and turns its error or panic into a reply.
func answer(reply *C.rangeio_reply, work func() error) (result status) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			result = refuse(reply, fmt.Errorf("the storage panicked: %w", value))
		default:
			result = refuse(reply, fmt.Errorf("the storage panicked: %v", value))
		}
	}()
	if err := work(); err != nil {
		return refuse(reply, err)
	}
	return C.RANGEIO_OK
}

func refuse(reply *C.rangeio_reply, err error) status {
	var texts cStrings
	defer texts.free()
	// Unlike a call of Error, fmt survives a method that panics.
	message := strings.ReplaceAll(fmt.Sprint(err), "\x00", `\x00`)
	kind, isRetryable := classify(err)
	C.rangeio_reply_error(reply, texts.add("the message", message), C.bool(isRetryable))
	C.rangeiogo_reply_cause(reply, C.uintptr_t(cgo.NewHandle(err)))
	return status(kind)
}

func classify(err error) (kind ErrorKind, isRetryable bool) {
	// The error's methods are the caller's code too.
	defer func() { _ = recover() }()
	switch kind = ErrIO; {
	case errors.Is(err, fs.ErrNotExist):
		kind = ErrNotFound
	case errors.Is(err, ErrChanged):
		kind = ErrChanged
	}
	var timeout interface{ Timeout() bool }
	var retryable interface{ Retryable() bool }
	if errors.As(err, &retryable) {
		return kind, retryable.Retryable()
	}
	isDropped := errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.ECONNABORTED) || errors.Is(err, syscall.EPIPE)
	return kind, isDropped || errors.As(err, &timeout) && timeout.Timeout()
}

//export rangeiogoRelease
func rangeiogoRelease(handle C.uintptr_t) {
	defer cgo.Handle(handle).Delete()
	if held, ok := cgo.Handle(handle).Value().(releaser); ok {
		held.release()
	}
}

//export rangeiogoOpen
func rangeiogoOpen(storage C.uintptr_t, path *C.char, handle *C.uintptr_t, reply *C.rangeio_reply) C.rangeio_status {
	return answer(reply, func() error {
		content, err := cgo.Handle(storage).Value().(Storage)(C.GoString(path))
		if err != nil {
			return err
		}
		content.Reader = steady(content.Reader)
		file := (*lentFile)(&content)
		if err := file.check(); err != nil {
			file.release()
			return err
		}
		*handle = C.uintptr_t(cgo.NewHandle(file))
		return nil
	})
}

//export rangeiogoSize
func rangeiogoSize(handle C.uintptr_t, size *C.uint64_t, reply *C.rangeio_reply) {
	file := cgo.Handle(handle).Value().(*lentFile)
	*size = C.uint64_t(file.Size)
	if file.Version != "" {
		var texts cStrings
		defer texts.free()
		C.rangeio_reply_version(reply, texts.add("the version", file.Version))
	}
}

//export rangeiogoReadAt
func rangeiogoReadAt(
	handle C.uintptr_t, offset C.uint64_t, buffer *C.uint8_t, capacity C.size_t, count *C.size_t,
	reply *C.rangeio_reply,
) C.rangeio_status {
	return answer(reply, func() error {
		file := cgo.Handle(handle).Value().(*lentFile)
		read, err := file.Reader.ReadAt(unsafe.Slice((*byte)(buffer), capacity), int64(offset))
		switch {
		case err != nil && err != io.EOF:
			return err
		case read < 0 || read > int(capacity):
			return fmt.Errorf("the storage says that it read %d bytes into %d", read, capacity)
		case read == 0 && err == nil:
			return io.ErrNoProgress
		}
		*count = C.size_t(read)
		return nil
	})
}
