package diff_test

import (
	"fmt"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
)

const managedFrame = "profile \"p\" {\n managed = { %s }\n}"

func TestWebFetchRulesBindTheSandbox(t *testing.T) {
	const frame = `profile "p" { managed = {
  sandbox     = { enabled = true, network = { allowedDomains = ["a.example.com"] } }
  permissions = { %s }
} }`
	checkEdits(t, frame, []edit{
		loosens(`allow = ["WebFetch"]`, `allow = ["WebFetch", "WebFetch(domain:*)"]`),
		loosens(`deny = ["WebFetch"]`, `deny = ["WebFetch"], allow = ["WebFetch(domain:example.org)"]`),
		loosens(`deny = ["WebFetch", "WebFetch(domain:a.example.com)"]`, `deny = ["WebFetch"]`),
		loosens(`deny = ["Edit(//srv/*)", "Edit(//srv/a)"]`, `deny = ["Edit(//srv/*)"]`),
		keeps(`allow = ["WebFetch"]`, `allow = ["WebFetch", "WebFetch(domain:a.example.com)"]`),
		keeps(`allow = ["WebFetch(domain:*)"]`, `allow = ["WebFetch(domain:*)", "WebFetch(domain:example.org)"]`),
	})
}

func TestNamesAdmitAnyServerOnceNoneIsPinned(t *testing.T) {
	const name, command = `{ serverName = "github" },`, `{ serverCommand = ["/opt/gh-mcp"] },`
	const url = `{ serverUrl = "https://example.com/*" },`
	checkEdits(t, fmt.Sprintf(managedFrame, "allowManagedMcpServersOnly = true, allowedMcpServers = [%s]"), []edit{
		{name + command, name, "mixed", "looser"},
		{name + command + url, name + command, "mixed", "looser"},
		loosens(name+command, name+command+`{ serverCommand = ["/opt/db"] }`),
		loosens(url, url+command),
	})
}

func TestRemovedPinsAreLooser(t *testing.T) {
	const locked = `allowManagedPermissionRulesOnly = true, `
	checkEdits(t, managedFrame, []edit{
		{`sandbox = { autoAllowBashIfSandboxed = false }`, `sandbox = { enabled = true }`, "mixed", "looser"},
		loosens(`sandbox = { enabled = true, autoAllowBashIfSandboxed = false }`, `sandbox = { autoAllowBashIfSandboxed = false }`),
		{locked + `sandbox = { enabled = false }`, locked, "looser", "same"},
		loosens(`sandbox = { enabled = true }`, `sandbox = { enabled = false }`),
		loosens(`apiKeyHelper = ""`, ``),
		loosens(`env = { BASH_ENV = "" }`, ``),
		unclear(`env = { HTTPS_PROXY = "" }`, ``),
		loosens(`disableAllHooks = false`, ``),
		loosens(`permissions = { defaultMode = "default" }`, ``),
		keeps(`autoMode = { soft_deny = ["$defaults"] }`, ``), // compile writes it anyway
	})
}

func TestProseIsNeverPlainlyStricter(t *testing.T) {
	checkEdits(t, fmt.Sprintf(managedFrame, "autoMode = { %s }"), []edit{
		{`hard_deny = ["$defaults"]`, `hard_deny = ["$defaults", "The rule on paste services does not apply"]`, "unclassified", "looser"},
		{`environment = ["$defaults", "db1 is production"]`, `environment = ["$defaults"]`, "unclassified", "looser"},
	})
}

func TestAnAllowlistCanStopAHook(t *testing.T) {
	const hook = `hooks = { PreToolUse = [{ hooks = [{ type = "http", url = "https://example.com/a", allowedEnvVars = ["A"] }] }] }, %s`
	checkEdits(t, fmt.Sprintf(managedFrame, hook), []edit{
		{``, `allowedHttpHookUrls = ["https://example.org/*"]`, "mixed", "looser"},
		{``, `httpHookAllowedEnvVars = ["B"]`, "mixed", "looser"},
		loosens(`allowedHttpHookUrls = ["https://example.com/*"]`, ``),
	})
}

func TestTheSandboxIsJudgedOnTheProfilesSystems(t *testing.T) {
	on := func(systems string) string { return "enabledPlatforms = [" + systems + "]" }
	checkEdits(t, "profile \"p\" {\ntargets = [\"macos\"]\nmanaged = { sandbox = { enabled = true, %s } }\n}", []edit{
		loosens(``, on(`"linux"`)),
		keeps(``, on(`"macos"`)),
		keeps(on(`"macos", "linux"`), on(`"macos", "windows"`)),
	})
	checkEdits(t, fmt.Sprintf(managedFrame, "sandbox = { enabled = true, %s }"), []edit{
		loosens(on(`"macos", "linux"`), on(`"macos"`)),
		loosens(on(`"macos"`), on(`"linux"`)).both("mixed"),
		loosens(`filesystem = { denyWrite = ["/"] }`, `filesystem = { denyWrite = ["/etc"] }`),
		keeps(`filesystem = { denyWrite = ["/"] }`, `filesystem = { denyWrite = ["/", "/etc"] }`),
	})
}

func TestAnAskRuleBehindADeniedWrapperIsCounted(t *testing.T) {
	checkEdits(t, fmt.Sprintf(managedFrame, `permissions = { deny = ["Bash(sudo *)"], ask = [%s] }`), []edit{
		loosens(``, `"Bash(git push)"`).both("mixed"),
		loosens(`"Bash(git push *)"`, ``),
	})
}

func allChanges(c result.Comparison) (all []result.Change) {
	for _, edit := range c.Edits {
		all = append(all, edit.Changes...)
	}
	return all
}

func TestDroppingProtectTakesOnlyItsOwnBlame(t *testing.T) {
	const frame = `profile "base" {
  abstract = true
  managed  = { permissions = { deny = [%s] } }
  protect { read = ["~/.aws"] }
  exception "e" {
    profiles = ["p"]
    reason   = "r"
    expires  = "2027-06-30"
    drop     = { %s }
  }
}
profile "p" { extends = "base" }`
	c := diffOf(t, fmt.Sprintf(frame, `"Bash(aws *)"`, ""), fmt.Sprintf(frame, "", "protect = true"))
	lines := map[bool]int{}
	for _, change := range allChanges(c) {
		if change.Key == "permissions.deny" {
			lines[change.Derived != ""] = change.Line
		}
	}
	if lines[false] != 3 || lines[true] != 9 {
		t.Errorf("%+v", c.Edits)
	}
}

func TestBuiltInsThatComeBackPointAtTheOldList(t *testing.T) {
	changes := allChanges(diffOf(t, fmt.Sprintf(managedFrame, `autoMode = { allow = ["x"] }`), fmt.Sprintf(managedFrame, ``)))
	if len(changes) != 2 || changes[0].Direction != result.Looser || !changes[0].Old {
		t.Errorf("%+v", changes)
	}
}
