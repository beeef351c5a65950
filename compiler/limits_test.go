package compiler_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/profiles"
)

// lines joins n lines; in the format, %[1]d is the line's index and %[2]d the next.
func lines(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format+"%.0[3]s\n", i, i+1, "")
	}
	return all.String()
}

func announcing(expression string) string {
	return "profile \"p\" {\nmanaged = { companyAnnouncements = " + expression + " }\n}\n"
}

func oversizedPolicies() map[string]string {
	const deep = 100_000
	wide := "locals {\nl0 = [\"x\"]\n" + lines(14, "l%[2]d = concat(local.l%[1]d, local.l%[1]d)") + "}\n"
	return map[string]string{
		"file size":         announcing(`["` + strings.Repeat("x", 5<<20) + `"]`),
		"escapes":           `locals { a = "` + strings.Repeat(`\u0001`, 400_000) + `" }` + "\n" + announcing(`[local.a, "b${local.a}"]`),
		"tokens":            announcing("[" + strings.Repeat(`["a"],`, 70_000) + "]"),
		"brackets":          announcing(strings.Repeat("[", deep)),
		"closed brackets":   announcing(strings.Repeat("[", deep) + strings.Repeat("]", deep)),
		"a few brackets":    announcing(strings.Repeat("[", 150) + strings.Repeat("]", 150)),
		"parentheses":       announcing(strings.Repeat("(", deep)),
		"blocks":            strings.Repeat("a {\n", deep),
		"templates":         announcing(strings.Repeat(`"${`, deep)),
		"template branches": announcing(`"` + strings.Repeat(`%{if true}`, deep/2) + `"`),
		"negations":         announcing(strings.Repeat("!", deep) + "true"),
		"conditionals":      announcing(strings.Repeat("true ? 1 : ", deep/2) + "1"),
		"splats":            announcing("local.x" + strings.Repeat("[*]", deep)),
		"doubling lists": "locals {\nl0 = [\"x\"]\n" + lines(40,
			"l%[2]d = concat(local.l%[1]d, local.l%[1]d)") + "}\n" + announcing("local.l40"),
		"doubling strings": "locals {\nl0 = \"x\"\n" + lines(40,
			`l%[2]d = "${local.l%[1]d}${local.l%[1]d}"`) + "}\n" + announcing("[local.l40]"),
		"doubling depth":  "locals {\nl0 = 1\n" + lines(400, "l%[2]d = [local.l%[1]d]") + "}\n" + announcing("local.l400"),
		"chain of locals": "locals {\nl20000 = []\n" + lines(20000, "l%[1]d = local.l%[2]d") + "}\n" + announcing("local.l0"),
		"nested for": "locals { l = [0,1,2,3,4,5,6,7,8,9] }\n" +
			announcing(strings.Repeat("[for x in local.l : ", 12)+"x"+strings.Repeat("]", 12)),
		"long separator":    wide + announcing(`[join(join("", local.l14), local.l14)]`),
		"many large copies": wide + lines(2000, `profile "p%[1]d" { managed = { companyAnnouncements = local.l14 } }`),
		"many large heirs":  announcing(`["`+strings.Repeat("x", 500_000)+`"]`) + lines(2000, `profile "p%[1]d" { extends = "p" }`),
		"repeated fragment": wide + "fragment \"x\" { managed = { companyAnnouncements = local.l14 } }\n" +
			"profile \"p\" { include = local.l14 }",
		"heredoc":           announcing("[<<EOT\n" + lines(deep, "%[1]d") + "EOT\n]"),
		"dollars":           announcing(`["` + strings.Repeat("a $ b", 190_000) + `"]`),
		"open heredoc":      announcing("[<<EOT\n" + lines(deep, "%[1]d")),
		"keys":              announcing("{\n" + lines(6000, "k%[1]d = 1") + "}"),
		"negation rules":    `profile "p" { managed = { permissions = { deny = [` + lines(5000, `"Read(!%[1]d)",`) + `] } } }`,
		"exponent":          announcing(`["${1e100000000}x"]`),
		"exponent as index": "locals { l = [1] }\n" + announcing(`[local.l[1e100000000], 1e999]`),
		"digits":            announcing("[" + strings.Repeat("9", 900_000) + "]"),
		"inheritance":       "profile \"p5000\" {}\n" + lines(5000, `profile "p%[1]d" { extends = "p%[2]d" }`),
		"rule length":       `profile "p" { managed = { permissions = { deny = ["Bash(` + strings.Repeat("a*", 50_000) + `)"] } } }`,
		"long negation rule": policytest.Family(`floor = { permissions = { deny = ["Read(`+strings.Repeat("a*", deep)+`)"] } }`,
			`managed = { permissions = { deny = ["Read(!`+strings.Repeat("*a", deep)+`)"] } }`),
	}
}

func TestOversizedInputIsRefused(t *testing.T) {
	for name, policy := range oversizedPolicies() {
		t.Run(name, func(t *testing.T) {
			if got := policytest.ChecksOf(policytest.Compile(t, policy).Diagnostics, "error"); !slices.Contains(got, "over-limit") {
				t.Errorf("errors %v", got)
			}
		})
	}
}

func TestLargeOrdinaryInputIsAccepted(t *testing.T) {
	policy := "locals {\nv = \"x\"\n" + lines(1000, "l%[1]d = [local.v] # a comment") + "}\n" +
		"profile \"p\" {\nmanaged = {\nenv = {\n" + lines(1000, `"K%[1]d": local.v`) + "}\n" +
		"permissions = { deny = [\n" + lines(10_000, `"Bash(tool%[1]d *)",`) + "] }\n}\n}\n"
	policytest.WantErrors(t, policytest.Compile(t, policy), "")
}

func TestALongHeredocIsSentToAFileBlock(t *testing.T) {
	heredoc := func(n int) string { return "<<EOT\n" + lines(n, "%[1]d") + "EOT\n" }
	inline := policytest.Compile(t, announcing("["+heredoc(10_000)+"]"))
	policytest.WantErrors(t, inline, "")
	policytest.WantErrors(t, policytest.Compile(t, announcing("["+heredoc(6_000)+","+heredoc(6_001)+"]")), "")

	refusal := policytest.Finding(t, policytest.Compile(t, announcing("["+heredoc(10_001)+"]")), "over-limit")
	if refusal.Line != 2 || !strings.Contains(refusal.Summary, "10000 lines") || !strings.Contains(refusal.Detail, "file.notes.text") {
		t.Errorf("%+v", refusal)
	}

	advised := policytest.Files{
		"0.hcl": announcing("[file.notes.text]") + `file "notes" { source = "notes.md" }`, "notes.md": lines(10_000, "%[1]d"),
	}
	if got, want := advised.Compile(t).Files, inline.Files; !reflect.DeepEqual(got, want) {
		t.Errorf("the file's text gives other output than the heredoc: %d files, want %d", len(got), len(want))
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, policy := range oversizedPolicies() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				policytest.Compile(b, policy)
			}
		})
	}
}

func starters(t testing.TB) []compiler.Source {
	t.Helper()
	top, _ := fs.Glob(profiles.Starters(), "*.hcl")
	approved, _ := fs.Glob(profiles.Starters(), "*/*.hcl")
	library, _ := fs.Glob(profiles.Starters(), "*/*/*.hcl")
	var sources []compiler.Source
	for _, name := range slices.Concat(top, approved, library) {
		data, err := fs.ReadFile(profiles.Starters(), name)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, compiler.Source{Path: name, Data: data})
	}
	return sources
}

// Any text either compiles to valid files or gets an error, and formatting changes neither.
func FuzzCompile(f *testing.F) {
	var joined []byte
	for _, source := range starters(f) {
		joined = append(joined, source.Data...)
	}
	f.Add(regexp.MustCompile(`approve = .*`).ReplaceAllString(string(joined), `approve = ["0.hcl"]`))
	f.Add(policytest.Family(policytest.GuardedFloor+policytest.ExceptionFor(policytest.DropSudo),
		`user = { sandbox = { filesystem = { allowRead = ["~"] } } }`))
	f.Add("locals { l = { a = [1, -2.5] } }\n" + announcing(`[for k, v in local.l : "${k}${join(",", flatten([v]))}" if k != "b"]`))
	f.Fuzz(func(t *testing.T, policy string) {
		result := policytest.Compile(t, policy)
		if failed := policytest.ChecksOf(result.Diagnostics, "error") != nil; failed == (result.Files != nil) {
			t.Fatalf("%d files, findings %+v", len(result.Files), result.Diagnostics)
		}
		for _, file := range result.Files {
			if !fs.ValidPath(file.Path) || strings.HasSuffix(file.Path, ".json") && !json.Valid(file.Data) {
				t.Fatalf("%s: %s", file.Path, file.Data)
			}
		}
		formatted, _ := syntax.Format(policytest.Sources(policy)[0])
		if again := policytest.Compile(t, string(formatted)); !reflect.DeepEqual(again.Files, result.Files) {
			t.Fatalf("formatting changed the output:\n%s\n%+v", formatted, again.Diagnostics)
		}
	})
}
