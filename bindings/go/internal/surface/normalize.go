package main

import (
	"go/ast"
	"path"
	"strings"
)

// normalize drops parameters' names, which may change, and spells out import paths, whose major versions may not.
func normalize(file *ast.File) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		full := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(full)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imports[name] = full
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncType:
			dropNames(node.Params)
			dropNames(node.Results)
		case *ast.SelectorExpr:
			if name, ok := node.X.(*ast.Ident); ok && imports[name.Name] != "" {
				name.Name = imports[name.Name]
			}
		}
		return true
	})
}

func dropNames(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var bare []*ast.Field
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			bare = append(bare, &ast.Field{Type: field.Type})
		}
	}
	fields.List = bare
}
