package datum

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// isNullable holds for sql.Null[T], sql.NullString and their like: a value, and whether it is there.
func isNullable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && t.NumField() == 2 &&
		t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool
}

// isStoredNullable holds for a record that has the nullable's own two fields, as one written from it does.
func isStoredNullable(n *node, t reflect.Type) bool {
	has := func(field int) bool {
		return slices.ContainsFunc(n.names, func(name string) bool { return strings.EqualFold(name, t.Field(field).Name) })
	}
	return n.kind == "record" && has(0) && has(1)
}

// nullable stores a value that is not null. A null leaves the zero value, as in any other type.
func (k *compiler) nullable(n *node, t reflect.Type, place string) step {
	value, validAt := k.step(n, t.Field(0).Type, place), t.Field(1).Offset
	return func(c *cursor, target unsafe.Pointer) {
		value(c, target)
		store(unsafe.Add(target, validAt), true)
	}
}
