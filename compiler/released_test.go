package compiler_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/schema"
)

type (
	sourceList   = []compiler.Source
	settingsList = []compiler.SettingsFile
	findingList  = []compiler.Diagnostic
)

// Programs have been written against these. If this file stops compiling, so do they.
var (
	_ func(sourceList, compiler.Options) (compiler.Result, error)                      = compiler.Compile
	_ func(sourceList, sourceList, compiler.Options) (compiler.Comparison, error)      = compiler.Diff
	_ func(sourceList, []string, compiler.Options) (compiler.Audit, error)             = compiler.Report
	_ func(sourceList, compiler.Options) ([]compiler.ProfileTests, findingList, error) = compiler.Test
	_ func(sourceList, string, compiler.Question) (compiler.Explanation, error)        = compiler.Explain
	_ func(settingsList, compiler.Question) (compiler.Explanation, error)              = compiler.ExplainSettings
	_ func(settingsList, compiler.LintOptions) (findingList, error)                    = compiler.Lint
	_ func(compiler.SettingsFile, compiler.LintOptions) []byte                         = compiler.Fix
	_ func(settingsList, compiler.ImportOptions) ([]byte, findingList, error)          = compiler.Import
	_ func(compiler.Source) ([]byte, findingList)                                      = compiler.Format
	_ func(compiler.Source, compiler.Source, bool) ([]byte, findingList)               = compiler.MergeUser
	_ func(compiler.VerifyOptions) (compiler.Verification, error)                      = compiler.Verify
	_ func() []schema.Key                                                              = schema.Keys

	_ = compiler.Options{Today: time.Time{}, Profiles: []string{schema.ClientVersion}}
	_ = compiler.Result{Files: []compiler.File{{Path: "", Data: nil, Profile: "", Executable: true}}, Diagnostics: findingList{}}
	_ = compiler.SettingsFile{Source: compiler.Source{Path: "", Data: nil}, Scope: ""}
	_ = compiler.Question{Call: "", Key: "", Mode: "", With: nil, Home: "", Cwd: "", IsLink: func(string) bool { return false }}
	_ = compiler.LintOptions{Isolated: true, ExtraKeys: nil}
	_ = compiler.ImportOptions{Name: "", Isolated: true, Fix: true, NoFleet: true}
	_ = compiler.VerifyOptions{
		Build: fs.FS(nil), Profile: "", Host: fs.FS(nil), Root: "", System: "", Registry: &compiler.Source{},
		Clients: []compiler.InstalledClient{{Path: "", Version: ""}}, GuardSHA256: "",
	}
	_ = compiler.Verification{System: "", SHA256: "", Source: "", Clients: []compiler.InstalledClient{}, Diagnostics: findingList{}}
	_ = compiler.Comparison{Direction: "looser", Diagnostics: findingList{{Severity: "error"}}}
	_ = schema.Key{Path: "", Type: "", Values: nil, Scopes: nil, Since: "", Direction: "", SideDoorOf: nil, Lock: "", Published: true}
)

// hidden marks a result that holds a struct of an internal package, whose fields go doc does not show.
const hidden = "hidden"

// describe adds a line for each field and method that a program can reach from a type.
func describe(lines map[string]bool, path string, t reflect.Type, above ...reflect.Type) {
	lines[path+" "+t.Kind().String()] = true
	if slices.Contains(above, t) || t == reflect.TypeFor[json.RawMessage]() {
		return
	}
	for method := range reflect.PointerTo(t).Methods() {
		lines[path+"."+method.Name+"()"] = true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		describe(lines, path+"[]", t.Elem(), append(above, t)...)
	case reflect.Struct:
		if strings.Contains(t.PkgPath(), "/internal/") {
			lines[hidden] = true
		}
		for field := range t.Fields() {
			if tag := field.Tag.Get("json"); tag != "" {
				lines[path+"."+field.Name+" json:"+tag] = true
			}
			if field.IsExported() {
				describe(lines, path+"."+field.Name, field.Type, append(above, t)...)
			}
		}
	}
}

// testdata/released-api.txt lists what released results offer. A line may be added, and never removed.
func TestResultsKeepTheirFieldsAndMethods(t *testing.T) {
	lines := map[string]bool{}
	for name, result := range map[string]reflect.Type{
		"Result": reflect.TypeFor[compiler.Result](), "Comparison": reflect.TypeFor[compiler.Comparison](),
		"Audit": reflect.TypeFor[compiler.Audit](), "Explanation": reflect.TypeFor[compiler.Explanation](),
		"ProfileTests": reflect.TypeFor[compiler.ProfileTests](), "Verification": reflect.TypeFor[compiler.Verification](),
	} {
		describe(lines, name, result)
	}
	if lines[hidden] {
		t.Error("a result holds a struct that package compiler does not declare")
	}
	released, err := os.ReadFile("testdata/released-api.txt")
	if err != nil || len(released) == 0 {
		t.Fatalf("nothing to compare: %v", err)
	}
	for line := range strings.Lines(string(released)) {
		if line = strings.TrimSpace(line); !lines[line] {
			t.Errorf("%s is gone", line)
		}
	}
}
