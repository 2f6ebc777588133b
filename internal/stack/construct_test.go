package stack

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The construct is a module of its own, so it has a copy of Config, and the test reads its source.
func TestTheConstructWritesThisConfig(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../infra/config.go", nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var written, read []string
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == "config" {
			for _, field := range spec.Type.(*ast.StructType).Fields.List {
				written = append(written, fmt.Sprintf("%s %s %s", field.Names[0], types.ExprString(field.Type), field.Tag.Value))
			}
		}
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		read = append(read, fmt.Sprintf("%s %s `%s`", field.Name, field.Type, field.Tag))
	}
	if !slices.Equal(written, read) {
		t.Errorf("infra/config.go writes\n%s\n\nand Config reads\n%s", strings.Join(written, "\n"), strings.Join(read, "\n"))
	}
}
