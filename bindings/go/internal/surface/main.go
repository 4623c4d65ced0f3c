// Surface prints the exported items of the packages in the folders given, one per line, for tests/released/compare.
//
// It reads syntax alone, so that it needs neither cgo nor Beam. A constant from the C header therefore shows its
// name there, whose value the header's own listing guards.
package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	for _, folder := range os.Args[1:] {
		lines, err := list(folder)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(strings.Join(lines, "\n"))
	}
}

func list(folder string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			return nil, err
		}
		normalize(file)
		files = append(files, file)
	}
	// go/doc drops tests and adds promoted methods, but without AllDecls it misses those embedded two levels deep.
	pkg, err := doc.NewFromFiles(positions, files, folder, doc.AllDecls)
	if err != nil {
		return nil, err
	}
	lines := slices.Concat(values(pkg.Consts, pkg.Vars), functions(pkg.Funcs))
	for _, t := range pkg.Types {
		lines = slices.Concat(lines, values(t.Consts, t.Vars), functions(t.Funcs))
		if ast.IsExported(t.Name) {
			lines = slices.Concat(lines, definition(t), functions(t.Methods))
		}
	}
	for i, line := range lines {
		lines[i] = pkg.Name + ": " + line
	}
	slices.Sort(lines)
	return lines, nil
}
