// Package ccfleet_test holds the whole tree to docs/architecture.md.
package ccfleet_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const module = "github.com/ccfleet/ccfleet/"

// eachSource visits every Go file but the tests, with the directory of its package.
func eachSource(t *testing.T, visit func(dir string, file *ast.File, files *token.FileSet)) {
	t.Helper()
	files := token.NewFileSet()
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(path.Dir(name), file, files)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheManualNamesEveryPackageAndImportsRunDownIt(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	section, _, _ := strings.Cut(string(page), "\n## The model of the client")
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllStringSubmatch(section, -1) {
		listed = append(listed, row[1])
		if _, err := os.Stat(row[1]); err != nil {
			t.Error(err)
		}
	}
	eachSource(t, func(dir string, file *ast.File, _ *token.FileSet) {
		if !slices.Contains(listed, dir) {
			t.Errorf("the manual does not name %s", dir)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && slices.Index(listed, imported) < slices.Index(listed, dir) {
				t.Errorf("%s imports %s, which is listed above it", dir, imported)
			}
		}
	})
}

// A key that is spelt out elsewhere is the start of a second opinion on what it does.
func TestOnlyPackageClientSpellsOutKeys(t *testing.T) {
	keys := map[string]bool{}
	for _, key := range catalog.Keys() {
		// Plain words such as "env" and "enabled" have other uses, and the keys inside hooks are a shape to check.
		if name := tree.LastName(key.Path); name != strings.ToLower(name) && !strings.HasPrefix(key.Path, catalog.KeyHooks) {
			keys[name] = true
		}
		if strings.Contains(key.Path, ".") {
			keys[key.Path] = true
		}
	}
	// These write other programs' formats, which share some names.
	foreign := []string{"internal/deliver/emit/sandboxruntime.go"}
	eachSource(t, func(dir string, file *ast.File, files *token.FileSet) {
		if dir == "internal/client" || dir == "internal/client/catalog" || slices.Contains(foreign, files.Position(file.Pos()).Filename) {
			return
		}
		for node := range ast.Preorder(file) {
			if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				if text, _ := strconv.Unquote(literal.Value); keys[text] {
					t.Errorf("%s: ask a client.View about %s, or name it in internal/client/catalog/names.go",
						files.Position(literal.Pos()), text)
				}
			}
		}
	})
}
