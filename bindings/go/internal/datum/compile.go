package datum

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/twmb/avro"
)

var anyType = reflect.TypeFor[any]()

// compiler makes the step for a pair of an Avro type and a Go type. Its steps belong to one decoder.
type compiler struct {
	records map[pair]*step
	leaves  map[string]*avro.Schema
}

type pair struct {
	avro   *node
	target reflect.Type
}

func newCompiler() compiler {
	return compiler{records: map[pair]*step{}, leaves: map[string]*avro.Schema{}}
}

// step never fails. A mismatch is an error only when a value meets it, since a union's branch may never occur.
func (k *compiler) step(n *node, t reflect.Type, place string) step {
	switch {
	case n.kind == "null":
		return zeroing(t)
	case n.kind == "union":
		return k.union(n, t, place)
	case isPointer(t):
		return k.pointer(n, t.Elem(), place)
	case isNullable(t) && !isStoredNullable(n, t):
		return k.nullable(n, t, place)
	case n.kind == "record":
		return k.record(n, t, place)
	case n.kind == "array" && t == anyType:
		return boxing[[]any](k, n, place)
	case n.kind == "array" && t.Kind() == reflect.Slice:
		return k.slice(n.children[0], t, place)
	case n.kind == "map" && t == anyType:
		return boxing[map[string]any](k, n, place)
	case n.kind == "map" && isTable(t):
		return k.mapping(n.children[0], t, place)
	case n.kind == "array" || n.kind == "map" || t.Kind() == reflect.Pointer:
		return mismatch(n, t, place)
	}
	if plain := plainStep(n, t); plain != nil {
		return plain
	}
	return k.converting(n, t, place)
}

func failing(format string, arguments ...any) step {
	return func(*cursor, unsafe.Pointer) { panic(failure{fmt.Errorf(format, arguments...)}) }
}

func mismatch(n *node, t reflect.Type, place string) step {
	return failing("%s: an Avro %s cannot be read into a Go %v", place, n.kind, t)
}

// record compiles each pair once, which is also what ends a recursive schema.
func (k *compiler) record(n *node, t reflect.Type, place string) step {
	if t != anyType && t.Kind() != reflect.Struct && !isTable(t) {
		return mismatch(n, t, place)
	}
	if known, ok := k.records[pair{n, t}]; ok {
		return func(c *cursor, target unsafe.Pointer) { (*known)(c, target) }
	}
	compiled := new(step)
	k.records[pair{n, t}] = compiled
	switch {
	case t == anyType:
		*compiled = boxing[map[string]any](k, n, place)
	case isTable(t):
		*compiled = k.recordAsMap(n, t)
	default:
		*compiled = k.structure(n, t)
	}
	return *compiled
}

func (k *compiler) union(n *node, t reflect.Type, place string) step {
	if len(n.children) == 2 && isPointer(t) {
		for index, branch := range n.children {
			if n.children[1-index].kind == "null" && branch.kind != "null" {
				return k.optional(branch, int64(index), t.Elem(), place)
			}
		}
	}
	branches := make([]step, len(n.children))
	for i, branch := range n.children {
		branches[i] = k.step(branch, t, place)
	}
	return func(c *cursor, target unsafe.Pointer) { choose(c, branches)(c, target) }
}

// isPointer leaves out pointers to pointers, which can go on for ever.
func isPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer
}

// optional is a nullable union and a pointer in one step, because most fields of most files are that.
func (k *compiler) optional(n *node, present int64, element reflect.Type, place string) step {
	inner, supply := k.step(n, element, place), newSupply(element)
	return func(c *cursor, target unsafe.Pointer) {
		branch, ok := c.shortTag()
		if !ok {
			branch = c.long()
		}
		switch branch {
		case present:
			inner(c, supply.fill(c, target))
		case 1 - present:
			store[unsafe.Pointer](target, nil)
		default:
			panic(failure{ErrLength})
		}
	}
}

func (k *compiler) pointer(n *node, element reflect.Type, place string) step {
	inner, supply := k.step(n, element, place), newSupply(element)
	return func(c *cursor, target unsafe.Pointer) { inner(c, supply.fill(c, target)) }
}

// supply allocates small values of one type several at a time.
type supply struct {
	chunkType   reflect.Type
	size        uintptr
	chunk       unsafe.Pointer
	left, count uintptr
}

func newSupply(t reflect.Type) *supply {
	const chunkBytes = 256
	count := uintptr(1)
	// A kept value keeps its whole chunk alive, so only values that lead to little else share one.
	if t.Kind() <= reflect.Float64 || t.Kind() == reflect.String || t == timeType {
		count = chunkBytes / t.Size()
	}
	return &supply{chunkType: reflect.ArrayOf(int(count), t), size: t.Size(), count: count}
}

// fill gives the pointer at target, having set it if it was nil.
func (s *supply) fill(c *cursor, target unsafe.Pointer) unsafe.Pointer {
	if *(*unsafe.Pointer)(target) == nil {
		s.set(c, target)
	}
	return *(*unsafe.Pointer)(target)
}

func (s *supply) set(c *cursor, target unsafe.Pointer) {
	if s.left == 0 {
		c.spend(int(s.count), s.size)
		s.chunk, s.left = reflect.New(s.chunkType).UnsafePointer(), s.count
	}
	s.left--
	store(target, unsafe.Add(s.chunk, s.left*s.size))
}

// boxing decodes into a new T, and stores that in an any.
func boxing[T any](k *compiler, n *node, place string) step {
	inner := k.step(n, reflect.TypeFor[T](), place)
	return func(c *cursor, target unsafe.Pointer) {
		var value T
		inner(c, unsafe.Pointer(&value))
		store[any](target, value)
	}
}

func zeroing(t reflect.Type) step {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map:
		return func(_ *cursor, target unsafe.Pointer) { store[unsafe.Pointer](target, nil) }
	case reflect.String:
		return func(_ *cursor, target unsafe.Pointer) { store(target, "") }
	case reflect.Int64, reflect.Float64:
		return func(_ *cursor, target unsafe.Pointer) { store[int64](target, 0) }
	case reflect.Int32, reflect.Float32:
		return func(_ *cursor, target unsafe.Pointer) { store[int32](target, 0) }
	case reflect.Bool:
		return func(_ *cursor, target unsafe.Pointer) { store(target, false) }
	}
	view := viewer(t)
	return func(_ *cursor, target unsafe.Pointer) { view(target).SetZero() }
}

// viewer gives the settable value of type t at an address.
func viewer(t reflect.Type) func(unsafe.Pointer) reflect.Value {
	return func(target unsafe.Pointer) reflect.Value { return reflect.NewAt(t, target).Elem() }
}
