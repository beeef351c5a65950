// Package trial runs a profile's test blocks on the evaluator.
package trial

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidTest = diag.Define("invalid-test", diag.Error)
	// Failed is a case whose verdict is not the expected one.
	Failed = diag.Define("test-failed", diag.Error)
)

// Expectations are the lists that a test block may have.
var Expectations = []permission.Verdict{permission.Deny, permission.Ask, permission.Allow, permission.Classifier, result.Works}

// testCase is one call of a test block, with what it expects.
type testCase struct {
	test     string
	entry    *tree.Node
	call     permission.Call
	mode     catalog.Mode // empty unless the test names one
	with     *tree.Node   // the list of snippets, or nil
	expected permission.Verdict
}

// Run runs the tests that apply to a profile, and returns their faults and, if keep is set, their cases.
// Deny cases are inherited, and run in every concrete descendant. Other cases run only in the profile that wrote them.
func Run(p *resolve.Profile, keep bool) ([]result.TestCase, diag.List) {
	r := runner{profile: p, keep: keep, evaluators: map[string]*permission.Evaluator{}}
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
	cases      []result.TestCase
	faults     diag.List
}

func (r *runner) test(test *syntax.Test, holder *resolve.Profile) {
	mode, valid := r.options(test)
	waived := slices.ContainsFunc(r.profile.Exceptions, func(e resolve.Exception) bool {
		return e.Holder == holder.Waiver(test) && e.Waive.Find(test.Name) != nil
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
				r.try(testCase{test.Name, entry, call, mode, test.Body.Get("with"), expected})
			}
		}
	}
	if calls == 0 && !holder.Source.Incomplete {
		r.faults.Add(invalidTest, test.Pos, "test %q has no calls, so it cannot fail", test.Name).
			Detail("List calls under deny, ask, allow, classifier or works.")
	}
}

func (r *runner) options(test *syntax.Test) (mode catalog.Mode, valid bool) {
	before := len(r.faults)
	if name := test.Body.Get("mode"); name != nil {
		var err error
		if mode, err = catalog.ParseMode(name.Text); err != nil {
			r.faults.Add(invalidTest, name.Pos, "test %q has an unknown mode", test.Name).Detail("The client's modes are fixed: %v", err)
		}
	}
	for _, name := range test.Body.Get("with").Entries() {
		if !slices.Contains(resolve.Snippets, catalog.Scope(name.Text)) {
			r.faults.Add(invalidTest, name.Pos, "there is no snippet %s", name).
				Detail("%s", text.Suggest(name.Text, []string{"user", "project"}))
		}
	}
	return mode, len(r.faults) == before
}

func (r *runner) evaluator(with []string) *permission.Evaluator {
	key := strings.Join(with, " ")
	if r.evaluators[key] == nil {
		scopes := lists.Map(with, func(name string) catalog.Scope { return catalog.Scope(name) })
		r.evaluators[key] = r.profile.Evaluator(r.profile.System, scopes...)
	}
	return r.evaluators[key]
}

// try runs a call in each mode that it must hold in. It reports the first failure, and names every mode with the same verdict.
func (r *runner) try(c testCase) {
	with := c.with.Strings()
	evaluator, modes := r.evaluator(with), []catalog.Mode{cmp.Or(c.mode, catalog.Default)}
	if c.mode == "" && c.expected == permission.Deny {
		modes = evaluator.Modes()
	} else if c.mode == "" && c.expected == result.Works {
		modes[0] = evaluator.StartingMode("")
	}
	request := r.profile.Fleet.Rules.Request(evaluator, c.call)
	var (
		failure permission.Decision
		failing []string
		note    string
	)
	for _, mode := range modes {
		got, breaks := request.In(mode), false
		if c.expected == result.Works {
			if o := obstacle.NewModel(evaluator.View).Breaking(request, got); o != nil {
				got, breaks = permission.Decision{Verdict: got.Verdict, Mode: got.Mode, Why: o.Text, Node: o.By}, true
			}
		}
		outcome := result.TestCase{Expected: string(c.expected), Verdict: string(got.Verdict), Breaks: breaks}
		if !outcome.Passed() && check.IsBanned(got.Node) {
			r.faults.Add(check.Banned, c.entry.Pos, "test %q expects %s for %s, which is banned", c.test, c.expected, c.entry.Text).
				See(got.Node.Pos, "the ban").Detail("The case is skipped while this stands: %s", got.Node.Derived.Reason)
			return
		}
		if r.keep {
			outcome.Test, outcome.Call, outcome.Mode, outcome.With, outcome.Reason = c.test, c.entry.Text, string(mode), with, got.String()
			outcome.File, outcome.Line = c.entry.File, int(c.entry.Line)
			outcome.Column, outcome.EndColumn = int(c.entry.Column), int(c.entry.EndColumn)
			r.cases = append(r.cases, outcome)
		}
		if !outcome.Passed() && failing == nil {
			if failure = got; got.Mode != mode {
				note = " The profile switches " + string(mode) + " off."
			}
		}
		if got.Verdict == failure.Verdict {
			failing = append(failing, string(got.Mode))
		}
	}
	if failing == nil {
		return
	}
	outcome := "the verdict is " + string(failure.Verdict)
	if c.expected == result.Works && failure.Verdict != permission.Deny && failure.Verdict != permission.Unknown {
		outcome = "the sandbox breaks it"
	}
	if c.expected == permission.Deny && len(r.profile.Exceptions) > 0 {
		note += ` If an exception is meant to allow this, add waive = ["` + c.test + `"] to it.`
	}
	finding := r.faults.Add(Failed, c.entry.Pos, "test %q expects %s for %s, and %s", c.test, c.expected, c.entry.Text, outcome).
		Detail("In %s mode: %s.%s", strings.Join(failing, ", "), failure, note)
	if failure.Node != nil && failure.Node.File != "" {
		finding.See(failure.Node.Pos, "this decides")
	}
}
