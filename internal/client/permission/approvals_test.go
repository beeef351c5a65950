package permission

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Client 2.1.358 gave these verdicts after cd src.
func TestRulesFollowTheShell(t *testing.T) {
	p := NewEvaluator(ExamplePlace, noSettings).Allowing(ParseRule("Edit(./src/deep/**)", Allow), ParseRule("Edit(./only/**)", Allow))
	p.rules[Deny] = []*Rule{ParseRule("Read(./top/a)", Deny), ParseRule("Read(/top/b)", Deny), ParseRule("Read(./deep/c)", Deny)}
	p = p.At(Place{Home: "/home/dev", Project: "/home/dev/project", Moved: "/home/dev/project/src"})
	for written, want := range map[string]Verdict{
		"Read(/home/dev/project/top/a)": Deny, "Bash(cat ../top/b)": Deny, "Read(/home/dev/project/src/deep/c)": Deny,
		"Bash(cat ../README)": Allow, "Read(../README)": Allow,
		"Bash(cd /home/dev/project/src && git status)": Allow, "Bash(cd /home/dev/project && git status)": Ask,
		"Write(/home/dev/project/src/deep/n)": Ask, "Write(/home/dev/project/src/only/n)": Allow,
	} {
		call, err := ParseCall(written)
		if got := p.Decide(call, catalog.Default); err != nil || got.Verdict != want {
			t.Errorf("%s: %s, since %s; want %s (%v)", written, got.Verdict, got, want, err)
		}
	}
}
