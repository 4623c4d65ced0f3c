package rangeio

// #include <rangeio.h>
import "C"

import (
	"bytes"
	"io"
	"iter"
	"unsafe"
)

// Header is the header of a container file.
type Header struct {
	_          struct{}
	Schema     string // The writer schema, as the file spells it.
	Codec      string // The codec's name, supported or not.
	SyncMarker [16]byte
	Size       int64 // The header's length, which is the first block's offset.
	Metadata   map[string][]byte
}

// BlockInfo says where a block is stored.
type BlockInfo struct {
	_       struct{}
	Offset  int64 // The block's first byte, just after the sync marker before it.
	Records int64
	Bytes   int64 // The stored bytes: count, length, payload and sync marker.
}

// Header reads the header of the source's one file.
func (s *Source) Header() (Header, error) {
	var native *C.rangeio_header
	err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_header_new(n, &native, e) })
	if err != nil {
		return Header{}, err
	}
	defer C.rangeio_header_free(native)
	var fields C.rangeio_header_fields
	if err := call(func(e errorOut) status { return C.rangeio_header_info(native, &fields, e) }); err != nil {
		return Header{}, err
	}
	header := Header{
		Schema:     string(borrow(&fields.schema)),
		Codec:      string(borrow(&fields.codec)),
		SyncMarker: *(*[16]byte)(unsafe.Pointer(&fields.sync_marker)),
		Size:       int64(fields.size),
		Metadata:   map[string][]byte{},
	}
	entries, err := collect(func(index C.size_t) (*C.rangeio_entry, error) {
		entry := new(C.rangeio_entry)
		return entry, call(func(e errorOut) status { return C.rangeio_header_entry(native, index, entry, e) })
	})
	for _, entry := range entries {
		header.Metadata[string(borrow(&entry.key))] = bytes.Clone(borrow(&entry.value))
	}
	return header, err
}

// Blocks lists the blocks that the source owns in its one file, without reading their payloads. An error is the
// last thing yielded, and damage is always an error.
func (s *Source) Blocks() iter.Seq2[BlockInfo, error] {
	return func(yield func(BlockInfo, error) bool) {
		var list *C.rangeio_blocks
		err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_blocks_new(n, &list, e) })
		if err != nil {
			yield(BlockInfo{}, err)
			return
		}
		defer C.rangeio_blocks_free(list)
		var block C.rangeio_block_info
		untilEOF(func() (BlockInfo, error) {
			err := call(func(e errorOut) status { return C.rangeio_blocks_next(list, &block, e) })
			return BlockInfo{Offset: int64(block.offset), Records: int64(block.records), Bytes: int64(block.bytes)}, err
		})(yield)
	}
}

// untilEOF yields what next gives, up to io.EOF or through the first error.
func untilEOF[T any](next func() (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		item, err := next()
		for ; err == nil; item, err = next() {
			if !yield(item, nil) {
				return
			}
		}
		if err != io.EOF {
			var nothing T
			yield(nothing, err)
		}
	}
}
