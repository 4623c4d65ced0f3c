package beamio

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

// records yields lines of JSON if t is string, and otherwise new values of t. An error is the last thing yielded.
func records(reader *rangeio.Reader, t reflect.Type, style rangeio.JSONStyle) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		if t == reflect.TypeFor[string]() {
			reader.JSON(style)(func(line string, err error) bool { return yield(line, err) })
			return
		}
		// Interface copies the value, and zeroing keeps the next record out of its slices and maps.
		pointer := reflect.New(t)
		for record, target := pointer.Elem(), pointer.Interface(); ; record.SetZero() {
			err := reader.Decode(target)
			if err == io.EOF || !yield(record.Interface(), err) || err != nil {
				return
			}
		}
	}
}

// checkType refuses a type whose values Beam would change on their way to the next step.
func checkType(t reflect.Type) error {
	if t == nil {
		return errors.New("the type of the records is nil")
	}
	if coder.LookupCustomCoder(t) != nil {
		return nil
	}
	if part := uncodablePart(t, map[reflect.Type]bool{}); part != nil {
		return fmt.Errorf("the type %v holds %v, which Beam's default coders do not preserve; "+
			"use concrete types and a string for a decimal, or register a coder", t, part)
	}
	return nil
}

// uncodablePart finds a big.Rat, which would arrive as 0, or an interface, whose longs would arrive as float64.
func uncodablePart(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if t == reflect.TypeFor[big.Rat]() || t.Kind() == reflect.Interface {
		return t
	}
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return uncodablePart(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() && !field.Anonymous {
				continue
			}
			if part := uncodablePart(field.Type, seen); part != nil {
				return part
			}
		}
	}
	return nil
}
