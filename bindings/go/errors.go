package rangeio

// #include "callbacks.h"
import "C"

import (
	"fmt"
	"io/fs"
	"runtime/cgo"
)

// ErrorKind is a kind of error, to test for with errors.Is. Later releases may add kinds.
type ErrorKind int32

// The kinds of error.
const (
	ErrInvalidArgument ErrorKind = C.RANGEIO_INVALID_ARGUMENT // A bad option, range, descriptor or order of calls.
	ErrNotFound        ErrorKind = C.RANGEIO_NOT_FOUND        // No such file, topic or subscription. Also fs.ErrNotExist.
	ErrIO              ErrorKind = C.RANGEIO_IO               // The storage failed or refused.
	ErrChanged         ErrorKind = C.RANGEIO_CHANGED          // A file or topic is not the one that was seen.
	ErrNotAvro         ErrorKind = C.RANGEIO_NOT_AVRO         // A file is not an Avro container file.
	ErrDamaged         ErrorKind = C.RANGEIO_DAMAGED          // A file is truncated or corrupt.
	ErrInvalidSchema   ErrorKind = C.RANGEIO_INVALID_SCHEMA   // Schema text is not a valid schema.
	ErrSchemaMismatch  ErrorKind = C.RANGEIO_SCHEMA_MISMATCH  // Data does not fit the schema, columns or Go type.
	ErrUnrepresentable ErrorKind = C.RANGEIO_UNREPRESENTABLE  // The output's type cannot hold a value.
	ErrLimit           ErrorKind = C.RANGEIO_LIMIT            // Input passes a limit.
	ErrUnsupported     ErrorKind = C.RANGEIO_UNSUPPORTED      // This build lacks a codec or kind of address.
	ErrCancelled       ErrorKind = C.RANGEIO_CANCELLED        // The context ended. Also the context's error.
	ErrInternal        ErrorKind = C.RANGEIO_INTERNAL         // A fault in rangeio itself.
	ErrOutOfRange      ErrorKind = C.RANGEIO_OUT_OF_RANGE     // A cursor is outside what its partition holds.
	ErrBusy            ErrorKind = C.RANGEIO_BUSY             // Another subscriber or export has what was asked for.
	ErrClosed          ErrorKind = 1000                       // Close was called. Also fs.ErrClosed.
)

func (k ErrorKind) Error() string {
	if k == ErrClosed {
		return "closed"
	}
	return C.GoString(C.rangeio_status_name(status(k)))
}

// Error says what went wrong, and where. Every error of this package but io.EOF is one.
type Error struct {
	Kind      ErrorKind
	Path      string // The file concerned, or "".
	Offset    int64  // The offset of the block concerned, or -1.
	Retryable bool   // Whether reading again, from a checkpoint, may succeed.

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }

// Is matches the error's kind, and its counterpart in io/fs.
func (e *Error) Is(target error) bool {
	return target == e.Kind ||
		target == fs.ErrNotExist && e.Kind == ErrNotFound ||
		target == fs.ErrClosed && e.Kind == ErrClosed
}

// Unwrap gives the error of the storage, context or conversion that caused this one, if any.
func (e *Error) Unwrap() error { return e.cause }

func newError(kind ErrorKind, format string, arguments ...any) *Error {
	cause := fmt.Errorf(format, arguments...)
	failure := &Error{Kind: kind, Offset: -1, message: cause.Error()}
	switch cause.(type) {
	case interface{ Unwrap() error }, interface{ Unwrap() []error }:
		failure.cause = cause
	}
	return failure
}

func takeError(native *C.rangeio_error) *Error {
	defer C.rangeio_error_free(native)
	failure := &Error{
		Kind:      ErrorKind(C.rangeio_error_kind(native)),
		Path:      C.GoString(C.rangeio_error_path(native)),
		Offset:    -1,
		Retryable: bool(C.rangeio_error_is_retryable(native)),
		message:   C.GoString(C.rangeio_error_message(native)),
	}
	if cause := C.rangeiogo_error_cause(native); cause != 0 {
		failure.cause = cgo.Handle(cause).Value().(error)
	}
	var offset C.uint64_t
	if C.rangeio_error_offset(native, &offset) {
		failure.Offset = int64(offset)
	}
	return failure
}
