package catalog

import (
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		key, before, after string
		want               result.Direction
	}{
		{KeySandboxEnabled, "false", "true", result.Stricter},
		{KeySandboxEnabled, "", "true", result.Stricter},
		{KeySandboxEnabled, "", "false", result.Same},
		{KeySandboxEnabled, "true", `"true"`, result.Unclassified},
		{KeySandboxEscape, "", "true", result.Same},
		// Writing the default out stops a person from changing it.
		{KeySandboxApproves, "", "false", result.Stricter},
		{"crossSessionInbound", `"hold"`, `"accept"`, result.Looser},
		{"crossSessionInbound", "", `"hold"`, result.Unclassified},
		{KeyBypassLock, "", `"disable"`, result.Stricter},
		{KeyBypassLock, "", `"off"`, result.Unclassified},
		{"forceLoginMethod", `"console"`, `"claudeai"`, result.Unclassified},
		{KeyMinimumVersion, `"2.1.99"`, `"2.1.100"`, result.Stricter},
		{KeyMinimumVersion, `"2.1.99"`, `"3.0"`, result.Unclassified},
		{"model", `"a"`, `"b"`, result.Unclassified},
		{"no.such.key", "", "true", result.Unclassified},
	} {
		entry, before, after := Lookup(c.key), decode(t, c.before), decode(t, c.after)
		if got, back := entry.Compare(Managed, before, after), entry.Compare(Managed, after, before); got != c.want ||
			back != c.want.Reversed() {
			t.Errorf("%s from %s to %s is %s and back %s, want %s", c.key, before, after, got, back, c.want)
		}
	}
}

func TestCanOnlyTighten(t *testing.T) {
	for key, values := range map[string][2]string{
		KeyDeny: {`["a"]`, `"a"`}, KeySandboxEscape: {"false", "true"}, KeyBypassLock: {`"disable"`, "false"},
		KeyMinimumVersion: {`"2.1.0"`, `"2.1"`}, "allowManagedMcpServersOnly": {"true", "false"},
	} {
		if entry := Lookup(key); !entry.CanOnlyTighten(decode(t, values[0])) || entry.CanOnlyTighten(decode(t, values[1])) {
			t.Errorf("%s: only the first of %s tightens", key, values)
		}
	}
	// These throw away people's own denies and hooks, and a hook can approve.
	for key, value := range map[string]string{KeyRulesLock: "true", KeyHooksLock: "true", KeyPreToolUse: "[]", KeyAllow: "[]"} {
		if Lookup(key).CanOnlyTighten(decode(t, value)) {
			t.Errorf("%s can loosen", key)
		}
	}
}

func TestCompareModes(t *testing.T) {
	for modes, want := range map[[2]Mode]result.Direction{
		{Default, Auto}: result.Looser, {Default, DontAsk}: result.Stricter, {Plan, Auto}: result.Looser, {Plan, Default}: result.Mixed,
		{Plan, Plan}:       result.Same,
		{Default, "other"}: result.Unclassified,
	} {
		if got, back := CompareModes(modes[0], modes[1]), CompareModes(modes[1], modes[0]); got != want || back != want.Reversed() {
			t.Errorf("%s is %s and back %s, want %s", modes, got, back, want)
		}
	}
}
