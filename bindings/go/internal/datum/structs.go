package datum

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// member is a Go field that can take an Avro field.
type member struct {
	reflect.StructField // Its offset counts from the outermost struct.
	avroName            string
	level               int // How many structs it is flattened out of.
	isExact             bool
	isOptional          bool
}

// members lists the exported fields, with those of embedded and inline structs in their place.
func members(t reflect.Type, offset uintptr, level int) []member {
	var found []member
	for field := range t.Fields() {
		tag, hasAvroTag := field.Tag.Lookup("avro")
		if !hasAvroTag {
			tag = field.Tag.Get("json")
		}
		parts := strings.Split(tag, ",")
		name, options := parts[0], parts[1:]
		field.Offset += offset
		isInline := field.Anonymous && field.Type != timeType ||
			field.IsExported() && slices.Contains(options, "inline")
		switch {
		case tag == "-" || !hasAvroTag && !field.IsExported() && !field.Anonymous:
		case isInline && name == "" && field.Type.Kind() == reflect.Struct:
			found = append(found, members(field.Type, field.Offset, level+1)...)
		case field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Pointer || name != "":
			isExact := hasAvroTag && name != ""
			// In a json tag, omitzero is about writing, and must not excuse a misspelt name.
			isOptional := hasAvroTag && slices.Contains(options, "omitzero")
			found = append(found, member{field, cmp.Or(name, field.Name), level, isExact, isOptional})
		}
	}
	return found
}

// matches lists the Avro fields that the member could take. Only an avro tag must match in case.
func (m member) matches(n *node, indexes map[string]int) []int {
	if index, ok := indexes[m.avroName]; ok {
		return []int{index}
	}
	var found []int
	for index, name := range n.names {
		if !m.isExact && strings.EqualFold(name, m.avroName) {
			found = append(found, index)
		}
	}
	return found
}

// untaken lists the Avro fields that no member matches.
func untaken(n *node, all []member, indexes map[string]int) []string {
	names := slices.Clone(n.names)
	for _, m := range all {
		for _, index := range m.matches(n, indexes) {
			names[index] = ""
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

type placedStep struct {
	step   step
	offset uintptr
}

// structure refuses any struct in which a field would stay empty without the caller having said so.
func (k *compiler) structure(n *node, t reflect.Type) step {
	all := members(t, 0, 0)
	if len(all) == 0 && t.NumField() > 0 {
		return failing("%v has no exported field to read %s into", t, n.name)
	}
	indexes := make(map[string]int, len(n.names))
	for index, name := range n.names {
		indexes[name] = index
	}
	// As in Go itself, a field hides those of the same name that are embedded deeper.
	slices.SortStableFunc(all, func(a, b member) int { return a.level - b.level })
	takers := make([]*member, len(n.names))
	var steps []placedStep
	for _, m := range all {
		switch matches := m.matches(n, indexes); {
		case !m.IsExported():
			return failing("the field %s of %v is not exported", m.Name, t)
		case len(matches) == 0 && m.isOptional:
			steps = append(steps, placedStep{zeroing(m.Type), m.Offset})
		case len(matches) == 0:
			return failing("%s has no field %q for the Go field %s; %s",
				n.name, m.avroName, m.Name, advise(m.avroName, untaken(n, all, indexes)))
		case len(matches) > 1:
			return failing("several fields of %s match the Go field %s; tag it with one", n.name, m.Name)
		case takers[matches[0]] == nil:
			takers[matches[0]] = &m
		case takers[matches[0]].level == m.level:
			return failing("%s matches both the Go fields %s and %s",
				n.place(matches[0]), takers[matches[0]].Name, m.Name)
		}
	}
	for index, field := range n.children {
		if m := takers[index]; m != nil {
			steps = append(steps, placedStep{k.step(field, m.Type, n.place(index)), m.Offset})
		} else {
			steps = append(steps, placedStep{func(c *cursor, _ unsafe.Pointer) { c.skip(field) }, 0})
		}
	}
	return func(c *cursor, target unsafe.Pointer) {
		c.enter()
		for _, field := range steps {
			field.step(c, unsafe.Add(target, field.offset))
		}
		c.depth--
	}
}
