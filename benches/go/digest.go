package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"
)

var crcTable = crc64.MakeTable(crc64.ECMA)

// digest hashes values in order. Nil and empty collections hash alike, since the libraries differ there.
type digest struct {
	sum     uint64
	pending []byte
}

func (d *digest) String() string { return fmt.Sprintf("%016x", d.sum) }

func (d *digest) add(record reflect.Value) {
	d.pending = d.pending[:0]
	d.value(record)
	d.sum = crc64.Update(d.sum, crcTable, d.pending)
}

func (d *digest) number(number int64) { d.pending = binary.AppendVarint(d.pending, number) }

func (d *digest) text(text string) {
	d.number(int64(len(text)))
	d.pending = append(d.pending, text...)
}

func (d *digest) value(value reflect.Value) {
	switch value.Kind() {
	case reflect.Bool:
		d.text(fmt.Sprint(value.Bool()))
	case reflect.Int32, reflect.Int64:
		d.number(value.Int())
	case reflect.Float32, reflect.Float64:
		d.number(int64(math.Float64bits(value.Float())))
	case reflect.String:
		d.text(value.String())
	case reflect.Pointer, reflect.Interface:
		if value.IsNil() {
			d.number(0)
			return
		}
		if value.Elem().Kind() != reflect.Pointer {
			d.number(1)
		}
		d.value(value.Elem())
	case reflect.Slice, reflect.Array:
		d.number(int64(value.Len()))
		for i := range value.Len() {
			d.value(value.Index(i))
		}
	case reflect.Map:
		entries := map[string]reflect.Value{}
		for key, entry := range value.Seq2() {
			entries[key.String()] = entry
		}
		d.number(int64(len(entries)))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			d.text(key)
			d.value(entries[key])
		}
	case reflect.Struct:
		d.structure(value)
	default:
		d.text(fmt.Sprint(value))
	}
}

func (d *digest) structure(value reflect.Value) {
	switch value.Type() {
	case reflect.TypeFor[time.Time]():
		d.number(value.Interface().(time.Time).UnixNano())
	case reflect.TypeFor[big.Rat]():
		d.text(value.Addr().Interface().(*big.Rat).String())
	default:
		for i := range value.NumField() {
			d.value(value.Field(i))
		}
	}
}
