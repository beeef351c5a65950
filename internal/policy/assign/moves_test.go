package assign_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func compare(t *testing.T, before, after policytest.Files) result.Comparison {
	t.Helper()
	c, err := before.Load().Diff(after.Load())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestMoves(t *testing.T) {
	const web, strict, rest = `assign "web" { groups = ["web"] }`, `assign "strict" { groups = ["out"] }`, `assign "team" {}`
	const hosts, vm = "host,groups\na,out\nb,out;web\nc,\n", `assign "vm" { hosts = ["ci-*"] }`
	const gateway = `gateway { email_domains = ["a.org"] }`
	usual := policy(hosts, strict, web, rest)
	for name, c := range map[string]struct {
		before, after policytest.Files
		want          string
	}{
		"nothing":           {usual, usual, "same []"},
		"a rule goes":       {usual, policy(hosts, web, rest), "looser [{strict team looser [out] 1} {strict web looser [out web] 1}]"},
		"a rule comes":      {policy(hosts, rest), policy(hosts, strict, rest), "stricter [{team strict stricter [out] 2}]"},
		"the order":         {policy("", strict, web, rest), policy("", web, strict, rest), "looser [{strict web looser [out web] 0}]"},
		"a row":             {usual, policy("host,groups\nA,\nb,out\nc,\n", strict, web, rest), "looser [{strict team looser [] 1}]"},
		"a row goes bad":    {usual, policy("host,groups\na\nb,out\nc,\n", strict, web, rest), "looser [{strict  looser [] 1}]"},
		"come and go":       {usual, policy("host,groups\nb,out\nd,web\n", strict, web, rest), "same []"},
		"a new vm":          {policy("a\n", vm, rest), policy("a\nci-1\n", vm, rest), "looser [{ vm looser [] 1}]"},
		"a first inventory": {policy("", vm, rest), policy("a\nci-1\n", vm, rest), "looser [{ vm looser [] 1}]"},
		"a new domain":      {usual, policy("host,groups\na.corp,\nb,out\nc,\n", strict, web, rest), "looser [{strict team looser [] 1}]"},
		"under changes": {policy("", `assign "strict" { under = "team" }`), policy("", `assign "strict" { under = "strict" }`),
			"mixed []"},
		"a wider pattern": {
			policy("", `assign "strict" { hosts = ["k[0-4]"] }`, rest), policy("", `assign "strict" { hosts = ["k?"] }`, rest),
			"stricter [{team strict stricter [] 0}]",
		},
		"no default":      {usual, policy(hosts, strict, web), "looser [{team  looser [] 1}]"},
		"the first block": {policytest.Files{"p.hcl": profiles}, policy(hosts, rest), "unclassified [{ team unclassified [] 3}]"},
		"no block":        {policy(hosts, rest), policytest.Files{"p.hcl": profiles}, "looser [{team  looser [] 3}]"},
		"unreadable":      {usual, policy("[a]\n", strict, web, rest), "unclassified []"},
		"rings":           {usual, policy(hosts, strict, web, rest, `ring "a" { percent = 100 }`), "same []"},
		"under goes":      {policy("", `assign "strict" { under = "team" }`), policy("", `assign "strict" {}`), "looser []"},
		"gateway goes":    {policy("", rest, gateway), policy("", rest), "looser []"},
		"gateway's case": {
			policy("", strict, rest, gateway), policy("", strings.Replace(strict, "out", "Out", 1), rest, gateway),
			"mixed [{strict team looser [out] 0} {team strict stricter [Out] 0}]",
		},
		"names that never meet": {
			policy("", `assign "strict" { hosts = ["a-*"] }`, `assign "web" { hosts = ["b-*"] }`),
			policy("", `assign "web" { hosts = ["b-*"] }`, `assign "strict" { hosts = ["a-*"] }`), "same []",
		},
	} {
		if got := compare(t, c.before, c.after); fmt.Sprint(got.Direction, " ", got.Moves) != c.want {
			t.Errorf("%s: want %s, got %s %v", name, c.want, got.Direction, got.Moves)
		}
	}
}

type testRule struct {
	profile                       string
	groups, users, hosts, systems []string
}

type testHost struct {
	name, user, system string
	groups             []string
}

// looseness is an oracle that shares no code with the package: the rank of the host's profile, with none the loosest.
func looseness(rules []testRule, h testHost) int {
	for _, r := range rules {
		byName := slices.ContainsFunc(r.hosts, func(glob string) bool { matches, _ := path.Match(glob, h.name); return matches })
		byGroup := slices.ContainsFunc(r.groups, func(group string) bool { return slices.Contains(h.groups, group) })
		selected := byName || byGroup || slices.Contains(r.users, h.user) || len(r.groups)+len(r.users)+len(r.hosts) == 0
		if selected && (r.systems == nil || slices.Contains(r.systems, h.system)) {
			if r.profile == "unix" && h.system == "windows" {
				break
			}
			return map[string]int{"strict": 0, "team": 1, "unix": 1, "web": 2}[r.profile]
		}
	}
	return 3
}

func TestDiffFailsWheneverAnyoneEndsUpLooser(t *testing.T) {
	random := rand.New(rand.NewPCG(28, 1))
	some := func(odds int, from ...string) []string {
		if picked := slices.DeleteFunc(from, func(string) bool { return random.IntN(odds) > 0 }); len(picked) > 0 {
			return picked
		}
		return nil
	}
	newRule := func() testRule {
		return testRule{
			[]string{"strict", "team", "unix", "web"}[random.IntN(4)], some(3, "g", "h", "i"), some(6, "u", "v"),
			some(8, "a-*", "*-1", "a-?", "b-2", "[ab]-1"), some(8, "linux", "windows"),
		}
	}
	var everyone []testHost
	for i := range 5 * 3 * 3 * 8 {
		h := testHost{[]string{"a-1", "a-22", "b-1", "b-2", "c"}[i%5], []string{"u", "v", "w"}[i/5%3],
			[]string{"linux", "macos", "windows"}[i/15%3], nil}
		for bit, group := range []string{"g", "h", "i"} {
			if i/45>>bit&1 == 1 {
				h.groups = append(h.groups, group)
			}
		}
		everyone = append(everyone, h)
	}
	write := func(rules []testRule, hosts []testHost) policytest.Files {
		var lines, rows []string
		for _, r := range rules {
			lines = append(lines, fmt.Sprintf("assign %q {", r.profile))
			for name, list := range map[string][]string{"groups": r.groups, "users": r.users, "hosts": r.hosts, "systems": r.systems} {
				if list != nil {
					lines = append(lines, fmt.Sprintf(`%s = ["%s"]`, name, strings.Join(list, `", "`)))
				}
			}
			lines = append(lines, "}")
		}
		for _, h := range hosts {
			rows = append(rows, "host,user,system,groups", strings.Join([]string{h.name, h.user, h.system, strings.Join(h.groups, ";")},
				","))
		}
		return policy(strings.Join(rows, "\n"), lines...)
	}
	outcomes := map[bool]int{}
	for round := range 400 {
		before := []testRule{newRule(), newRule(), newRule(), {profile: "team"}}
		after, i := slices.Clone(before), random.IntN(3)
		var was, is []testHost
		for name := 0; round%2 == 0 && name < 5; name++ {
			was = append(was, everyone[name+5*random.IntN(len(everyone)/5)])
		}
		switch is = slices.Clone(was); random.IntN(5) {
		case 0:
			after[i], after[i+1] = after[i+1], after[i]
		case 1:
			after = slices.Delete(after, i, i+1)
		case 2:
			after = slices.Insert(after, i, newRule())
		case 3:
			after[i] = newRule()
		case 4:
			if is != nil {
				is[i] = everyone[i+5*random.IntN(len(everyone)/5)]
			}
		}
		looser := slices.ContainsFunc(everyone, func(h testHost) bool { return looseness(after, h) > looseness(before, h) })
		for j := range was {
			looser = looser || looseness(after, is[j]) > looseness(before, was[j])
		}
		old, now := write(before, was), write(after, is)
		c := compare(t, old, now)
		// Without patterns of names, and without a change of system, the answer is exact.
		exact := !strings.Contains(old["a.hcl"]+now["a.hcl"], "hosts =") && old["hosts.csv"] == now["hosts.csv"]
		if outcomes[c.Direction.MayLoosen()]++; looser && !c.Direction.MayLoosen() || exact && !looser && c.Direction.MayLoosen() {
			t.Fatalf("round %d is %s: %v\n%s\n%s\n%s\n%s", round, c.Direction, c.Moves, old["a.hcl"], old["hosts.csv"], now["a.hcl"],
				now["hosts.csv"])
		}
	}
	if outcomes[true] < 80 || outcomes[false] < 80 {
		t.Errorf("the rounds are too alike: %v", outcomes)
	}
}
