package rangeio

// #include <rangeio.h>
import "C"

import "runtime"

// Unbounded is the end of a range that runs to the end of its file, however long that is.
const Unbounded int64 = C.RANGEIO_UNBOUNDED

// Source is Avro container files, or a byte range of one, with the options to read them by.
//
// It never changes, so any goroutines may use it at once. It holds no open file and needs no closing.
type Source struct{ handle *sourceHandle }

// sourceHandle carries the cleanup, so that a copy of a Source keeps the native one alive too.
type sourceHandle struct {
	native *C.rangeio_source
	_      *byte // Tiny objects with no Go pointer share an allocation, so their cleanups may never run.
}

type nativeSource = *C.rangeio_source

// native passes a nil source on as NULL, which the library refuses. The caller keeps the source alive.
func (s *Source) native() nativeSource {
	if s == nil || s.handle == nil {
		return nil
	}
	return s.handle.native
}

func (s *Source) call(function func(nativeSource, errorOut) status) error {
	defer runtime.KeepAlive(s)
	return call(func(e errorOut) status { return function(s.native(), e) })
}

func (s *Source) derive(function func(nativeSource, sourceOut, errorOut) status) (*Source, error) {
	defer runtime.KeepAlive(s)
	return newSource(func(out sourceOut, e errorOut) status { return function(s.native(), out, e) })
}

func (s *Source) text(function func(nativeSource, **C.char, errorOut) status) (string, error) {
	var text *C.char
	err := s.call(func(n nativeSource, e errorOut) status { return function(n, &text, e) })
	defer C.rangeio_text_free(text)
	return C.GoString(text), err
}

// Validate fails if the source's files cannot be found. It opens none of them.
func (s *Source) Validate() error {
	return s.call(func(n nativeSource, e errorOut) status { return C.rangeio_source_validate(n, e) })
}

// Files lists the files in reading order.
func (s *Source) Files() ([]FileInfo, error) {
	defer runtime.KeepAlive(s)
	var file C.rangeio_file_info
	return collect(func(index C.size_t) (FileInfo, error) {
		err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_source_file(n, index, &file, e) })
		return FileInfo{Path: C.GoString(file.path), Size: int64(file.size), Version: C.GoString(file.version)}, err
	})
}

// Range gives the source's byte range. It is not ok if the source is whole files.
func (s *Source) Range() (start, end int64, ok bool) {
	var bytes C.rangeio_range
	err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_source_range(n, &bytes, e) })
	return int64(bytes.start), int64(bytes.end), err == nil
}

// WithRange gives a source of the same one file, limited to the blocks that start from start up to end.
func (s *Source) WithRange(start, end int64) (*Source, error) {
	if err := notNegative("an offset", start, end); err != nil {
		return nil, err
	}
	return s.derive(func(n nativeSource, out sourceOut, e errorOut) status {
		return C.rangeio_source_with_range(n, C.uint64_t(start), C.uint64_t(end), out, e)
	})
}

// WithStoreOptions gives the same source with these object store options. Other options are not used. It gives
// credentials to a source that was opened from a descriptor.
func (s *Source) WithStoreOptions(options ...Option) (*Source, error) {
	defer runtime.KeepAlive(s)
	return construct(new(cStrings), options, func(set *C.rangeio_options, out sourceOut, e errorOut) status {
		return C.rangeio_source_with_store_options(s.native(), set, out, e)
	})
}

// PinSchema gives a source whose pieces all share one schema: the first file's, or the merged one.
func (s *Source) PinSchema() (*Source, error) {
	return s.derive(func(n nativeSource, out sourceOut, e errorOut) status {
		return C.rangeio_source_pin_schema(n, out, e)
	})
}

// EstimatedSize gives the stored bytes that the source covers.
func (s *Source) EstimatedSize() (int64, error) {
	var bytes C.uint64_t
	err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_source_estimated_size(n, &bytes, e) })
	return int64(bytes), err
}

// Split cuts the source into pieces of about desiredBytes, each inside one file.
func (s *Source) Split(desiredBytes int64) ([]*Source, error) {
	if err := notNegative("a piece's size", desiredBytes); err != nil {
		return nil, err
	}
	var pieces *C.rangeio_pieces
	if err := s.call(func(n nativeSource, e errorOut) status {
		return C.rangeio_source_split(n, C.uint64_t(desiredBytes), &pieces, e)
	}); err != nil {
		return nil, err
	}
	defer C.rangeio_pieces_free(pieces)
	return collect(func(index C.size_t) (*Source, error) {
		return newSource(func(out sourceOut, e errorOut) status { return C.rangeio_pieces_get(pieces, index, out, e) })
	})
}

// AvroSchema gives the Avro schema that records are read with, as JSON text.
func (s *Source) AvroSchema() (string, error) {
	return s.text(func(n nativeSource, out **C.char, e errorOut) status {
		return C.rangeio_source_avro_schema(n, out, e)
	})
}

// Descriptor gives the source as text that [FromDescriptor] opens, as does any other language or later release.
func (s *Source) Descriptor() (string, error) {
	return s.text(func(n nativeSource, out **C.char, e errorOut) status {
		return C.rangeio_source_descriptor(n, out, e)
	})
}

// String gives the source in words, for logs.
func (s *Source) String() string {
	text, err := s.text(func(n nativeSource, out **C.char, e errorOut) status {
		return C.rangeio_source_describe(n, out, e)
	})
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}
