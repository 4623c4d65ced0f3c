package datum

import (
	"encoding/json"
	"fmt"
	"strings"
)

// node is a type of a schema.
type node struct {
	kind     string // The keyword, or "union".
	name     string
	children []*node  // A record's fields, a union's branches, or the one type of a collection's items.
	names    []string // A record's field names, or an enum's symbols.
	size     int      // The bytes of a value of constant size.

	logical    string
	attributes map[string]any
}

var primitiveSizes = map[string]int{
	"null": 0, "boolean": 1, "int": 0, "long": 0, "float": 4, "double": 8, "bytes": 0, "string": 0,
}

// parseSchema reads a schema as the native library prints it: valid, with each name defined before it is used and
// used in full. Only what decoding needs is looked at, so odd names and defaults do no harm.
func parseSchema(text string) (*node, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("the schema cannot be read: %w", err)
	}
	p := parser{defined: map[string]*node{}}
	root := p.parse(tree, "")
	return root, p.err
}

type parser struct {
	defined map[string]*node
	err     error
}

func (p *parser) parse(tree any, namespace string) *node {
	switch tree := tree.(type) {
	case string:
		if size, ok := primitiveSizes[tree]; ok {
			return &node{kind: tree, size: size}
		}
		if named, ok := p.defined[tree]; ok {
			return named
		}
	case []any:
		union := &node{kind: "union"}
		for _, branch := range tree {
			union.children = append(union.children, p.parse(branch, namespace))
		}
		return union
	case map[string]any:
		return p.object(tree, namespace)
	}
	p.err = fmt.Errorf("the schema cannot be read: %v is not a type", tree)
	return new(node)
}

func (p *parser) object(tree map[string]any, namespace string) *node {
	n := &node{kind: as[string](tree["type"]), logical: as[string](tree["logicalType"]), attributes: tree}
	if name, ok := tree["name"].(string); ok {
		if own, ok := tree["namespace"].(string); ok {
			namespace = own
		}
		if n.name = name; namespace != "" {
			n.name = namespace + "." + name
		}
		p.defined[n.name] = n
	}
	switch n.kind {
	case "array":
		n.children = []*node{p.parse(tree["items"], namespace)}
	case "map":
		n.children = []*node{p.parse(tree["values"], namespace)}
	case "record":
		for _, field := range as[[]any](tree["fields"]) {
			field := as[map[string]any](field)
			n.names = append(n.names, as[string](field["name"]))
			n.children = append(n.children, p.parse(field["type"], namespace))
		}
	case "enum":
		for _, symbol := range as[[]any](tree["symbols"]) {
			n.names = append(n.names, as[string](symbol))
		}
	case "fixed":
		size, _ := as[json.Number](tree["size"]).Int64()
		n.size = int(size)
	default:
		n.size = p.parse(n.kind, namespace).size
	}
	return n
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// place names a record's field for messages.
func (n *node) place(field int) string { return "field " + n.names[field] + " of " + n.name }
