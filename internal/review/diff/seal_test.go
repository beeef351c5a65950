package diff_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
)

const sealFrame = `profile "base" {
  abstract = true
  %s
}
profile "p" {
  extends = "base"
  %s
}`

func TestASealIsOneChange(t *testing.T) {
	for _, own := range []string{
		``, `targets = ["windows"]`, `mcp = {}`, `user = { theme = "dark" }`, `floor = { allowManagedHooksOnly = true }`,
		`managed = { apiKeyHelper = "/opt/key", env = { A = "b" }, strictPluginOnlyCustomization = ["skills"] }`,
		`managed = { allowedMcpServers = [{ serverUrl = "https://example.com/*" }] }`,
		`managed = { extraKnownMarketplaces = { a = { source = { source = "github", repo = "a/b" } } } }`,
	} {
		open, sealed := fmt.Sprintf(sealFrame, own, ""), fmt.Sprintf(sealFrame, "seal = true\n"+own, "")
		got := slices.Concat(headlines(diffOf(t, open, sealed)), headlines(diffOf(t, sealed, open)))
		if !slices.Equal(got, []string{"stricter seal", "looser seal"}) {
			t.Errorf("beside %s: %v", own, got)
		}
	}
}

func TestWaysToLoseASeal(t *testing.T) {
	const exception = `seal = true
  exception "e" {
    profiles = ["p"]
    reason   = "r"
    expires  = "2027-06-30"
    drop     = { seal = true }
  }`
	for _, way := range []struct {
		base, child, key string
		line             int
	}{
		{`seal = false`, ``, "seal", 3},
		{`seal = true`, `seal = false`, "seal", 7},
		{exception, ``, "seal", 8},
		{``, `seal = true`, "floor.seal", 3},
		{`seal = true`, `managed = { apiKeyHelper = "/opt/key" }`, "apiKeyHelper", 7},
		{`seal = true`, `managed = { disableSkillShellExecution = false }`, "disableSkillShellExecution", 7},
	} {
		c := diffOf(t, fmt.Sprintf(sealFrame, "seal = true", ""), fmt.Sprintf(sealFrame, way.base, way.child))
		changes := slices.DeleteFunc(allChanges(c), func(c result.Change) bool { return c.Key == "exception.e" })
		if c.Direction != result.Looser || len(changes) != 1 || changes[0].Key != way.key || changes[0].Line != way.line {
			t.Errorf("%+v: %+v", way, changes)
		}
	}
}

func TestASealThatStopsASnippetsHookIsMixed(t *testing.T) {
	const hook = `user = { hooks = { PreToolUse = [{ hooks = [{ type = "command", command = "/opt/a" }] }] } }`
	if c := diffOf(t, fmt.Sprintf(sealFrame, "", hook), fmt.Sprintf(sealFrame, "seal = true", hook)); c.Direction != result.Mixed {
		t.Error(headlines(c))
	}
}
