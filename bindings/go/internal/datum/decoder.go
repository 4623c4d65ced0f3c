// Package datum fills Go values from Avro binary that the native library has checked and resolved.
//
// It follows records, collections and unions itself, and stores values that need no conversion. twmb/avro converts
// all others. Handing it whole records would be slower than its own container reader, since they have been walked
// once already, and would refuse the deep nesting, long arrays of nulls and odd schemas that rangeio reads.
package datum

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// The errors that are not a mismatch between the data and the Go type.
var (
	ErrLength = errors.New("the block's records do not use exactly its bytes")
	ErrLimit  = errors.New("the record is too large for Go values, whose limits are fixed")
)

// Decoder decodes the records of one block after another. Its zero value is ready for Load.
type Decoder struct {
	cursor   cursor
	schema   string
	root     *node
	compiler compiler

	// The pointer type of the last target, and the step for it.
	target reflect.Type
	step   step
}

// Load starts on a block. Decoded values never point into data.
func (d *Decoder) Load(schema string, data []byte) error {
	if schema != d.schema {
		root, err := parseSchema(schema)
		if err != nil {
			return err
		}
		*d = Decoder{schema: schema, root: root, compiler: newCompiler()}
	}
	d.cursor = cursor{data: data}
	return nil
}

// Next decodes a record into what pointer points at. The block's last record must end with its bytes.
func (d *Decoder) Next(pointer reflect.Value, isLast bool) (err error) {
	isDone := false
	defer func() {
		if !isDone {
			err = explain(recover())
		}
	}()
	if target := pointer.Type(); target != d.target {
		d.target, d.step = target, d.compiler.step(d.root, target.Elem(), "the record")
	}
	d.cursor.spent = 0
	d.step(&d.cursor, pointer.UnsafePointer())
	if isLast && d.cursor.at != len(d.cursor.data) {
		err = ErrLength
	}
	isDone = true
	return err
}

// A step decodes one value into the Go value at target. It fails by a panic, to keep checks off the common path.
type step func(c *cursor, target unsafe.Pointer)

// failure is the panic of a step.
type failure struct{ error }

func explain(panicked any) error {
	if failed, ok := panicked.(failure); ok {
		return failed.error
	}
	return fmt.Errorf("decoding panicked: %v", panicked)
}
