package datum

import (
	"reflect"
	"unsafe"
)

// sliceHeader is the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (k *compiler) slice(items *node, t reflect.Type, place string) step {
	item, size, view := k.step(items, t.Elem(), place), t.Elem().Size(), viewer(t)
	empty := reflect.MakeSlice(t, 0, 0).UnsafePointer()
	return func(c *cursor, target unsafe.Pointer) {
		c.enter()
		slice := (*sliceHeader)(target)
		if slice.len = 0; slice.data == nil {
			slice.data = empty // A nil slice stands for null.
		}
		for count := c.itemCount(); count != 0; count = c.itemCount() {
			c.spend(count, size)
			if count > slice.cap-slice.len {
				view(target).Grow(count)
			}
			for range count {
				item(c, unsafe.Add(slice.data, uintptr(slice.len)*size))
				slice.len++
			}
		}
		c.depth--
	}
}

func isTable(t reflect.Type) bool { return t.Kind() == reflect.Map && t.Key().Kind() == reflect.String }

// table fills Go maps of one type.
type table interface {
	// reset empties the map at target, or makes one.
	reset(target unsafe.Pointer, room int)
	put(c *cursor, target unsafe.Pointer, key string, value step)
}

// entryOverhead is roughly what a map needs for an entry besides its value.
const entryOverhead = 32

func newTable(t reflect.Type) table {
	switch t {
	case reflect.TypeFor[map[string]any]():
		return new(typedTable[any])
	case reflect.TypeFor[map[string]string]():
		return new(typedTable[string])
	case reflect.TypeFor[map[string]int64]():
		return new(typedTable[int64])
	case reflect.TypeFor[map[string]float64]():
		return new(typedTable[float64])
	}
	return &reflectedTable{t: t, view: viewer(t), key: reflect.New(t.Key()).Elem()}
}

// typedTable spares common maps the cost of reflection.
type typedTable[V any] struct {
	spare *V // It is taken while in use, since a recursive value comes back to the same table.
}

func (*typedTable[V]) reset(target unsafe.Pointer, room int) {
	if entries := (*map[string]V)(target); *entries == nil {
		*entries = make(map[string]V, room)
	} else {
		clear(*entries)
	}
}

func (t *typedTable[V]) put(c *cursor, target unsafe.Pointer, key string, value step) {
	slot := t.spare
	if t.spare = nil; slot == nil {
		slot = new(V)
	}
	value(c, unsafe.Pointer(slot))
	(*(*map[string]V)(target))[key] = *slot
	var zero V
	*slot, t.spare = zero, slot
}

type reflectedTable struct {
	t          reflect.Type
	view       func(unsafe.Pointer) reflect.Value
	key, spare reflect.Value
}

func (t *reflectedTable) reset(target unsafe.Pointer, room int) {
	if entries := t.view(target); entries.IsNil() {
		entries.Set(reflect.MakeMapWithSize(t.t, room))
	} else {
		entries.Clear()
	}
}

func (t *reflectedTable) put(c *cursor, target unsafe.Pointer, key string, value step) {
	slot := t.spare
	if t.spare = (reflect.Value{}); !slot.IsValid() {
		slot = reflect.New(t.t.Elem())
	}
	value(c, slot.UnsafePointer())
	t.key.SetString(key)
	t.view(target).SetMapIndex(t.key, slot.Elem())
	slot.Elem().SetZero()
	t.spare = slot
}

func (k *compiler) mapping(values *node, t reflect.Type, place string) step {
	value, entries, size := k.step(values, t.Elem(), place), newTable(t), t.Elem().Size()+entryOverhead
	return func(c *cursor, target unsafe.Pointer) {
		const mostRoom = 1024 // Keys may repeat, so a count can overstate.
		c.enter()
		count := c.itemCount()
		entries.reset(target, min(count, mostRoom))
		for ; count != 0; count = c.itemCount() {
			c.spend(count, size)
			for range count {
				entries.put(c, target, c.string(), value)
			}
		}
		c.depth--
	}
}

func (k *compiler) recordAsMap(n *node, t reflect.Type) step {
	fields := make([]step, len(n.children))
	for index, field := range n.children {
		fields[index] = k.step(field, t.Elem(), n.place(index))
	}
	entries, size := newTable(t), t.Elem().Size()+entryOverhead
	return func(c *cursor, target unsafe.Pointer) {
		const leastRoom = 8 // Even the smallest map has this many slots.
		c.enter()
		c.spend(max(len(fields), leastRoom), size)
		entries.reset(target, len(fields))
		for index, field := range fields {
			entries.put(c, target, n.names[index], field)
		}
		c.depth--
	}
}
