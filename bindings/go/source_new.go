package rangeio

// #include "callbacks.h"
import "C"

import (
	"io"
	"runtime"
	"runtime/cgo"
	"unsafe"
)

type sourceOut = **C.rangeio_source

// FileInfo is a file as it was listed. A source refuses to read it if its size or version has changed since.
type FileInfo struct {
	_       struct{}
	Path    string
	Size    int64
	Version string // An ETag, a modification time or the like, or "".
}

// From gives a source of a file, a folder or a glob, local or as a URL. It touches no file yet.
func From(location string, options ...Option) (*Source, error) {
	var texts cStrings
	text := texts.add("the location", location)
	return construct(&texts, options, func(set *C.rangeio_options, out sourceOut, e errorOut) status {
		return C.rangeio_source_new(text, set, out, e)
	})
}

// FromLocations gives a source of several files, folders or globs, read in the order given.
func FromLocations(locations []string, options ...Option) (*Source, error) {
	var texts cStrings
	list := make([]*C.char, len(locations))
	for i, location := range locations {
		list[i] = texts.add("a location", location)
	}
	return construct(&texts, options, func(set *C.rangeio_options, out sourceOut, e errorOut) status {
		return C.rangeio_source_from_locations(unsafe.SliceData(list), C.size_t(len(list)), set, out, e)
	})
}

// FromFiles gives a source of files that the caller has listed, read in the order given. With a nil storage they
// are local files or objects.
func FromFiles(files []FileInfo, storage Storage, options ...Option) (*Source, error) {
	var texts cStrings
	list := make([]C.rangeio_file_info, len(files))
	for i, file := range files {
		if err := notNegative("a file's size", file.Size); err != nil {
			texts.err = err
		}
		list[i] = C.rangeio_file_info{path: texts.add("a path", file.Path), size: C.uint64_t(file.Size)}
		if file.Version != "" {
			list[i].version = texts.add("a version", file.Version)
		}
	}
	return construct(&texts, options, func(set *C.rangeio_options, out sourceOut, e errorOut) status {
		return C.rangeiogo_from_files(unsafe.SliceData(list), C.size_t(len(list)), storage.lend(), set, out, e)
	})
}

// FromReaderAt gives a source of one container file of size bytes, which messages call name. The reader is used as
// a [Storage] is, and is never closed.
func FromReaderAt(name string, reader io.ReaderAt, size int64, options ...Option) (*Source, error) {
	reader = steady(reader) // Once, so that all pieces read one version.
	storage := func(string) (Content, error) { return Content{Reader: reader, Size: size}, nil }
	return FromFiles([]FileInfo{{Path: name, Size: size}}, storage, options...)
}

// FromBytes gives a source of one container file in memory. The bytes are not copied, and must not change while
// the source or anything made from it is in use. The source has no descriptor.
func FromBytes(data []byte, options ...Option) (*Source, error) {
	return construct(new(cStrings), options, func(set *C.rangeio_options, out sourceOut, e errorOut) status {
		pinner := new(runtime.Pinner)
		var start *byte
		if len(data) > 0 {
			start = &data[0]
			pinner.Pin(start)
		}
		pin := C.uintptr_t(cgo.NewHandle(releaseFunc(pinner.Unpin)))
		return C.rangeiogo_from_bytes((*C.uint8_t)(start), C.size_t(len(data)), pin, set, out, e)
	})
}

// FromDescriptor opens the text from [Source.Descriptor], made by any process or language. The storage is nil
// unless the described source had one.
func FromDescriptor(descriptor string, storage Storage) (*Source, error) {
	var texts cStrings
	text := texts.add("the descriptor", descriptor)
	return construct(&texts, nil, func(_ *C.rangeio_options, out sourceOut, e errorOut) status {
		return C.rangeiogo_from_descriptor(text, storage.lend(), out, e)
	})
}

// construct frees the texts, and calls the constructor only if they and the options are good.
func construct(
	texts *cStrings, options []Option, constructor func(*C.rangeio_options, sourceOut, errorOut) status,
) (*Source, error) {
	defer texts.free()
	set := C.rangeio_options_new()
	defer C.rangeio_options_free(set)
	if err := setOptions(set, options, texts); err != nil {
		return nil, err
	}
	return newSource(func(out sourceOut, e errorOut) status { return constructor(set, out, e) })
}

// newSource gives nil if the call succeeds with no source, as a refused split does.
func newSource(function func(sourceOut, errorOut) status) (*Source, error) {
	var native *C.rangeio_source
	if err := call(func(e errorOut) status { return function(&native, e) }); err != nil || native == nil {
		return nil, err
	}
	handle := &sourceHandle{native: native}
	runtime.AddCleanup(handle, func(native *C.rangeio_source) { C.rangeio_source_free(native) }, native)
	return &Source{handle}, nil
}
