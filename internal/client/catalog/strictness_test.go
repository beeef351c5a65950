package catalog

import "testing"

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		key, before, after string
		want               Shift
	}{
		{KeySandboxEnabled, "false", "true", Stricter},
		{KeySandboxEnabled, "", "true", Stricter},
		{KeySandboxEnabled, "", "false", Same},
		{KeySandboxEnabled, "true", `"true"`, Unclassified},
		{KeySandboxEscape, "", "true", Same},
		// Writing the default out stops a person from changing it.
		{KeySandboxApproves, "", "false", Stricter},
		{"crossSessionInbound", `"hold"`, `"accept"`, Looser},
		{"crossSessionInbound", "", `"hold"`, Unclassified},
		{KeyBypassLock, "", `"disable"`, Stricter},
		{KeyBypassLock, "", `"off"`, Unclassified},
		{"forceLoginMethod", `"console"`, `"claudeai"`, Unclassified},
		{KeyMinimumVersion, `"2.1.99"`, `"2.1.100"`, Stricter},
		{KeyMinimumVersion, `"2.1.99"`, `"3.0"`, Unclassified},
		{"model", `"a"`, `"b"`, Unclassified},
		{"no.such.key", "", "true", Unclassified},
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
	for modes, want := range map[[2]Mode]Shift{
		{Default, Auto}: Looser, {Default, DontAsk}: Stricter, {Plan, Auto}: Looser, {Plan, Default}: Mixed, {Plan, Plan}: Same,
		{Default, "other"}: Unclassified,
	} {
		if got, back := CompareModes(modes[0], modes[1]), CompareModes(modes[1], modes[0]); got != want || back != want.Reversed() {
			t.Errorf("%s is %s and back %s, want %s", modes, got, back, want)
		}
	}
}
