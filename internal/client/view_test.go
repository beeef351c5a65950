package client

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// decode returns nil for no text.
func decode(t *testing.T, document string) *tree.Node {
	t.Helper()
	if document == "" {
		return nil
	}
	node, err := tree.Decode([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

type documents map[Scope]string

func (d documents) on(t *testing.T, system System) *View {
	t.Helper()
	var stack Stack
	for _, scope := range slices.Backward(StrongestFirst) {
		if d[scope] != "" {
			stack = append(stack, Layer{scope, decode(t, "{"+d[scope]+"}")})
		}
	}
	return NewView(system, stack, nil)
}

func TestTheSandboxIsOnForSomeSystems(t *testing.T) {
	d := documents{Managed: `"sandbox": {"enabled": true, "enabledPlatforms": ["macos"]}`, User: `"sandbox": {"enabled": false}`}
	for system, want := range map[System]bool{MacOS: true, Linux: false, Windows: false, AnySystem: true} {
		if got := d.on(t, system).Sandbox().On(); got != want {
			t.Errorf("on %q: %t", system, got)
		}
	}
	if (documents{}).on(t, MacOS).Sandbox().On() {
		t.Error("it is off by default")
	}
}

func TestSandboxGaps(t *testing.T) {
	const tight = `"failIfUnavailable": true, "allowUnsandboxedCommands": false, "allowManagedExcludedCommandsOnly": true`
	for settings, want := range map[string]string{
		tight: "",
		"": "sandbox.failIfUnavailable " +
			"sandbox.allowUnsandboxedCommands sandbox.allowManagedExcludedCommandsOnly",
		tight + `, "excludedCommands": []`:                                "",
		tight + `, "excludedCommands": ["docker *"]`:                      "sandbox.excludedCommands",
		tight + `, "filesystem": {"allowWrite": ["~/cache", "~/", "/"]}`:  "sandbox.filesystem.allowWrite sandbox.filesystem.allowWrite",
		tight + `, "network": {"allowUnixSockets": ["/run/docker.sock"]}`: "sandbox.network.allowUnixSockets",
	} {
		var keys []string
		for _, gap := range (documents{Managed: `"sandbox": {` + settings + `}`}).on(t, Linux).Sandbox().Gaps() {
			keys = append(keys, gap.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s: %q, want %q", settings, got, want)
		}
	}
}

func TestFetchRulesWidenTheSandboxsReach(t *testing.T) {
	d := documents{
		Managed: `"sandbox": {"network": {"allowedDomains": ["a.example.com"]}}`,
		User:    `"permissions": {"allow": ["WebFetch(domain:B.example.com.)", "WebFetch(domain:https://c.example.com)", "WebFetch"]}`,
	}
	if got := d.on(t, Linux).Sandbox().Reach(); !slices.Equal(got.Hosts, []string{"a.example.com", "b.example.com"}) ||
		got.Everything != nil {
		t.Errorf("%+v", got)
	}
	d[User] = `"permissions": {"allow": ["WebFetch(domain:*)"]}`
	if d.on(t, Linux).Sandbox().Reach().Everything == nil {
		t.Error("a rule for every domain opens every host")
	}
}

func TestStartingMode(t *testing.T) {
	starts := func(mode, more string) string { return `"permissions": {"defaultMode": "` + mode + `"` + more + `}` }
	for name, c := range map[string]struct {
		documents
		want Mode
	}{
		"nothing set":               {documents{}, Default},
		"the strongest scope":       {documents{Managed: starts("plan", ""), User: starts("auto", "")}, Plan},
		"the alias":                 {documents{Managed: starts("manual", ""), User: starts("auto", "")}, Default},
		"auto from a person":        {documents{User: starts("auto", "")}, Auto},
		"not from a project":        {documents{Project: starts("auto", ""), User: starts("plan", "")}, Plan},
		"an unknown name":           {documents{Managed: starts("other", ""), User: starts("plan", "")}, Plan},
		"locked by a weaker scope":  {documents{Managed: starts("auto", ""), Project: `"disableAutoMode": "disable"`}, Default},
		"locked by a mistaken true": {documents{Managed: starts("auto", `, "disableAutoMode": true`)}, Default},
		"not locked by false":       {documents{Managed: starts("bypassPermissions", `, "disableBypassPermissionsMode": false`)}, Bypass},
	} {
		if got := c.on(t, Linux).StartingMode(""); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyAManagedLockDiscards(t *testing.T) {
	const lock, rules = `"allowManagedPermissionRulesOnly": true`, `"permissions": {"deny": ["Bash"]}`
	locked, open := documents{Managed: lock, User: rules}.on(t, Linux), documents{Project: lock, User: rules}.on(t, Linux)
	if !locked.Discards(KeyDeny) || locked.RuleSource(User) != nil || locked.CanReopen(Lookup(KeyAllow).Key) || locked.Discards(KeyHooks) {
		t.Error("the lock discards people's rules, and nothing else")
	}
	if open.Discards(KeyDeny) || open.RuleSource(User) == nil || !open.CanReopen(Lookup(KeyAllow).Key) {
		t.Error("a project cannot set the lock")
	}
}

func TestServerBlock(t *testing.T) {
	const none, own = `"allowedMcpServers": []`, `"allowedMcpServers": [{"serverName": "my.db"}]`
	for name, c := range map[string]struct {
		documents
		blocked bool
	}{
		"no lists":            {documents{}, false},
		"denied":              {documents{User: `"deniedMcpServers": [{"serverName": "my.db"}]`}, true},
		"none allowed":        {documents{Managed: none}, true},
		"widened by a person": {documents{Managed: none, User: own}, false},
		"locked":              {documents{Managed: none + `, "allowManagedMcpServersOnly": true`, User: own}, true},
	} {
		if got := c.on(t, Linux).ServerBlock("my_db") != nil; got != c.blocked {
			t.Errorf("%s: blocked is %t", name, got)
		}
	}
}

func TestVersionBlock(t *testing.T) {
	view := documents{Managed: `"requiredMinimumVersion": "2.1.100", "requiredMaximumVersion": "2.2.0"`}.on(t, Linux)
	for version, want := range map[string]string{"2.1.99": KeyMinimumVersion, "2.1.100": "", "2.2.0": "", "2.2.1": KeyMaximumVersion} {
		if got := view.VersionBlock(version).Key; got != want {
			t.Errorf("%s: %q, want %q", version, got, want)
		}
	}
	if (documents{Managed: `"requiredMinimumVersion": "3.0"`}).on(t, Linux).VersionBlock("2.1.0").Value != nil {
		t.Error("the client ignores a bound that is not X.Y.Z")
	}
}
