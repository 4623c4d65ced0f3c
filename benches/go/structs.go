package main

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

// structFor makes the struct that a user would write for a file's records, or for some of their columns.
func (r request) structFor() (reflect.Type, error) {
	source, err := rangeio.From(r.Path)
	if err != nil {
		return nil, err
	}
	text, err := source.AvroSchema()
	if err != nil {
		return nil, err
	}
	schema, err := avro.Parse(text)
	if err != nil {
		return nil, err
	}
	root := schema.Root().ExpandReferences()
	if r.Columns != nil {
		root.Fields = slices.DeleteFunc(root.Fields, func(field avro.SchemaField) bool {
			return !slices.Contains(strings.Split(*r.Columns, ","), field.Name)
		})
	}
	return r.typeFor(*root), nil
}

var leafTypes = map[string]reflect.Type{
	"boolean": reflect.TypeFor[bool](),
	"int":     reflect.TypeFor[int32](),
	"long":    reflect.TypeFor[int64](),
	"float":   reflect.TypeFor[float32](),
	"double":  reflect.TypeFor[float64](),
	"bytes":   reflect.TypeFor[[]byte](),
	"string":  reflect.TypeFor[string](),
	"enum":    reflect.TypeFor[string](),
}

func (r request) typeFor(node avro.SchemaNode) reflect.Type {
	switch {
	case node.LogicalType == "decimal":
		return reflect.TypeFor[*big.Rat]()
	case node.LogicalType == "date" || strings.Contains(node.LogicalType, "timestamp"):
		return reflect.TypeFor[time.Time]()
	case leafTypes[node.Type] != nil:
		return leafTypes[node.Type]
	case node.Type == "fixed":
		return reflect.ArrayOf(node.Size, reflect.TypeFor[byte]())
	case node.Type == "array":
		return reflect.SliceOf(r.typeFor(*node.Items))
	case node.Type == "map":
		return reflect.MapOf(leafTypes["string"], r.typeFor(*node.Values))
	case node.Type == "record":
		fields := make([]reflect.StructField, len(node.Fields))
		for i, field := range node.Fields {
			tag := reflect.StructTag(fmt.Sprintf("avro:%q", field.Name))
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: r.typeFor(field.Type), Tag: tag}
		}
		return reflect.StructOf(fields)
	}
	branches := slices.DeleteFunc(slices.Clone(node.Branches), func(n avro.SchemaNode) bool { return n.Type == "null" })
	if len(branches) != 1 {
		return reflect.TypeFor[any]()
	}
	value := r.typeFor(branches[0])
	// hamba reads a nullable decimal correctly only through a second pointer.
	if value.Kind() == reflect.Pointer && r.Reader != "hamba" {
		return value
	}
	return reflect.PointerTo(value)
}

// collectionsIn lists the maps and slices among a struct's fields and those of its nested structs.
func collectionsIn(value reflect.Value) []reflect.Value {
	var found []reflect.Value
	for _, field := range value.Fields() {
		switch field.Kind() {
		case reflect.Map, reflect.Slice:
			found = append(found, field)
		case reflect.Struct:
			found = append(found, collectionsIn(field)...)
		}
	}
	return found
}

func empty(collections []reflect.Value) {
	for _, collection := range collections {
		if collection.Kind() == reflect.Map {
			collection.Clear()
		} else {
			collection.SetLen(0)
		}
	}
}
