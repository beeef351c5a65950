package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	rules "github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/reference"
)

const referenceDir = "../../docs/reference"

// generated matches a comment that names a table, and what was generated below it.
var generated = regexp.MustCompile(`(?s)<!-- generated: ([a-z ]+) -->\n(?:\n(?:\||## ).*?<!-- end -->\n)?`)

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func header(titles ...string) string {
	return row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func code(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }

// blockTable lists what a block of the language holds.
func blockTable(name string) string {
	block, table := syntax.Language().Blocks[name], header("In "+code(name), "Meaning")
	if name == "top" {
		table = header("Block", "Meaning")
	}
	for _, term := range slices.Concat(block.Attributes, block.Blocks) {
		written, meaning := code(term.Name), term.Summary
		if term.Kind == "block" {
			written = code(strings.TrimSuffix(term.Usage(), " { }"))
		} else if term.Refers == "" && len(term.Values) > 0 && term.Type != "object" {
			meaning += " Values: " + code(term.Values...) + "."
		}
		if page, err := filepath.Rel("docs/reference", term.Manual); term.Manual != "" && err == nil {
			written = fmt.Sprintf("[%s](%s)", written, filepath.ToSlash(page))
		}
		if term.Required {
			meaning += " Required."
		} else if term.Default != "" && term.Default != "false" {
			meaning += " Default: " + term.Default + "."
		}
		table += row(written, meaning)
	}
	return table
}

func summaryOf(kind, name string) string {
	i := slices.IndexFunc(reference.All(), func(e reference.Entry) bool { return e.Kind == kind && e.Name == name })
	return reference.All()[i].Summary
}

func checksTables(t *testing.T) (tables string) {
	details, err := os.ReadFile("../reference/data/check-details.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, heading := range regexp.MustCompile(`(?m)^(###?) (.+)`).FindAllStringSubmatch(string(details), -1) {
		if heading[1] == "##" {
			tables += "\n" + heading[0] + "\n\n" + header("Check", "Severity", "Meaning")
			continue
		}
		check := diag.Lookup(heading[2])
		severity := string(check.Severity)
		if check.Severity == diag.Error && check.Waivable {
			severity += ", waivable"
		}
		tables += row(code(check.Name), severity, summaryOf(reference.Check, check.Name))
	}
	return tables[1:]
}

func guardTable() string {
	table := header("Rule", "In "+code(`"$defaults"`), "Meaning")
	for _, rule := range rules.Builtins() {
		table += row(code(rule.Name), map[bool]string{true: "yes", false: "no"}[rule.Default], summaryOf(reference.GuardRule, rule.Name))
	}
	return table
}

func providersTable() string {
	table := header(code("provider"), "Hosts added to "+code("egress"), "Variables passed in")
	for _, p := range catalog.Providers() {
		table += row(code(p.Name), strings.ReplaceAll(code(p.Hosts...), "@", strings.ToUpper(p.LocatedBy)), code(p.Credentials...))
	}
	return table
}

// commandsTable lists the commands as --help groups them.
func commandsTable(t *testing.T) string {
	help, err := exec.Command("ccfleet", "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	table := header("Job", "Command", "What it does")
	for _, group := range regexp.MustCompile(`(?m)^(\w.*):\n((?:  [a-z-]+ +[A-Z].*\n)+)`).FindAllStringSubmatch(string(help), -1) {
		job := group[1]
		for line := range strings.Lines(group[2]) {
			name, summary, _ := strings.Cut(strings.TrimSpace(line), " ")
			table, job = table+row(job, code(name), strings.TrimSpace(summary)+"."), ""
		}
	}
	return table
}

func TestTheManualsTablesAreTheCodes(t *testing.T) {
	tables := map[string]string{
		"checks": checksTables(t), "guard rules": guardTable(), "providers": providersTable(), "commands": commandsTable(t),
	}
	for _, block := range strings.Fields("top fleet profile file exception isolation assign gateway ignore") {
		tables[block] = blockTable(block)
	}
	paths, _ := filepath.Glob(referenceDir + "/*.md")
	var manual string
	for _, path := range paths {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := generated.ReplaceAllStringFunc(string(page), func(old string) string {
			name := generated.FindStringSubmatch(old)[1]
			defer delete(tables, name)
			if tables[name] == "" {
				t.Errorf("%s: there is no table %q, or it stands twice", path, name)
			}
			return "<!-- generated: " + name + " -->\n\n" + tables[name] + "\n<!-- end -->\n"
		})
		if manual += want; want == string(page) {
			continue
		}
		if !*update {
			t.Errorf("%s is stale: run go test ./internal/cli -run Manual -update", path)
		} else if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name := range tables {
		t.Errorf("the manual lacks the table %q", name)
	}
	// Small blocks are explained in prose, by an example.
	for _, term := range syntax.Language().All {
		if !regexp.MustCompile("`" + term.Name + "[` (]|\\b" + term.Name + " +=").MatchString(manual) {
			t.Errorf("the manual does not mention the %s %s", term.Kind, term.Name)
		}
	}
}
