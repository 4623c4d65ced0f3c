package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"errors"
	"io"
	"iter"
	"reflect"

	"github.com/rangeio/rangeio/bindings/go/internal/datum"
)

// Reader reads a source from front to back on the calling goroutine, and starts no thread.
//
// It gives values, JSON, blocks or Arrow batches, whichever is asked for first. After an error in reading it gives
// only that error, and its checkpoint is still right. One goroutine reads at a time, and a second gets
// [ErrInvalidArgument]. Any goroutine may split, watch, checkpoint or close it meanwhile.
type Reader struct {
	turns
	native *C.rangeio_reader
	lent   *loan

	// The records fetched last. Their bytes are a copy, so that decoding needs no guard against Close.
	position     RecordPosition
	schema       string
	schemaNumber C.uint64_t
	data         []byte
	left         int
	decoder      datum.Decoder
}

// loan takes the outputs of a native read. It is an object of its own because C may not see Go pointers.
type loan struct {
	records C.rangeio_record_block
	failure *C.rangeio_error
}

// RecordPosition says where a record is stored.
type RecordPosition struct {
	_           struct{}
	Path        string
	BlockOffset int64
	Index       int64 // The record's index in its block.
}

// RecordBlock is consecutive records of one block, for a decoder of the caller's.
type RecordBlock struct {
	_      struct{}
	Data   []byte // The records back to back, as Avro binary. They have been checked, and are the caller's to keep.
	Count  int    // At least 1.
	Schema string // The schema of Data, as JSON text.
	First  RecordPosition
}

// JSONStyle is a way to write a record as JSON.
type JSONStyle int32

// The JSON styles.
const (
	JSONPlain     JSONStyle = C.RANGEIO_JSON_PLAIN      // Bare unions, logical types as text, bytes as Base64.
	JSONTextBytes JSONStyle = C.RANGEIO_JSON_TEXT_BYTES // Plain, but bytes that are UTF-8 as text.
	JSONAvro      JSONStyle = C.RANGEIO_JSON_AVRO       // The JSON encoding of Avro's specification.
)

type runningReader struct{ native *C.rangeio_reader }

func (r runningReader) cancel() { C.rangeio_reader_cancel(r.native) }
func (r runningReader) free()   { C.rangeio_reader_free(r.native) }
func (r runningReader) damage(index C.size_t, out *C.rangeio_damage, e errorOut) status {
	return C.rangeio_reader_damage(r.native, index, out, e)
}

// Reader gives a reader of the source, which the caller closes. It matches the files, and opens none. Once the
// context ends, reads fail with [ErrCancelled].
func (s *Source) Reader(ctx context.Context) (*Reader, error) {
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	var native *C.rangeio_reader
	err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_reader_new(n, &native, e) })
	if err != nil {
		return nil, err
	}
	reader := &Reader{native: native, lent: new(loan)}
	reader.start(ctx, runningReader{native})
	return reader, nil
}

// Records yields the reader's remaining records, each decoded into a new T as by [Reader.Decode]. An error is the
// last thing yielded. The reader stays open.
func Records[T any](reader *Reader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var record, empty T
		untilEOF(func() (T, error) {
			record = empty
			err := reader.Decode(&record)
			return record, err
		})(yield)
	}
}

// Decode reads the next record into what target points at: a struct, a map, an any, or whatever else fits the
// schema. At the end it returns io.EOF.
//
// A struct's exported fields take the Avro fields that their `avro:"name"` tags, else their json tags, else
// their own names give. Other Avro fields are passed over, but a Go field with no Avro field is an error, unless its
// tag is "-" or its avro tag has the option omitzero. Pointers, slices and maps that the target already holds are
// overwritten in place, so a loop over one value allocates little, but a shallow copy of that value does not last.
func (r *Reader) Decode(target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return newError(ErrInvalidArgument, "Decode needs a pointer that is not nil, not %T", target)
	}
	if err := r.begin(asValues); err != nil {
		return err
	}
	return r.finish(1, r.decode(pointer))
}

func (r *Reader) decode(pointer reflect.Value) error {
	if r.left > 0 {
		r.position.Index++
	} else {
		if err := r.fetchBlock(); err != nil {
			return err
		}
		r.left = int(r.lent.records.count)
		if err := r.decoder.Load(r.schema, r.data); err != nil {
			return r.locate(err)
		}
	}
	r.left--
	if err := r.decoder.Next(pointer, r.left == 0); err != nil {
		return r.locate(err)
	}
	return nil
}

func (r *Reader) locate(err error) error {
	kind, at := ErrSchemaMismatch, r.position
	switch {
	case errors.Is(err, datum.ErrLimit):
		kind = ErrLimit
	case errors.Is(err, datum.ErrLength):
		kind = ErrDamaged
	}
	failure := newError(kind, "%s: block at offset %d: record %d: %w", at.Path, at.BlockOffset, at.Index, err)
	failure.Path, failure.Offset = at.Path, at.BlockOffset
	return failure
}

func (r *Reader) fetchBlock() error {
	return r.use(func() error {
		records, failure := &r.lent.records, &r.lent.failure
		if err := outcome(C.rangeio_reader_next_block(r.native, records, failure), failure); err != nil {
			return err
		}
		r.notePosition()
		if records.schema_number != r.schemaNumber {
			r.schema, r.schemaNumber = string(borrow(&records.schema)), records.schema_number
		}
		r.data = append(r.data[:0], borrow(&records.data)...)
		return nil
	})
}

func (r *Reader) notePosition() {
	records := &r.lent.records
	if path := borrow(&records.path); string(path) != r.position.Path {
		r.position.Path = string(path)
	}
	r.position.BlockOffset, r.position.Index = int64(records.block_offset), int64(records.first_index)
}

// NextBlock reads the next block's records without decoding them. At the end it returns io.EOF. A block above
// [WithBatchRows] or [WithBatchBytes] comes in several parts.
func (r *Reader) NextBlock() (RecordBlock, error) {
	if err := r.begin(asBlocks); err != nil {
		return RecordBlock{}, err
	}
	var block RecordBlock
	err := r.fetchBlock()
	if err == nil {
		block = RecordBlock{Data: r.data, Count: int(r.lent.records.count), Schema: r.schema, First: r.position}
		r.data = nil
	}
	return block, r.finish(int64(block.Count), err)
}

// JSON yields the reader's remaining records, each as one line of JSON with no newline. An error is the last thing
// yielded. The reader stays open.
func (r *Reader) JSON(style JSONStyle) iter.Seq2[string, error] {
	return untilEOF(func() (string, error) {
		if err := r.begin(asJSON); err != nil {
			return "", err
		}
		var line string
		err := r.call(func(e errorOut) status {
			if result := C.rangeio_reader_next_record(r.native, &r.lent.records, e); result != C.RANGEIO_OK {
				return result
			}
			r.notePosition()
			var text *C.char
			result := C.rangeio_reader_json(r.native, C.rangeio_json_style(style), &text, e)
			line = C.GoString(text)
			return result
		})
		return line, r.finish(1, err)
	})
}

// Position says where the last value or line of JSON is stored. Only the reading goroutine may call it.
func (r *Reader) Position() RecordPosition { return r.position }

// NextOffset gives the offset of the block that the next read starts in, without claiming it, or io.EOF. With
// [Reader.EndAt], it lets a tracker of the caller's decide which blocks are read. It counts as reading.
func (r *Reader) NextOffset() (int64, error) {
	if err := r.begin(undecided); err != nil {
		return 0, err
	}
	offset := C.uint64_t(r.position.BlockOffset)
	var err error
	if r.left == 0 {
		err = r.call(func(e errorOut) status { return C.rangeio_reader_next_offset(r.native, &offset, e) })
	}
	return int64(offset), r.finishAside(err)
}

// EndAt ends the range at offset, which must be past every block read. Then read on to the end, which checks that
// the next piece starts where this one stopped. It counts as reading.
func (r *Reader) EndAt(offset int64) error {
	if err := notNegative("an offset", offset); err != nil {
		return err
	}
	if err := r.begin(undecided); err == io.EOF {
		return newError(ErrInvalidArgument, "the reader has finished, so its end cannot move")
	} else if err != nil {
		return err
	}
	return r.finishAside(r.call(func(e errorOut) status {
		return C.rangeio_reader_end_at(r.native, C.uint64_t(offset), e)
	}))
}

// finishAside ends a turn that took no record. Whether its error is final is for the native reader to say.
func (r *Reader) finishAside(err error) error {
	_ = r.finish(0, nil)
	return r.explain(err)
}
