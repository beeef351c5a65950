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
	"github.com/ccfleet/ccfleet/internal/pattern"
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
	for dir, imported := range imports(t) {
		place := slices.Index(listed, dir)
		if place < 0 {
			t.Errorf("the manual does not name %s", dir)
			continue
		}
		for _, above := range listed[:place] {
			if slices.Contains(imported, above) {
				t.Errorf("%s imports %s, which is listed above it", dir, above)
			}
		}
	}
}

// layout lists the folders that may hold a package. A package may have helpers in folders below its own.
var layout = strings.Fields(`
	cmd/ccfleet cmd/ccfleet-guard compiler schema profiles bench e2e examples/company/inventory
	internal/reference internal/cli internal/lsp internal/scaffold internal/source internal/render
	internal/client internal/guard internal/shell internal/inventory
	internal/policy/syntax internal/policy/resolve internal/policy/floor internal/policy/isolation internal/policy/assign
	internal/policy/check internal/policy/trial internal/policy/adopt internal/policy/policytest
	internal/review/diff internal/review/audit internal/review/explain internal/review/replay
	internal/deliver/emit internal/deliver/dist internal/deliver/pack internal/deliver/verify internal/deliver/status
	internal/tree internal/diag internal/secret internal/text internal/tsv internal/pattern internal/parallel internal/atomicfile
	internal/lists`)

func TestEveryPackageHasItsPlaceInOneInternalTree(t *testing.T) {
	eachSource(t, func(dir string, file *ast.File, files *token.FileSet) {
		if !slices.ContainsFunc(layout, func(folder string) bool { return pattern.Within(dir, folder) }) {
			t.Errorf("%s is outside the layout", dir)
		}
		if strings.Contains(dir+"/", "/internal/") {
			t.Errorf("%s is in a second internal tree", dir)
		}
		if end := files.Position(file.End()); path.Dir(dir) == "cmd" && (path.Base(end.Filename) != "main.go" || end.Line > 60) {
			t.Errorf("%s: a program is one short main.go; move this below internal", end.Filename)
		}
	})
}

// imports returns what each package imports. The project's own packages are named by their folders.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	eachSource(t, func(dir string, file *ast.File, _ *token.FileSet) {
		for _, spec := range file.Imports {
			all[dir] = append(all[dir], strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module))
		}
	})
	return all
}

func TestSomeImportsBelongToTheirOwners(t *testing.T) {
	owners := map[string]string{
		"github.com/hashicorp/hcl":  "internal/policy/syntax",
		"github.com/zclconf/go-cty": "internal/policy/syntax",
		"github.com/spf13/cobra":    "internal/cli",
		"internal/render":           "internal/cli internal/lsp",
		"internal/source":           "internal/cli internal/lsp",
	}
	all := imports(t)
	for owned, owner := range owners {
		var users []string
		for dir, imported := range all {
			if slices.ContainsFunc(imported, func(name string) bool { return pattern.Within(name, owned) }) {
				users = append(users, dir)
			}
		}
		if slices.Sort(users); !slices.Equal(users, strings.Fields(owner)) {
			t.Errorf("%s is imported by %v, want only %s", owned, users, owner)
		}
	}
}

func TestPartsStayApart(t *testing.T) {
	all := imports(t)
	// Each row is a package, and folders that it must not depend on, even through another.
	for dir, barred := range map[string][]string{
		"cmd/ccfleet-guard":      {"internal/cli", "internal/policy", "internal/client/catalog"},
		"internal/render":        {"internal/policy", "internal/review", "internal/deliver"},
		"internal/policy/syntax": {"internal/policy/resolve", "internal/deliver"},
		"compiler/result":        {"internal/client", "internal/policy", "internal/review", "internal/deliver", "internal/tree"},
	} {
		reached := slices.Clone(all[dir])
		if len(reached) == 0 {
			t.Errorf("%s imports nothing; has it moved?", dir)
		}
		for i := 0; i < len(reached); i++ {
			if slices.ContainsFunc(barred, func(folder string) bool { return pattern.Within(reached[i], folder) }) {
				t.Errorf("%s depends on %s", dir, reached[i])
			}
			for _, next := range all[reached[i]] {
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
	}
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
	// The first writes another program's format, which shares some names. The second is in the guard, which lacks the catalog.
	foreign := []string{"internal/deliver/emit/sandboxruntime.go", "internal/guard/repository.go"}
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
