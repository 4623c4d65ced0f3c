package datum

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/twmb/avro"
)

var timeType = reflect.TypeFor[time.Time]()

// plainKey is an Avro keyword or logical type, and a Go type.
type plainKey struct {
	avro   string
	target reflect.Type
}

func into[T any](avro string) plainKey { return plainKey{avro, reflect.TypeFor[T]()} }

func storeLong(c *cursor, p unsafe.Pointer) { store(p, c.long()) }

// plainSteps store values that need no choice and cannot fail. Each gives what twmb/avro would.
var plainSteps = map[plainKey]step{
	into[bool]("boolean"):  func(c *cursor, p unsafe.Pointer) { store(p, c.take(1)[0] == 1) },
	into[int32]("int"):     func(c *cursor, p unsafe.Pointer) { store(p, int32(c.long())) },
	into[int]("int"):       func(c *cursor, p unsafe.Pointer) { store(p, int(c.long())) },
	into[int64]("int"):     storeLong,
	into[int64]("long"):    storeLong,
	into[string]("string"): func(c *cursor, p unsafe.Pointer) { store(p, c.string()) },
	into[float32]("float"): func(c *cursor, p unsafe.Pointer) {
		store(p, math.Float32frombits(binary.LittleEndian.Uint32(c.take(4))))
	},
	into[float64]("double"): func(c *cursor, p unsafe.Pointer) {
		store(p, math.Float64frombits(binary.LittleEndian.Uint64(c.take(8))))
	},
	into[time.Time]("timestamp-millis"): func(c *cursor, p unsafe.Pointer) { store(p, time.UnixMilli(c.long()).UTC()) },
	into[time.Time]("timestamp-micros"): func(c *cursor, p unsafe.Pointer) { store(p, time.UnixMicro(c.long()).UTC()) },
	into[time.Time]("timestamp-nanos"):  func(c *cursor, p unsafe.Pointer) { store(p, time.Unix(0, c.long()).UTC()) },
}

func init() {
	if unsafe.Sizeof(int(0)) == unsafe.Sizeof(int64(0)) {
		plainSteps[into[int]("long")] = storeLong
	}
}

func plainStep(n *node, t reflect.Type) step {
	switch {
	case n.kind == "enum" && t == reflect.TypeFor[string]():
		return func(c *cursor, p unsafe.Pointer) { store(p, choose(c, n.names)) }
	case n.kind == "long" && t == timeType:
		return plainSteps[plainKey{strings.TrimPrefix(n.logical, "local-"), t}]
	}
	return plainSteps[plainKey{n.kind, t}]
}

// converting has twmb/avro decode one value that is no record, collection or union.
func (k *compiler) converting(n *node, t reflect.Type, place string) step {
	schema, err := k.leafSchema(n, n.logical)
	if err != nil {
		// An invalid logical type reads as its base type.
		schema, err = k.leafSchema(n, "")
	}
	if err != nil {
		return failing("%s: %w", place, err)
	}
	isAny := t == anyType
	convert := func(c *cursor, target unsafe.Pointer) {
		if isAny {
			store[any](target, nil) // Otherwise a pointer in it would be followed.
		}
		rest, err := schema.Decode(c.data[c.at:], reflect.NewAt(t, target).Interface())
		if err != nil {
			panic(failure{fmt.Errorf("%s: %w", place, err)})
		}
		c.at = len(c.data) - len(rest)
	}
	if root := schema.Root(); t == ratType && root.Type == "bytes" && root.LogicalType == "decimal" {
		return shortDecimals(root.Scale, convert)
	}
	return convert
}

func (k *compiler) leafSchema(n *node, logical string) (*avro.Schema, error) {
	tree := map[string]any{"type": n.kind}
	switch n.kind {
	case "enum":
		tree["name"], tree["symbols"] = "Enum", n.names
	case "fixed":
		tree["name"], tree["size"] = "Fixed", n.size
	}
	if logical != "" {
		tree["logicalType"] = logical
	}
	if logical == "decimal" {
		for _, key := range []string{"precision", "scale"} {
			value, ok := n.attributes[key]
			if !ok {
				continue
			}
			if _, ok := value.(json.Number); !ok {
				return nil, fmt.Errorf("the decimal's %s is not a number", key)
			}
			tree[key] = value
		}
	}
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	if k.leaves[string(text)] == nil {
		k.leaves[string(text)], err = avro.Parse(string(text), avro.WithLaxNames(func(string) error { return nil }))
	}
	return k.leaves[string(text)], err
}
