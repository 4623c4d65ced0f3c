// Package arrowio gives the records of a rangeio reader or scan, and decoded messages, as arrow-go batches, without
// a copy.
//
// A batch's memory is native. It lasts until the batch is released, even if its reader or scan is closed first.
package arrowio

import (
	"io"
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

// Input is what gives batches. It stays the caller's, to split, watch, ask for damage and close.
type Input interface {
	*rangeio.Reader | *rangeio.Scan
}

// Schema gives the schema of the source's batches.
func Schema(source *rangeio.Source) (*arrow.Schema, error) { return schemaOf(source) }

func schemaOf(input any) (schema *arrow.Schema, err error) {
	err = bridge.Schema(input, func(exported unsafe.Pointer) (err error) {
		schema, err = cdata.ImportCArrowSchema((*cdata.CArrowSchema)(exported))
		return err
	})
	return schema, err
}

// Batches yields the input's remaining batches. Each is released when the loop's body ends, so Retain one to keep
// it. An error is the last thing yielded.
func Batches[I Input](input I) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		reader, err := NewRecordReader(input)
		if err != nil {
			yield(nil, err)
			return
		}
		defer reader.Release()
		array.IterFromReader(reader)(yield)
	}
}

// NewRecordReader gives the input's remaining batches through arrow-go's own interface. Check its Err after the
// last batch. Releasing it leaves the input open.
func NewRecordReader[I Input](input I) (array.RecordReader, error) {
	schema, err := schemaOf(input)
	if err != nil {
		return nil, err
	}
	reader := &recordReader{input: input, schema: schema, rows: arrow.StructOf(schema.Fields()...)}
	reader.Retain()
	return reader, nil
}

type recordReader struct {
	input      any
	schema     *arrow.Schema
	rows       arrow.DataType // The schema as a struct, which is slow to make for each batch.
	references atomic.Int64
	batch      arrow.RecordBatch
	err        error
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *recordReader) Record() arrow.RecordBatch      { return r.batch }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.dropBatch()
	}
}

func (r *recordReader) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *recordReader) Next() bool {
	r.dropBatch()
	if r.err == nil {
		r.err = bridge.NextBatch(r.input, r.importBatch)
	}
	return r.err == nil
}

func (r *recordReader) importBatch(pointer unsafe.Pointer) error {
	exported := (*cdata.CArrowArray)(pointer)
	defer cdata.ReleaseCArrowArray(exported) // It does nothing once the import has moved the array.
	rows, err := cdata.ImportCArrayWithType(exported, r.rows)
	if err != nil {
		return err
	}
	defer rows.Release()
	r.batch = array.RecordFromStructArray(rows.(*array.Struct), r.schema)
	return nil
}

func (r *recordReader) Err() error {
	if r.err == io.EOF {
		return nil
	}
	return r.err
}
