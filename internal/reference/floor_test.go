package reference_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/reference"
)

// entries are lists of one object, with a place for a name.
var entries = map[string]string{
	"allowedMcpServers": `[{ serverUrl = "https://%s.example.com/*" }]`, "deniedMcpServers": `[{ serverName = "%s" }]`,
	"strictKnownMarketplaces": `[{ source = "github", repo = "x/%s" }]`, "blockedMarketplaces": `[{ source = "github", repo = "x/%s" }]`,
	"sandbox.credentials.envVars": `[{ name = "%s", mode = "deny" }]`, "sandbox.credentials.files": `[{ path = "/%s", mode = "deny" }]`,
	"sandbox.network.allow": `["%s.example.com"]`, "sandbox.network.deny": `["%s.example.com"]`, "sandbox.filesystem.allow": `["/%s"]`,
	"sshConfigs": `[{ id = "%s", name = "n", sshHost = "h" }]`, "allowedChannelPlugins": `[{ marketplace = "m", plugin = "%s" }]`,
	"hooks.Stop": `[{ hooks = [{ type = "command", command = "/bin/%s" }] }]`,
}

// samples returns two values of an entry as HCL, the stricter second if it has an order, or none if its type is not plain.
func samples(e reference.Entry) []string {
	key, values := catalog.Lookup(e.Name), slices.Concat(e.Values, []string{"/opt/one", "/opt/two"})
	switch {
	case entries[e.Name] != "":
		return []string{fmt.Sprintf(entries[e.Name], "one"), fmt.Sprintf(entries[e.Name], "two")}
	case e.Kind == reference.Variable:
		return []string{`"true"`, `"2"`}
	case key.Ordered():
		order := strings.Split(key.Direction, "<")
		values = []string{order[0], order[len(order)-1]}
	case key.Type == "boolean":
		values = []string{"true", "false"}
	case key.Is(catalog.NamesRelease):
		values = []string{"2.1.300", "2.1.350"}
	case key.Is(catalog.ListsHosts):
		values = []string{"one.example.com", "two.example.com"}
	case e.Name == catalog.KeyAllow || e.Name == catalog.KeyAsk || e.Name == catalog.KeyDeny:
		values = []string{"Bash(one)", "Bash(two)"}
	}
	switch key.Type {
	case "boolean":
		return values
	case "number":
		return []string{"1", "100000"}
	case "string":
		return []string{fmt.Sprintf("%q", values[0]), fmt.Sprintf("%q", values[1])}
	case "array<string>":
		return []string{fmt.Sprintf("[%q]", values[0]), fmt.Sprintf("[%q]", values[1])}
	}
	return nil
}

// refusals says whether a floor refuses each of a child's moves. A move that has another error shows nothing, and is left out.
func refusals(t *testing.T, e reference.Entry, values []string) map[string]bool {
	path := e.Name
	if e.Kind == reference.Variable {
		path = catalog.EnvKey(path)
	}
	set := func(attribute, value string) string {
		return fmt.Sprintf("%s = { %s = %s%s }", attribute, strings.ReplaceAll(path, ".", " = { "), value,
			strings.Repeat(" }", strings.Count(path, ".")))
	}
	const other = `floor = { permissions = { deny = ["Bash(halt)"] } }`
	refused := map[string]bool{}
	for move, family := range map[string][2]string{
		"sets first": {other, set("managed", values[0])}, "sets second": {other, set("managed", values[1])},
		"raises": {set("floor", values[0]), set("managed", values[1])}, "lowers": {set("floor", values[1]), set("managed", values[0])},
		"removes": {set("floor", values[0]), set("drop", values[0])},
	} {
		if move == "removes" && values[0][0] != '[' {
			continue
		}
		compiled := policytest.Compile(t,
			policytest.Block("profile", "base", family[0]), policytest.Block("profile", "p", `extends = "base"`, family[1]))
		switch errors := policytest.ChecksOf(compiled.Diagnostics, string(result.Error)); {
		case len(errors) == 0:
			refused[move] = false
		case !slices.ContainsFunc(errors, func(check string) bool { return check != "floor-violation" }):
			refused[move] = true
		}
	}
	return refused
}

func TestWhatEntriesSayOfFloorsIsWhatFloorsDo(t *testing.T) {
	claims := map[string]map[string]bool{
		"may not change it":         {"raises": true, "lowers": true, "removes": true},
		"may only make it stricter": {"raises": false, "lowers": true},
		"must keep every entry":     {"raises": false, "removes": true},
		"may remove entries":        {"raises": true, "removes": false},
		"must keep every hook":      {"raises": true, "removes": true},
		"nor empty it":              {"raises": true, "removes": true},
		"it may set it.":            {"sets first": false, "sets second": false},
		"may set it to tighten":     {"tightens": false},
		"everyday grants":           {"sets first": false},
		"takes an approved":         {"sets first": true},
	}
	tried := map[string]int{}
	hook := reference.Lookup("hooks.Stop")[0]
	hook.Name = "hooks.Stop"
	for _, e := range append([]reference.Entry{hook}, reference.All()...) {
		if e.Floor == "" || strings.ContainsAny(e.Name, "[*$") || samples(e) == nil {
			continue
		}
		refused := refusals(t, e, samples(e))
		if first, isKnown := refused["sets first"]; isKnown {
			second, isKnown := refused["sets second"]
			refused["tightens"] = first && (second || !isKnown)
		}
		for claim, moves := range claims {
			for move, want := range moves {
				if got, isKnown := refused[move]; isKnown && strings.Contains(e.Floor, claim) {
					if tried[claim]++; got != want {
						t.Errorf("%s says %q, but when a child %s it, refused is %v", e.Name, claim, move, got)
					}
				}
			}
		}
	}
	t.Log("moves tried for each claim:", tried)
	for claim := range claims {
		if tried[claim] < 2 {
			t.Errorf("%q was tried %d times", claim, tried[claim])
		}
	}
}
