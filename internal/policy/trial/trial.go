// Package trial runs a profile's test blocks on the evaluator.
package trial

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidTest = diag.Define("invalid-test", diag.Error)
	testFailed  = diag.Define("test-failed", diag.Error)
)

// Expectations are the lists that a test block may have.
var Expectations = []permission.Verdict{permission.Deny, permission.Ask, permission.Allow, permission.Classifier}

// Case is one call of a test, in one mode.
type Case struct {
	Test     string
	Entry    *tree.Node
	Call     permission.Call
	Mode     catalog.Mode
	With     []catalog.Scope
	Expected permission.Verdict
	Got      permission.Decision
}

// Run returns the cases that apply to a profile, and the faults of its tests. Deny cases are inherited, and
// an abstract profile's run only in its descendants. Its other cases, which nothing inherits, run on its own settings.
// The cases are listed only if keep is set.
func Run(p *resolve.Profile, keep bool) ([]Case, diag.List) {
	r := runner{profile: p, keep: keep}
	for _, holder := range p.Lineage() {
		for _, test := range holder.Source.Tests {
			r.test(test, holder)
		}
	}
	return r.cases, r.faults
}

type runner struct {
	profile    *resolve.Profile
	evaluators map[string]*permission.Evaluator // by the snippets that they take in
	keep       bool
	cases      []Case
	faults     diag.List
}

func (r *runner) test(test *syntax.Test, holder *resolve.Profile) {
	mode, with, valid := r.options(test)
	waived := slices.ContainsFunc(r.profile.Exceptions, func(e resolve.Exception) bool {
		return e.Holder == holder && e.Waive.Find(test.Name) != nil
	})
	calls := 0
	for _, expected := range Expectations {
		applies := holder == r.profile
		if expected == permission.Deny {
			applies = !r.profile.Abstract()
		}
		for _, entry := range test.Body.Get(string(expected)).Entries() {
			calls++
			call, err := r.profile.Fleet.Rules.Call(entry.Text)
			if err != nil {
				r.faults.Add(invalidTest, entry.Pos, "%.80s is not a call", entry).Detail("A test lists calls, not rules: %v", err)
			} else if applies && valid && !waived && r.profile.Resolved {
				r.try(Case{Test: test.Name, Entry: entry, Call: call, Mode: mode, With: with, Expected: expected})
			}
		}
	}
	if calls == 0 && !holder.Source.Incomplete {
		r.faults.Add(invalidTest, test.Pos, "test %q has no calls, so it cannot fail", test.Name).
			Detail("List calls under deny, ask, allow or classifier.")
	}
}

func (r *runner) options(test *syntax.Test) (mode catalog.Mode, with []catalog.Scope, valid bool) {
	before := len(r.faults)
	if name := test.Body.Get("mode"); name != nil {
		var err error
		if mode, err = catalog.ParseMode(name.Text); err != nil {
			r.faults.Add(invalidTest, name.Pos, "test %q has an unknown mode", test.Name).Detail("The client's modes are fixed: %v", err)
		}
	}
	for _, name := range test.Body.Get("with").Entries() {
		if with = append(with, catalog.Scope(name.Text)); !slices.Contains(resolve.Snippets, catalog.Scope(name.Text)) {
			r.faults.Add(invalidTest, name.Pos, "there is no snippet %s", name).
				Detail("%s", text.Suggest(name.Text, []string{"user", "project"}))
		}
	}
	return mode, with, len(r.faults) == before
}

func (r *runner) evaluator(with []catalog.Scope) *permission.Evaluator {
	key := ""
	for _, scope := range with {
		key += string(scope)
	}
	if r.evaluators == nil {
		r.evaluators = map[string]*permission.Evaluator{}
	}
	if r.evaluators[key] == nil {
		r.evaluators[key] = r.profile.Evaluator(with...)
	}
	return r.evaluators[key]
}

// try runs a call in the modes that it must hold in, and reports its first failure with every mode that fails so.
func (r *runner) try(c Case) {
	evaluator, modes := r.evaluator(c.With), []catalog.Mode{c.Mode}
	if c.Mode == "" {
		if modes[0] = catalog.Default; c.Expected == permission.Deny {
			modes = evaluator.Modes()
		}
	}
	request := r.profile.Fleet.Rules.Request(evaluator, c.Call)
	var failure Case
	var failing []string
	for _, c.Mode = range modes {
		if c.Got = request.In(c.Mode); r.keep {
			r.cases = append(r.cases, c)
		}
		if c.Got.Verdict != c.Expected && failure.Entry == nil {
			failure = c
		}
		if failure.Entry != nil && c.Got.Verdict == failure.Got.Verdict {
			failing = append(failing, string(c.Got.Mode))
		}
	}
	if failure.Entry == nil {
		return
	}
	got, note := failure.Got, ""
	if got.Mode != failure.Mode {
		note = " The profile switches " + string(failure.Mode) + " off."
	}
	finding := r.faults.Add(testFailed, c.Entry.Pos, "test %q expects %s for %s, and the verdict is %s",
		c.Test, c.Expected, c.Entry.Text, got.Verdict).
		Detail("In %s mode: %s.%s", strings.Join(failing, ", "), got, note)
	if got.Node != nil && got.Node.File != "" {
		finding.See(got.Node.Pos, "this decides")
	}
}
