// Package policytest lets the tests of each stage write policies as HCL, and check what the whole compiler makes of them.
package policytest

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// Today is the day on which tests judge exceptions.
var Today = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)

// Sources names the texts 0.hcl, 1.hcl and so on.
func Sources(texts ...string) []compiler.Source {
	var all []compiler.Source
	for i, text := range texts {
		all = append(all, compiler.Source{Path: fmt.Sprintf("%d.hcl", i), Data: []byte(text)})
	}
	return all
}

// Load loads the texts as one policy.
func Load(texts ...string) *compiler.Policy { return compiler.Load(Sources(texts...), Today) }

// Compile compiles the texts as one policy.
func Compile(t testing.TB, texts ...string) result.Compilation {
	t.Helper()
	compiled, err := Load(texts...).Compile()
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// ChecksOf returns the names of the checks that reported with that severity, each once.
func ChecksOf(findings []result.Diagnostic, severity string) []string {
	var names []string
	for _, d := range findings {
		if string(d.Severity) == severity {
			names = append(names, d.Check)
		}
	}
	return lists.SortedSet(names)
}

// WantErrors requires exactly those checks, separated by spaces, to have reported errors.
func WantErrors(t testing.TB, compiled result.Compilation, want string) {
	t.Helper()
	if got := strings.Join(ChecksOf(compiled.Diagnostics, "error"), " "); got != want {
		t.Fatalf("errors %q, want %q:\n%+v", got, want, compiled.Diagnostics)
	}
}

// FileOf returns an output file's contents.
func FileOf(t testing.TB, compiled result.Compilation, path string) []byte {
	t.Helper()
	for _, file := range compiled.Files {
		if file.Path == path {
			return file.Data
		}
	}
	t.Fatalf("no file %s; findings: %+v", path, compiled.Diagnostics)
	return nil
}

// WantValue compares a dotted key of a JSON output file with JSON text; "null" means absent.
func WantValue(t testing.TB, compiled result.Compilation, path, key, want string) {
	t.Helper()
	var got, wanted any
	if err := json.Unmarshal(FileOf(t, compiled, path), &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	for name := range strings.SplitSeq(key, ".") {
		object, _ := got.(map[string]any)
		got = object[name]
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s of %s (-want +got):\n%s", key, path, diff)
	}
}

// Block writes a block with one label.
func Block(kind, name string, lines ...string) string {
	return fmt.Sprintf("%s %q {\n%s\n}\n", kind, name, strings.Join(lines, "\n"))
}

// Family writes the abstract profile "base" and its child "p" from their bodies.
func Family(parent, child string) string {
	return fmt.Sprintf("profile \"base\" {\nabstract = true\n%s\n}\nprofile \"p\" {\nextends = \"base\"\n%s\n}\n", parent, child)
}

// ExceptionFor writes an exception for the child of a Family.
func ExceptionFor(body string) string {
	return "\nexception \"e\" {\nprofiles = [\"p\"]\nreason = \"why\"\nexpires = \"2027-06-01\"\n" + body + "\n}\n"
}

// FaultsOf names the checks that reported errors, and then those that warned.
func FaultsOf(findings []result.Diagnostic) string {
	return strings.Join(slices.Concat(ChecksOf(findings, "error"), ChecksOf(findings, "warning")), " ")
}

// Settings returns a JSON file of that scope.
func Settings(scope, text string) compiler.SettingsFile {
	return compiler.SettingsFile{Source: compiler.Source{Path: scope + ".json", Data: []byte(text)}, Scope: scope}
}

// Parts of the policies that several packages' tests use.
const (
	ManagedOfP = "p/managed-settings.json"
	SudoFloor  = `floor = { permissions = { deny = ["Bash(sudo *)"] } }`
	DropSudo   = `drop = { permissions = { deny = ["Bash(sudo *)"] } }`
)

// Main is a TestMain that seeds the property tests. -rapid.seed on the command line overrides it.
func Main(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// GuardedFloor holds a lock, a version, an allowlist, denies, the sandbox and a protected path.
const GuardedFloor = `floor = {
  allowManagedHooksOnly  = true
  requiredMinimumVersion = "2.1.345"
  availableModels        = ["a", "b"]
  permissions = { deny = ["Bash(sudo *)", "Read(*.pem)"] }
  sandbox     = { enabled = true }
}
protect { read = ["~/.aws"] }
`

// Files is a policy's directory, by path.
type Files map[string]string

// With returns a copy that has one more file.
func (f Files) With(name, content string) Files {
	more := maps.Clone(f)
	more[name] = content
	return more
}

// Load loads the .hcl files, which may ship the others.
func (f Files) Load() *compiler.Policy {
	var sources []compiler.Source
	files := fstest.MapFS{}
	for name, content := range f {
		if files[name] = (&fstest.MapFile{Data: []byte(content)}); path.Ext(name) == ".hcl" {
			sources = append(sources, compiler.Source{Path: name, Data: []byte(content)})
		}
	}
	return compiler.Load(sources, Today, compiler.WithFiles(".", files))
}

// Compile compiles the named profiles, or all.
func (f Files) Compile(t testing.TB, profiles ...string) result.Compilation {
	t.Helper()
	compiled, err := f.Load().Compile(profiles...)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// Paths lists the output files.
func Paths(compiled result.Compilation) []string {
	return lists.Map(compiled.Files, func(file result.File) string { return file.Path })
}

// Finding returns the first finding of a check.
func Finding(t testing.TB, compiled result.Compilation, check string) result.Diagnostic {
	t.Helper()
	for _, d := range compiled.Diagnostics {
		if d.Check == check {
			return d
		}
	}
	t.Fatalf("no %s among %+v", check, compiled.Diagnostics)
	return result.Diagnostic{}
}
