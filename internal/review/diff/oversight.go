package diff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// exceptions compares the exceptions that apply. What they drop and add shows in the settings.
func (p *pair) exceptions() {
	unmatched := slices.Clone(p.before.Exceptions)
	for _, e := range p.after.Exceptions {
		i := slices.IndexFunc(unmatched, func(old resolve.Exception) bool {
			return tree.Equal(old.Drop, e.Drop) && tree.Equal(old.Managed, e.Managed) && tree.Equal(old.Waive, e.Waive)
		})
		if i < 0 {
			i = slices.IndexFunc(unmatched, func(old resolve.Exception) bool { return old.Name == e.Name })
		}
		key := "exception." + e.Name
		if i < 0 {
			until := e.Expires.Str()
			if p.today.UTC().Truncate(24 * time.Hour).After(e.LastDay) {
				until += ", which has passed"
			}
			p.add(looser, key, is(e.Origin), "applies until %s", until).Detail = e.Reason.Str()
			p.list(listChange{key: key + ".waive", after: e.Waive, gain: looser})
			continue
		}
		old := unmatched[i]
		unmatched = slices.Delete(unmatched, i, i+1)
		if direction := result.DirectionOf(old.LastDay.Compare(e.LastDay)); direction != same {
			p.replaced(direction, key+".expires", old.Expires, e.Expires)
		}
		p.list(listChange{key: key + ".waive", before: old.Waive, after: e.Waive, gain: looser})
	}
	for _, e := range unmatched {
		p.add(stricter, "exception."+e.Name, was(e.Origin), "no longer applies")
	}
}

// testCase is one call of a test block, with what it expects.
type testCase struct {
	test    *syntax.Test
	call    *tree.Node
	expects permission.Verdict
}

func testCases(p *resolve.Profile) (cases []testCase) {
	for _, holder := range p.Lineage() {
		for _, test := range holder.Source.Tests {
			for _, verdict := range permission.ByFreedom {
				for _, call := range test.Body.Get(string(verdict)).Entries() {
					if verdict == permission.Deny || holder == p || holder.Abstract() {
						cases = append(cases, testCase{test, call, verdict})
					}
				}
			}
		}
	}
	return cases
}

// implies reports whether every policy that passes c is at least as strict about the call as old demands.
func (c testCase) implies(old testCase) bool {
	mode, oldMode := c.test.Body.Get("mode").Str(), old.test.Body.Get("mode").Str()
	// With no mode, a deny case runs in every mode and any other in the default one.
	sameMode := mode == oldMode || mode == "" && (c.expects == permission.Deny || oldMode == "default") ||
		mode == "default" && oldMode == "" && old.expects != permission.Deny
	return sameMode && c.expects.Freedom() <= old.expects.Freedom() &&
		len(tree.Missing(c.test.Body.Get("with"), old.test.Body.Get("with"))) == 0
}

// tests reports the cases that are gone or expect less. A new case changes nothing that the agent can do.
func (p *pair) tests() {
	kept := map[string][]testCase{}
	for _, c := range testCases(p.after) {
		kept[c.call.Text] = append(kept[c.call.Text], c)
	}
	for _, old := range testCases(p.before) {
		if !slices.ContainsFunc(kept[old.call.Text], func(c testCase) bool { return c.implies(old) }) && !p.noLongerAllowed(old) {
			p.add(looser, "test."+old.test.Name+"."+string(old.expects), was(old.call.Origin), "loses %s", old.call).
				Detail = "A later change to this verdict would no longer fail the build."
		}
	}
}

// noLongerAllowed reports whether a removed case expected allow, and the new policy no longer allows its call.
func (p *pair) noLongerAllowed(old testCase) bool {
	if old.expects != permission.Allow {
		return false
	}
	call, callErr := permission.ParseCall(old.call.Text)
	mode, modeErr := catalog.ParseMode(cmp.Or(old.test.Body.Get("mode").Str(), string(catalog.Default)))
	if callErr != nil || modeErr != nil {
		return false
	}
	verdict := p.after.Evaluator(p.after.System, resolve.SnippetsIf(old.test.Body.Get("with") != nil)...).Decide(call, mode).Verdict
	return verdict != permission.Allow && verdict != permission.Unknown
}

// ignores reports the warnings that are newly silenced.
func (p *pair) ignores() {
	before := p.before.Ignores()
	for _, ignore := range p.after.Ignores() {
		if !slices.ContainsFunc(before, func(old *syntax.Ignore) bool {
			return old.Check == ignore.Check && strings.Contains(ignore.Containing, old.Containing) &&
				(old.Descendants || !ignore.Descendants)
		}) {
			p.add(looser, "ignore."+ignore.Check, is(ignore.Origin), "silences the check").Detail = ignore.Reason.Str()
		}
	}
}
