package reference_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/reference"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

func namesOf(entries []reference.Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

// The tables are read as text, so that a line for a name that has gone is reported and not looked up.
func TestEverythingHasOneDescription(t *testing.T) {
	var keys, variables, checks []string
	for _, key := range catalog.Keys() {
		keys = append(keys, key.Path)
	}
	// A variable of the client's that only steers is one that nobody has judged. It need not have a sentence.
	var unjudged []string
	for _, cell := range tsv.BelowHeader(effect.Variables) {
		if variables = append(variables, cell[0]); effect.Effect(cell[1]) == effect.Steers && catalog.LookupVariable(cell[0]) != nil {
			unjudged = append(unjudged, cell[0])
		}
	}
	for _, loophole := range catalog.Loopholes() {
		if name, isVariable := strings.CutPrefix(loophole.Key, catalog.EnvKey("")); isVariable && !slices.Contains(variables, name) {
			variables, unjudged = append(variables, name), append(unjudged, name)
		}
	}
	// Another test holds this file's headings to the registry of checks.
	page, err := os.ReadFile("data/check-details.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, heading := range regexp.MustCompile(`(?m)^### (\S+)`).FindAllStringSubmatch(string(page), -1) {
		checks = append(checks, heading[1])
	}
	for file, names := range map[string][]string{
		"keys.tsv": keys, "variables.tsv": variables, "checks.tsv": checks, "guard-rules.tsv": guard.BuiltinNames(),
	} {
		table, err := os.ReadFile("data/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var described []string
		for _, cell := range tsv.Rows(string(table), 2) {
			if !slices.Contains(names, cell[0]) || slices.Contains(described, cell[0]) {
				t.Errorf("internal/reference/data/%s describes %s twice, or there is no such thing", file, cell[0])
			}
			described = append(described, cell[0])
		}
		for _, name := range names {
			if !slices.Contains(described, name) && !slices.Contains(unjudged, name) {
				t.Errorf("%s needs a sentence in internal/reference/data/%s", name, file)
			}
		}
	}
}

func TestEachDescriptionIsOneSentenceOfItsOwn(t *testing.T) {
	sentence, second, seen := regexp.MustCompile("^[A-Z`]\\S* .{10,220}\\.$"), regexp.MustCompile(`[.?!] [A-Z]`), map[string]string{}
	name := regexp.MustCompile("`([a-z]+(\\.[a-zA-Z_]+)*[A-Z][a-z]\\w+|[A-Z0-9]+_\\w+)`")
	for _, e := range reference.All() {
		if !sentence.MatchString(e.Summary) || second.MatchString(e.Summary) {
			t.Errorf("the %s %s needs one sentence, and has %q", e.Kind, e.Name, e.Summary)
		}
		if other, isRepeat := seen[e.Summary]; isRepeat {
			t.Errorf("%s has the sentence of %s", e.Name, other)
		}
		seen[e.Summary] = e.Name
		if !slices.ContainsFunc(reference.Lookup(e.Name), func(found reference.Entry) bool { return found.Summary == e.Summary }) {
			t.Errorf("%s is not found by its name", e.Name)
		}
		for _, quoted := range name.FindAllStringSubmatch(e.Summary, -1) {
			if reference.Lookup(quoted[1]) == nil {
				t.Errorf("the sentence for %s names %s, which has no entry", e.Name, quoted[1])
			}
		}
	}
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"CLEANUPPERIODDAYS": "cleanupPeriodDays", "failIfUnavailable": "sandbox.failIfUnavailable",
		"hooks.PreToolUse.hooks.timeout": "hooks.*[].hooks[].timeout", "allowedMcpServers.serverUrl": "allowedMcpServers[].serverUrl",
		"env.DISABLE_TELEMETRY": "DISABLE_TELEMETRY", "disable_telemetry": "DISABLE_TELEMETRY", "SHELL": "SHELL", "shell": "shell",
		"fragment.floor": "floor", "ring.groups": "assign.groups", "bypass_profiles": "fleet.bypass_profiles", "guard.rule": "rule",
		"CLAUDE_CODE_ENTRYPOINT": "CLAUDE_CODE_ENTRYPOINT", "disableAutoMode": "disableAutoMode",
		"CLAUDE_CODE_NO_SUCH_THING": "", "fleet.floor": "", "deny": "", "browser": "", "": "", ".": "",
	} {
		if got := strings.Join(namesOf(reference.Lookup(name)), " "); got != want {
			t.Errorf("%q names %q, want %q", name, got, want)
		}
	}
}

// The stages that read these values have lists of their own, and name them when they refuse another.
func TestTheLanguagesValuesAreThoseThatTheCompilerTakes(t *testing.T) {
	for place, policy := range map[[2]string]string{
		{"profile", "targets"}:    `profile "p" { targets = ["?"] }`,
		{"isolation", "provider"}: "profile \"p\" {\ntargets = [\"container\"]\nisolation {\negress = []\nprovider = \"?\"\n}\n}",
		{"test", "mode"}:          "profile \"p\" {\ntest \"t\" {\nask = [\"Bash(x)\"]\nmode = \"?\"\n}\n}",
	} {
		_, listed, _ := strings.Cut(fmt.Sprint(policytest.Compile(t, policy).Diagnostics), "Write one of: ")
		listed, _, _ = strings.Cut(listed, ".")
		got, want := syntax.Language().Blocks[place[0]].Attributes.Get(place[1]).Values, strings.Split(listed, ", ")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%v has the values %v, and the compiler takes %v", place, got, want)
		}
	}
	for _, term := range syntax.Language().All {
		if slices.Contains(term.Values, string(catalog.Linux)) && fmt.Sprint(term.Values) != fmt.Sprint(catalog.Systems) {
			t.Errorf("%s has the systems %v", term.Name, term.Values)
		}
	}
}
