package compiler_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler"
)

var today = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)

// sources names the texts 0.hcl, 1.hcl and so on.
func sources(texts ...string) []compiler.Source {
	var all []compiler.Source
	for i, text := range texts {
		all = append(all, compiler.Source{Path: fmt.Sprintf("%d.hcl", i), Data: []byte(text)})
	}
	return all
}

func compile(t testing.TB, texts ...string) compiler.Result {
	t.Helper()
	result, err := compiler.Compile(sources(texts...), compiler.Options{Today: today})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// checksOf returns the names of the checks that reported with that severity, each once.
func checksOf(findings []compiler.Diagnostic, severity string) []string {
	var names []string
	for _, d := range findings {
		if string(d.Severity) == severity && !slices.Contains(names, d.Check) {
			names = append(names, d.Check)
		}
	}
	slices.Sort(names)
	return names
}

// wantErrors requires exactly those checks, separated by spaces, to have reported errors.
func wantErrors(t testing.TB, result compiler.Result, want string) {
	t.Helper()
	if got := strings.Join(checksOf(result.Diagnostics, "error"), " "); got != want {
		t.Fatalf("errors %q, want %q:\n%+v", got, want, result.Diagnostics)
	}
}

// fileOf returns an output file's contents.
func fileOf(t testing.TB, result compiler.Result, path string) []byte {
	t.Helper()
	for _, file := range result.Files {
		if file.Path == path {
			return file.Data
		}
	}
	t.Fatalf("no file %s; findings: %+v", path, result.Diagnostics)
	return nil
}

// wantValue compares a dotted key of a JSON output file with JSON text; "null" means absent.
func wantValue(t testing.TB, result compiler.Result, path, key, want string) {
	t.Helper()
	var got, wanted any
	if err := json.Unmarshal(fileOf(t, result, path), &got); err != nil {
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
