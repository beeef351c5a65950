package resolve_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestExceptions(t *testing.T) {
	const others = "profile \"sibling\" { extends = \"base\" }\nprofile \"child\" { extends = \"p\" }"
	const denied = `["Bash(sudo *)"]`
	result := policytest.Compile(t, policytest.Family(policytest.SudoFloor+policytest.ExceptionFor(policytest.DropSudo), ""), others)
	policytest.WantValue(t, result, policytest.ManagedOfP, "permissions.deny", "[]")
	policytest.WantValue(t, result, "sibling/managed-settings.json", "permissions.deny", denied)
	policytest.WantValue(t, result, "child/managed-settings.json", "permissions.deny", denied)

	result = policytest.Compile(t,
		policytest.Family(policytest.SudoFloor+policytest.ExceptionFor(policytest.DropSudo+"\ndescendants = true"), ""), others)
	policytest.WantValue(t, result, "child/managed-settings.json", "permissions.deny", "[]")

	result = policytest.Compile(t,
		policytest.Family(`protect { read = ["a", "b"] }`+policytest.ExceptionFor(`drop = { protect = { read = ["a"] } }`), ""))
	policytest.WantValue(t, result, policytest.ManagedOfP, "permissions.deny", `["Read(b)","Edit(b)"]`)

	for name, c := range map[string]struct{ policy, want string }{
		"another holder's floor": {
			policytest.Family(policytest.SudoFloor+policytest.ExceptionFor(policytest.DropSudo), policytest.SudoFloor), "floor-violation",
		},
		"matches nothing": {policytest.Family(policytest.ExceptionFor(policytest.DropSudo), ""), "invalid-drop"},
		"unknown profile": {
			policytest.Family(policytest.SudoFloor+strings.Replace(policytest.ExceptionFor(policytest.DropSudo), `"p"`, `"q"`, 1),
				""), "unknown-name",
		},
		"abstract profile": {
			policytest.Family(policytest.SudoFloor+strings.Replace(policytest.ExceptionFor(policytest.DropSudo), `"p"`, `"base"`, 1), ""),
			"invalid-exception",
		},
		"no descendant": {
			"profile \"p\" {}\nprofile \"q\" {\n" + policytest.SudoFloor + policytest.ExceptionFor(policytest.DropSudo) + "}",
			"invalid-exception",
		},
		"no reason": {
			policytest.Family(policytest.SudoFloor+strings.Replace(policytest.ExceptionFor(policytest.DropSudo),
				"reason = \"why\"\n", "", 1), ""), "invalid-block",
		},
		"no such day": {
			policytest.Family(policytest.SudoFloor+strings.Replace(policytest.ExceptionFor(policytest.DropSudo), "06-01", "02-30", 1),
				""), "invalid-block",
		},
		"waives the floor": {
			policytest.Family(policytest.SudoFloor+policytest.ExceptionFor(`waive = ["floor-violation"]`), policytest.DropSudo),
			"floor-violation invalid-exception",
		},
	} {
		t.Run(name, func(t *testing.T) { policytest.WantErrors(t, policytest.Compile(t, c.policy), c.want) })
	}
}

func TestExpiry(t *testing.T) {
	for moment, want := range map[string]string{
		"2027-05-17T23:59:59Z":      "",
		"2027-05-18T00:00:00Z":      "exception-expiring",
		"2027-06-01T23:59:59Z":      "exception-expiring",
		"2027-06-02T01:00:00+02:00": "exception-expiring",
		"2027-06-02T00:00:00Z":      "exception-expired",
	} {
		now, _ := time.Parse(time.RFC3339, moment)
		result, _ := compiler.Load(policytest.Sources(policytest.Family(policytest.SudoFloor+
			policytest.ExceptionFor(policytest.DropSudo), "")), now).Compile()
		if got := strings.Join(append(policytest.ChecksOf(result.Diagnostics, "error"),
			policytest.ChecksOf(result.Diagnostics, "warning")...), " "); got != want {
			t.Errorf("%s: %q, want %q", moment, got, want)
		}
		if want != "exception-expired" {
			policytest.WantValue(t, result, policytest.ManagedOfP, "permissions.deny", "[]")
		}
	}
}
