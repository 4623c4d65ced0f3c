package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

var text = types.ExprString

func values(groups ...[]*doc.Value) (lines []string) {
	for _, group := range slices.Concat(groups...) {
		for place, spec := range group.Decl.Specs {
			spec := spec.(*ast.ValueSpec)
			for i, name := range spec.Names {
				if !name.IsExported() {
					continue
				}
				line := fmt.Sprint(group.Decl.Tok, " ", name)
				if spec.Type != nil {
					line += " " + text(spec.Type)
				}
				if i < len(spec.Values) {
					line += " = " + text(spec.Values[i])
				} else if group.Decl.Tok == token.CONST {
					line += fmt.Sprint(" at iota ", place)
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func functions(groups ...[]*doc.Func) (lines []string) {
	for _, function := range slices.Concat(groups...) {
		if !ast.IsExported(function.Name) {
			continue
		}
		name, signature := function.Name, function.Decl.Type
		if function.Recv != "" {
			name = "(" + function.Recv + ") " + name
		}
		lines = append(lines, "func "+name+typeParameters(signature.TypeParams)+strings.TrimPrefix(text(signature), "func"))
	}
	return lines
}

// definition gives each field a line only if the struct has a hidden one. In any other type, an addition is a break.
func definition(t *doc.Type) []string {
	spec := t.Decl.Specs[0].(*ast.TypeSpec)
	head := "type " + t.Name + typeParameters(spec.TypeParams)
	if spec.Assign.IsValid() {
		head += " ="
	}
	record, ok := spec.Type.(*ast.StructType)
	if !ok || !slices.ContainsFunc(fields(record.Fields), isHidden) {
		return []string{head + " " + text(spec.Type)}
	}
	lines := []string{head + " struct"}
	for _, field := range slices.DeleteFunc(fields(record.Fields), isHidden) {
		lines = append(lines, head+" struct, "+field)
	}
	return lines
}

// isHidden takes a field as fields gives it. An embedded one is named by its type's last word.
func isHidden(field string) bool {
	name, _, hasType := strings.Cut(field, " ")
	if !hasType {
		name = name[strings.LastIndexAny(name, "*.")+1:]
	}
	return !ast.IsExported(name)
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	return "[" + strings.Join(fields(list), ", ") + "]"
}

func fields(list *ast.FieldList) (each []string) {
	for _, field := range list.List {
		if len(field.Names) == 0 {
			each = append(each, text(field.Type))
		}
		for _, name := range field.Names {
			each = append(each, name.Name+" "+text(field.Type))
		}
	}
	return each
}
