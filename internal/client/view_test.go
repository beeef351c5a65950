package client

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

type documents map[catalog.Scope]string

func (d documents) on(t *testing.T, system catalog.System) *View {
	t.Helper()
	var stack Stack
	for _, scope := range slices.Backward(catalog.StrongestFirst) {
		if d[scope] != "" {
			stack = append(stack, Layer{scope, decode(t, "{"+d[scope]+"}")})
		}
	}
	return NewView(system, stack, nil)
}

func TestTheSandboxIsOnForSomeSystems(t *testing.T) {
	d := documents{catalog.Managed: `"sandbox": {"enabled": true, "enabledPlatforms": ["macos"]}`,
		catalog.User: `"sandbox": {"enabled": false}`}
	for system, want := range map[catalog.System]bool{catalog.MacOS: true, catalog.Linux: false, catalog.Windows: false,
		catalog.AnySystem: true} {
		if got := d.on(t, system).Sandbox().On(); got != want {
			t.Errorf("on %q: %t", system, got)
		}
	}
	if (documents{}).on(t, catalog.MacOS).Sandbox().On() {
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
		for _, gap := range (documents{catalog.Managed: `"sandbox": {` + settings + `}`}).on(t, catalog.Linux).Sandbox().Gaps() {
			keys = append(keys, gap.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s: %q, want %q", settings, got, want)
		}
	}
}

func TestFetchRulesWidenTheSandboxsReach(t *testing.T) {
	d := documents{
		catalog.Managed: `"sandbox": {"network": {"allowedDomains": ["a.example.com"]}}`,
		catalog.User: `"permissions": {"allow": ["WebFetch(domain:B.example.com.)",
			"WebFetch(domain:https://c.example.com)", "WebFetch"]}`,
	}
	if got := d.on(t, catalog.Linux).Sandbox().Reach(); !slices.Equal(got.Hosts, []string{"a.example.com", "b.example.com"}) ||
		got.Everything != nil {
		t.Errorf("%+v", got)
	}
	d[catalog.User] = `"permissions": {"allow": ["WebFetch(domain:*)"]}`
	if d.on(t, catalog.Linux).Sandbox().Reach().Everything == nil {
		t.Error("a rule for every domain opens every host")
	}
}

func TestStartingMode(t *testing.T) {
	starts := func(mode, more string) string { return `"permissions": {"defaultMode": "` + mode + `"` + more + `}` }
	for name, c := range map[string]struct {
		documents
		want catalog.Mode
	}{
		"nothing set":         {documents{}, catalog.Default},
		"the strongest scope": {documents{catalog.Managed: starts("plan", ""), catalog.User: starts("auto", "")}, catalog.Plan},
		"the alias":           {documents{catalog.Managed: starts("manual", ""), catalog.User: starts("auto", "")}, catalog.Default},
		"auto from a person":  {documents{catalog.User: starts("auto", "")}, catalog.Auto},
		"not from a project":  {documents{catalog.Project: starts("auto", ""), catalog.User: starts("plan", "")}, catalog.Plan},
		"an unknown name":     {documents{catalog.Managed: starts("other", ""), catalog.User: starts("plan", "")}, catalog.Plan},
		"locked by a weaker scope": {documents{catalog.Managed: starts("auto", ""), catalog.Project: `"disableAutoMode": "disable"`},
			catalog.Default},
		"locked by a mistaken true": {documents{catalog.Managed: starts("auto", `, "disableAutoMode": true`)}, catalog.Default},
		"not locked by false": {documents{catalog.Managed: starts("bypassPermissions", `, "disableBypassPermissionsMode": false`)},
			catalog.Bypass},
	} {
		if got := c.on(t, catalog.Linux).StartingMode(""); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyAManagedLockDiscards(t *testing.T) {
	const lock, rules = `"allowManagedPermissionRulesOnly": true`, `"permissions": {"deny": ["Bash"]}`
	locked, open := documents{catalog.Managed: lock, catalog.User: rules}.on(t, catalog.Linux),
		documents{catalog.Project: lock, catalog.User: rules}.on(t, catalog.Linux)
	if !locked.Discards(catalog.KeyDeny) || locked.RuleSource(catalog.User) != nil ||
		locked.CanReopen(catalog.Lookup(catalog.KeyAllow).Key) || locked.Discards(catalog.KeyHooks) {
		t.Error("the lock discards people's rules, and nothing else")
	}
	if open.Discards(catalog.KeyDeny) || open.RuleSource(catalog.User) == nil || !open.CanReopen(catalog.Lookup(catalog.KeyAllow).Key) {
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
		"denied":              {documents{catalog.User: `"deniedMcpServers": [{"serverName": "my.db"}]`}, true},
		"none allowed":        {documents{catalog.Managed: none}, true},
		"widened by a person": {documents{catalog.Managed: none, catalog.User: own}, false},
		"locked":              {documents{catalog.Managed: none + `, "allowManagedMcpServersOnly": true`, catalog.User: own}, true},
	} {
		if got := c.on(t, catalog.Linux).ServerBlock("my_db") != nil; got != c.blocked {
			t.Errorf("%s: blocked is %t", name, got)
		}
	}
}

func TestVersionBlock(t *testing.T) {
	view := documents{catalog.Managed: `"requiredMinimumVersion": "2.1.100", "requiredMaximumVersion": "2.2.0"`}.on(t, catalog.Linux)
	for version, want := range map[string]string{"2.1.99": catalog.KeyMinimumVersion, "2.1.100": "", "2.2.0": "",
		"2.2.1": catalog.KeyMaximumVersion} {
		if got := view.VersionBlock(version).Key; got != want {
			t.Errorf("%s: %q, want %q", version, got, want)
		}
	}
	if (documents{catalog.Managed: `"requiredMinimumVersion": "3.0"`}).on(t, catalog.Linux).VersionBlock("2.1.0").Value != nil {
		t.Error("the client ignores a bound that is not X.Y.Z")
	}
}

func TestAViewOfLoadedFilesHoldsOnlyWhatTheClientKeeps(t *testing.T) {
	const deny = `"permissions":{"deny":["Read"]}`
	for _, c := range []struct {
		scope         catalog.Scope
		text, key, is string
	}{
		{catalog.User, `{"statusLine":{"type":"command","command":"a"},` + deny + `}`, catalog.KeyDeny, `["Read"]`},
		{catalog.User, `{"statusLine":{"command":"a"},` + deny + `}`, catalog.KeyDeny, ""},
		{catalog.User, `{"theme":3,` + deny + `}`, catalog.KeyDeny, `["Read"]`},
		{catalog.Project, `{"PreToolUse":[{"hooks":[]}],` + deny + `}`, catalog.KeyDeny, ""},
		{catalog.Project, `{"hooks":{"Stop":[{}]},` + deny + `}`, catalog.KeyDeny, `["Read"]`},
		{catalog.Project, `{"hooks":{"PermissionRequest":[{}]},` + deny + `}`, catalog.KeyDeny, ""},
		{catalog.Managed, `{"statusLine":{"command":"a"},` + deny + `}`, catalog.KeyDeny, `["Read"]`},
		{catalog.Managed, `{"permissions":{"allow":["Read"],"deny":"Edit"}}`, catalog.KeyAllow, ""},
		{catalog.Managed, `{"permissions":{"allow":["Read"],"deny":["Edit",3]}}`, catalog.KeyAllow, `["Read"]`},
		{catalog.Managed, `{"sandbox":{"enabled":"yes"}}`, catalog.KeySandboxEnabled, "true"},
		{catalog.Managed, `{"sandbox":{"enabled":"false"}}`, catalog.KeySandboxEnabled, "false"},
		{catalog.Managed, `{"sandbox":true}`, catalog.KeySandboxEnabled, ""},
		{catalog.Managed, `{"allowedMcpServers":{}}`, catalog.KeyAllowedServers, "[]"},
	} {
		settings, err := tree.Decode([]byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if value := NewView(catalog.AnySystem, Stack{{c.scope, settings}}.Loaded(), nil).Written(c.key); value != nil {
			got = value.String()
		}
		if got != c.is {
			t.Errorf("%s %s: %s is %q, want %q", c.scope, c.text, c.key, got, c.is)
		}
	}
}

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
