package reference_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/syntax"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of the language")

// generated matches a comment that names a block, and the table below it.
var generated = regexp.MustCompile(`<!-- language\.tsv: (\S+) -->\n(\|.*\n)*`)

// tableOf returns the table of what a block holds, for a page in dir.
func tableOf(name, dir string) string {
	block, title := syntax.Language().Blocks[name], "In `"+name+"`"
	if name == "top" {
		title = "Block"
	}
	table := "| " + title + " | Meaning |\n|---|---|\n"
	for _, term := range slices.Concat(block.Attributes, block.Blocks) {
		written, meaning := "`"+term.Name+"`", term.Summary
		if term.Kind == "block" {
			written = "`" + term.Usage() + "`"
		} else if term.Refers == "" && len(term.Values) > 0 && term.Type != "object" {
			meaning += " Values: `" + strings.Join(term.Values, "`, `") + "`."
		}
		if page, err := filepath.Rel(dir, "../../"+term.Manual); term.Manual != "" && err == nil {
			written = fmt.Sprintf("[%s](%s)", written, filepath.ToSlash(page))
		}
		if term.Required {
			meaning += " Required."
		} else if term.Default != "" && term.Default != "false" {
			meaning += " Default: " + term.Default + "."
		}
		table += fmt.Sprintf("| %s | %s |\n", written, meaning)
	}
	return table
}

func TestTheManualsTablesAreTheLanguages(t *testing.T) {
	shallow, _ := filepath.Glob("../../docs/*.md")
	deep, _ := filepath.Glob("../../docs/*/*.md")
	var manual string
	for _, path := range slices.Concat(shallow, deep) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := generated.ReplaceAllStringFunc(string(page), func(table string) string {
			name := generated.FindStringSubmatch(table)[1]
			return "<!-- language.tsv: " + name + " -->\n" + tableOf(name, filepath.Dir(path))
		})
		if manual += want; want == string(page) {
			continue
		}
		if !*update {
			t.Errorf("%s is stale: edit language.tsv, and run go test ./internal/reference -update", path)
		} else if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !generated.MatchString(manual) {
		t.Error("the manual has no generated table")
	}
	// Small blocks are explained in prose, by an example.
	for _, term := range syntax.Language().All {
		if !regexp.MustCompile("`" + term.Name + "[` (]|\\b" + term.Name + " +=").MatchString(manual) {
			t.Errorf("the manual does not mention the %s %s", term.Kind, term.Name)
		}
	}
}
