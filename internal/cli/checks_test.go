package cli

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// checkEntry is a ### section of check-details.txt.
type checkEntry struct {
	name, reason string
	examples     []checkExample
	// inWords counts the forms that are described and not shown, for faults that no file alone has.
	inWords int
}

// checkExample is a paragraph that starts with "Bad" or "Good", and the files fenced after it.
type checkExample struct {
	bad   bool
	files []compiler.SettingsFile // an HCL file has no scope
}

func readCheckEntries(t *testing.T) []*checkEntry {
	t.Helper()
	page, err := os.ReadFile("../reference/data/check-details.txt")
	if err != nil {
		t.Fatal(err)
	}
	var entries []*checkEntry
	entry := &checkEntry{}
	for node := goldmark.DefaultParser().Parse(text.NewReader(page)).FirstChild(); node != nil; node = node.NextSibling() {
		content := string(node.Lines().Value(page))
		switch block := node.(type) {
		case *ast.Heading:
			if entry = (&checkEntry{name: content}); block.Level == 3 {
				entries = append(entries, entry)
			}
		case *ast.Paragraph:
			label, words, _ := strings.Cut(content, ":")
			form, _, _ := strings.Cut(label, ",")
			switch {
			case form != "Bad" && form != "Good":
				entry.reason += content
			case words != "":
				entry.inWords++
			default:
				entry.examples = append(entry.examples, checkExample{bad: form == "Bad"})
			}
		case *ast.FencedCodeBlock:
			if len(entry.examples) == 0 || block.Info == nil {
				continue
			}
			example := &entry.examples[len(entry.examples)-1]
			language, name, _ := strings.Cut(string(block.Info.Value(page)), " ")
			file := compiler.SettingsFile{Source: compiler.Source{Path: name, Data: []byte(content)}}
			if language == "hcl" && name == "" {
				file.Path = "policy.hcl"
			} else if language != "hcl" {
				file.Scope, _, _ = strings.Cut(strings.ReplaceAll(name, "-", "."), ".")
			}
			example.files = append(example.files, file)
		}
	}
	return entries
}

func (e checkExample) findings(t *testing.T) []result.Diagnostic {
	t.Helper()
	if len(e.files) == 0 {
		t.Fatal("a form has no fenced file")
	}
	if path.Ext(e.files[0].Path) != ".hcl" {
		findings, err := compiler.Lint(e.files, compiler.LintOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return findings
	}
	var policy []compiler.Source
	for _, file := range e.files {
		policy = append(policy, file.Source)
	}
	compiled, err := compiler.Load(policy, time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)).Compile()
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Diagnostics
}

// A bad form gets the check's finding. A good form does not, and gets no error or warning.
func TestDocumentedChecks(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range readCheckEntries(t) {
		t.Run(entry.name, func(t *testing.T) {
			check := diag.Lookup(entry.name)
			if check == nil || seen[entry.name] {
				t.Fatal("no check has this name, or it has two entries")
			}
			seen[entry.name] = true
			if !strings.HasPrefix(strings.ToLower(entry.reason), string(check.Severity)) {
				t.Errorf("the entry should start with its severity, %s", check.Severity)
			}
			if check.Severity == diag.Error && strings.HasPrefix(entry.reason, "Error, waivable") != check.Waivable {
				t.Error(`an entry starts with "Error, waivable" exactly if an exception can waive it`)
			}
			shown := map[bool]bool{}
			for _, example := range entry.examples {
				shown[example.bad] = true
				findings := example.findings(t)
				reported := slices.ContainsFunc(findings, func(d result.Diagnostic) bool { return d.Check == entry.name })
				if example.bad && !reported {
					t.Errorf("the bad form is not reported: %+v", findings)
				}
				if !example.bad && (reported || diag.List(findings).Has(diag.Error) || diag.List(findings).Has(diag.Warning)) {
					t.Errorf("the good form is reported: %+v", findings)
				}
			}
			if len(shown)+entry.inWords < 2 {
				t.Error("the entry needs a bad form and a good form")
			}
		})
	}
	for _, name := range diag.Names() {
		if !seen[name] {
			t.Errorf("check-details.txt has no entry for %s", name)
		}
	}
}
