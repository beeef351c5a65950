package policytest

import (
	"io/fs"
	"maps"
	"path"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Files is a policy's directory, by path.
type Files map[string]string

func (f Files) below(dir string) (found []compiler.Source) {
	for name, content := range f {
		if dir == "." || pattern.Within(name, dir) {
			found = append(found, compiler.Source{Path: name, Data: []byte(content)})
		}
	}
	return found
}

// With returns a copy that has one more file.
func (f Files) With(name, content string) Files {
	more := maps.Clone(f)
	more[name] = content
	return more
}

// Load loads the .hcl files, which may ship the others.
func (f Files) Load() *compiler.Policy {
	var sources []compiler.Source
	for _, file := range f.below(".") {
		if path.Ext(file.Path) == ".hcl" {
			sources = append(sources, file)
		}
	}
	return compiler.Options{Today: Today, ReadFiles: func(name string) ([]compiler.Source, error) {
		if found := f.below(name); found != nil {
			return found, nil
		}
		return nil, fs.ErrNotExist
	}}.Load(sources)
}

// Compile compiles the named profiles, or all.
func (f Files) Compile(t testing.TB, profiles ...string) compiler.Result {
	t.Helper()
	result, err := f.Load().Compile(profiles...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Paths lists the output files.
func Paths(result compiler.Result) (paths []string) {
	for _, file := range result.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// Finding returns the first finding of a check.
func Finding(t testing.TB, result compiler.Result, check string) compiler.Diagnostic {
	t.Helper()
	for _, d := range result.Diagnostics {
		if d.Check == check {
			return d
		}
	}
	t.Fatalf("no %s among %+v", check, result.Diagnostics)
	return compiler.Diagnostic{}
}
