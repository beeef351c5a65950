package audit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/text"
)

// row is one line of an audit, with the profile that it is about.
type row struct {
	result.AuditedProfile
	profile *resolve.Profile
	bans    []result.Ban
}

// rowOf audits a profile on each of its systems. Where they differ, a cell has the weakest, and its detail names the others.
func rowOf(p *resolve.Profile, calls []permission.Call) row {
	forms := lists.Map(p.Forms(), subjectOf)
	systems := lists.Map(p.TargetSystems(), func(system catalog.System) subject { return subjectOn(p.On(system), system) })
	cell := func(control func(subject) result.Cell) result.Cell { return weakest(systems, control) }
	audited := result.AuditedProfile{
		Name: p.Name, Description: p.Source.Description.Str(), Extends: p.Source.Extends.Str(), Place: p.Source.Place(),
		Targets: append([]string{}, p.Source.Targets.Strings()...), Summary: summary(systems),
		Controls: result.Controls{
			Bypass: cell(subject.bypass), AutoMode: cell(subject.autoMode), Sandbox: cell(subject.sandbox), Egress: cell(subject.egress),
			Secrets: cell(subject.secrets), Guard: cell(subject.guard), Locks: cell(subject.locks), Seal: cell(subject.seal),
		},
		Services: result.Services{
			Servers: cell(subject.servers), Plugins: cell(subject.plugins), Provider: cell(subject.provider),
			Telemetry: cell(subject.telemetry), SideDoors: cell(subject.sideDoors),
		},
	}
	audited.Destinations = destinations(forms)
	audited.Services.SendsTo = sendsTo(p, audited.Destinations)
	for _, call := range calls {
		audited.Can = append(audited.Can, weakest(forms, func(s subject) result.Cell { return s.can(call) }))
	}
	audited.Exceptions = append([]string{}, lists.Map(p.Exceptions, func(e resolve.Exception) string { return e.Name })...)
	return row{audited, p, bansOf(forms)}
}

// weakest returns a control's cell on the system where it holds least.
func weakest(systems []subject, control func(subject) result.Cell) result.Cell {
	cells := lists.Map(systems, control)
	rank := func(c result.Cell) int {
		return 100*slices.Index([]result.Level{result.Closed, result.Partial, result.Open}, c.Level) + risk(permission.Verdict(c.Value))
	}
	worst := slices.MaxFunc(cells, func(a, b result.Cell) int { return rank(a) - rank(b) })
	var alike, others, details []string
	for i, cell := range cells {
		name := systems[i].view.System().Name()
		switch {
		case cell.Value != worst.Value || cell.Level != worst.Level:
			others = append(others, "On "+name+": "+cell.Value+".")
			continue
		case cell.Detail != worst.Detail:
			details = append(details, "On "+name+": "+cell.Detail)
		}
		alike = append(alike, name)
	}
	if len(others) > 0 && !strings.HasSuffix(worst.Value, " on "+alike[0]) {
		worst.Value += " on " + text.Series(alike, "and")
	}
	worst.Detail = strings.Join(slices.Concat([]string{worst.Detail}, others, details), " ")
	return worst
}

// foldVariants gives one row, under the plain name, to a profile whose variants all agree.
func foldVariants(rows []row) (folded []row) {
	byProfile := map[string][]row{}
	for _, r := range rows {
		byProfile[r.profile.Source.Name] = append(byProfile[r.profile.Source.Name], r)
	}
	for _, r := range rows {
		plain := r.profile.Source.Name
		variants := byProfile[plain]
		if len(variants) == 1 || len(variants) != len(r.profile.Fleet.Profile(plain).Variants()) ||
			slices.ContainsFunc(variants, r.differs) {
			folded = append(folded, r)
		} else if r.Name == variants[0].Name {
			r.Name = plain
			folded = append(folded, r)
		}
	}
	return folded
}

func (r row) differs(other row) bool {
	return r.Controls != other.Controls || r.Services != other.Services || !slices.Equal(r.Can, other.Can) ||
		!slices.Equal(r.Summary, other.Summary) || !reflect.DeepEqual(r.bans, other.bans) ||
		!slices.EqualFunc(r.profile.Exceptions, other.profile.Exceptions, func(a, b resolve.Exception) bool { return a.Pos == b.Pos })
}

// risk ranks a verdict for the question "who can?". Unknown ranks just below allow, since it may be allow. No verdict ranks lowest.
func risk(v permission.Verdict) int {
	if v == permission.Unknown {
		return 2*permission.Allow.Freedom() - 1
	}
	return 2 * v.Freedom()
}

// can returns the call's loosest verdict in any mode that the profile permits, whatever a person's own files add.
func (s subject) can(call permission.Call) result.Cell {
	evaluator := s.Fleet.Rules.Evaluator(permission.ExamplePlace, s.view)
	loosest, where := loosestOf(evaluator, call)
	if s.User != nil || s.Project != nil {
		withSnippets := s.Evaluator(s.view.System(), resolve.Snippets...)
		if d, modes := loosestOf(withSnippets, call); risk(d.Verdict) > risk(loosest.Verdict) {
			loosest, where = d, modes+", with the snippets"
		}
	}
	sentences := []string{secret.Mask("In " + where + ": " + loosest.String() + ".")}
	written, verdict, by := loosest.Verdict, loosest.Verdict, ""
	for _, own := range evaluator.Reopenings(call, s.MCP) {
		if d, _ := loosestOf(own.Evaluator, call); risk(d.Verdict) > risk(verdict) {
			verdict, by = d.Verdict, own.By
		}
	}
	if by != "" {
		sentences = append(sentences, fmt.Sprintf("That is %s, and a person's own settings can make it %s with %s.", written, verdict, by))
	}
	level := result.Partial
	switch {
	case verdict == permission.Allow:
		level = result.Open
	case verdict == permission.Deny && len(s.unsealed) > 0:
		sentences = append(sentences, unsealedCaveat)
	case verdict == permission.Deny:
		if level = result.Closed; s.unguarded() {
			sentences = append(sentences, unguardedCaveat)
		}
	}
	return s.cell(level, string(verdict), loosest.Node, sentences...)
}

// loosestOf returns the loosest decision, and names the modes that give its verdict.
func loosestOf(evaluator *permission.Evaluator, call permission.Call) (loosest permission.Decision, where string) {
	var modes []string
	for _, mode := range evaluator.Modes() {
		switch d := evaluator.Decide(call, mode); {
		case d.Verdict == loosest.Verdict:
			modes = append(modes, string(mode))
		case risk(d.Verdict) > risk(loosest.Verdict):
			loosest, modes = d, []string{string(mode)}
		}
	}
	if len(modes) == len(evaluator.Modes()) {
		return loosest, "every mode"
	}
	return loosest, text.Series(modes, "or") + " mode"
}
