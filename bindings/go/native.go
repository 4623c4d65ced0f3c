package rangeio

// #cgo pkg-config: rangeio
// #include <rangeio.h>
// #include <stdlib.h>
import "C"

import (
	"io"
	"strings"
	"unsafe"
)

// LibraryInfo describes the native library that the program has loaded.
type LibraryInfo struct {
	_          struct{}
	Version    string   // The release, such as "0.1.0".
	ABIVersion int      // The version of its binary interface.
	Features   []string // What this build can read.
}

// Library describes the native library.
func Library() LibraryInfo {
	return LibraryInfo{
		Version:    C.GoString(C.rangeio_version()),
		ABIVersion: int(C.rangeio_abi_version()),
		Features:   strings.Split(C.GoString(C.rangeio_features()), ","),
	}
}

type (
	status   = C.rangeio_status
	errorOut = **C.rangeio_error
)

// call gives nil for RANGEIO_OK, io.EOF for RANGEIO_END, and otherwise an *Error.
func call(function func(errorOut) status) error {
	var failure *C.rangeio_error
	return outcome(function(&failure), &failure)
}

func outcome(result status, failure errorOut) error {
	switch result {
	case C.RANGEIO_OK:
		return nil
	case C.RANGEIO_END:
		return io.EOF
	}
	return takeError(*failure)
}

// collect asks for the items at 0, 1, 2 and so on until io.EOF.
func collect[T any](at func(C.size_t) (T, error)) ([]T, error) {
	var items []T
	for {
		switch item, err := at(C.size_t(len(items))); err {
		case nil:
			items = append(items, item)
		case io.EOF:
			return items, nil
		default:
			return nil, err
		}
	}
}

// borrow views native bytes without a copy.
func borrow(bytes *C.rangeio_bytes) []byte { return unsafe.Slice((*byte)(bytes.data), bytes.size) }

// cStrings owns the C strings of one call, and remembers the first that could not be made.
type cStrings struct {
	owned []*C.char
	err   error
}

func (s *cStrings) add(what, text string) *C.char {
	if s.err == nil && strings.ContainsRune(text, 0) {
		s.err = newError(ErrInvalidArgument, "%s holds a NUL character", what)
	}
	s.owned = append(s.owned, C.CString(text))
	return s.owned[len(s.owned)-1]
}

// optional gives a null pointer for empty text.
func (s *cStrings) optional(what, text string) *C.char {
	if text == "" {
		return nil
	}
	return s.add(what, text)
}

func (s *cStrings) free() {
	for _, text := range s.owned {
		C.free(unsafe.Pointer(text))
	}
}

// callWithTexts makes the call that prepare gives, unless one of the strings that it added was refused.
func callWithTexts(prepare func(*cStrings) func(errorOut) status) error {
	var texts cStrings
	defer texts.free()
	function := prepare(&texts)
	if texts.err != nil {
		return texts.err
	}
	return call(function)
}

// notNegative guards a conversion to an unsigned type, which would turn a mistake into a huge number.
func notNegative(what string, numbers ...int64) error {
	for _, number := range numbers {
		if number < 0 {
			return newError(ErrInvalidArgument, "%s cannot be negative, but is %d", what, number)
		}
	}
	return nil
}
