package policytest

import (
	"maps"
	"path"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
)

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
func Paths(compiled result.Compilation) (paths []string) {
	for _, file := range compiled.Files {
		paths = append(paths, file.Path)
	}
	return paths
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
