package diff

import (
	"encoding/json"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/review"
)

// scouts is the number of profiles, of those that one change reaches, in which its witness is
// sought afresh. The others only confirm what those found, unless it does not hold for them.
const scouts = 16

var verdictsByFreedom = []permission.Verdict{permission.Deny, permission.Ask, permission.Classifier, permission.Allow}

// freedom ranks a verdict from strict to loose. It is negative for unknown.
func freedom(verdict permission.Verdict) int { return slices.Index(verdictsByFreedom, verdict) }

// leap ranks a witness by how far its verdict moves. It is 0 for none.
func leap(w *review.Witness) int {
	if w == nil {
		return 0
	}
	distance := freedom(permission.Verdict(w.After)) - freedom(permission.Verdict(w.Before))
	return max(distance, -distance)
}

// judges decide calls under the two policies.
type judges struct{ before, after *permission.Policy }

// evidence is a call, and its verdicts in one mode.
type evidence struct {
	call          permission.Call
	mode          permission.Mode
	before, after permission.Verdict
}

// search returns the first call whose verdict moves in that direction, or nil. For mixed it may move either way.
func (j judges) search(calls []permission.Call, modes []permission.Mode, direction review.Direction) *evidence {
	for _, mode := range modes {
		for _, call := range calls {
			before, after := j.before.Decide(call, mode).Verdict, j.after.Decide(call, mode).Verdict
			moved := byStrictness(freedom(before) - freedom(after))
			if freedom(before) >= 0 && freedom(after) >= 0 && moved != same && (moved == direction || direction == mixed) {
				return &evidence{call, mode, before, after}
			}
		}
	}
	return nil
}

// modes returns the modes that both policies permit, the one that sessions start in first.
func (j judges) modes(p *probe, anyCall permission.Call) []permission.Mode {
	if p.mode != "" {
		return []permission.Mode{p.mode}
	}
	var modes []permission.Mode
	for _, mode := range append([]permission.Mode{j.after.Decide(anyCall, "").Mode}, j.after.Modes()...) {
		if slices.Contains(j.before.Modes(), mode) && !slices.Contains(modes, mode) {
			modes = append(modes, mode)
		}
	}
	return modes
}

// shared is one change, whichever profiles it reaches.
type shared struct {
	review.Cause
	key, summary string
	direction    review.Direction
}

func (c *change) shared() shared { return shared{c.Cause, c.Key, c.Summary, c.Direction} }

// inquiry is the search for one profile's witnesses.
type inquiry struct {
	profile string
	changes []*change
}

// findWitnesses gives the changes their witnesses. Each is confirmed on both sides of its own profile.
func (f *fleets) findWitnesses(names []string, found []changes) {
	scouting, confirming, reached := make([]inquiry, len(names)), make([]inquiry, len(names)), map[shared]int{}
	for i, name := range names {
		scouting[i].profile, confirming[i].profile = name, name
		for j := range found[i] {
			change, round := &found[i][j], &scouting[i]
			if change.probe == nil || change.Direction == same || change.Direction == unclassified {
				continue
			}
			if reached[change.shared()]++; reached[change.shared()] > scouts {
				round = &confirming[i]
			}
			round.changes = append(round.changes, change)
		}
	}
	leads := map[shared][]permission.Call{}
	for i, all := range parallel.Map(scouting, func(in inquiry) []*evidence { return f.inquire(in, nil) }) {
		for j, e := range all {
			id := scouting[i].changes[j].shared()
			if e != nil && !slices.ContainsFunc(leads[id], func(call permission.Call) bool { return call.String() == e.call.String() }) {
				leads[id] = append(leads[id], e.call)
			}
		}
	}
	parallel.Each(confirming, func(in inquiry) { f.inquire(in, leads) })
}

// inquire sets the witness of each change, and returns the evidence for each, nil where there is none.
// Given leads, it passes over a change that has none.
func (f *fleets) inquire(in inquiry, leads map[shared][]permission.Call) []*evidence {
	all, bySnippets := make([]*evidence, len(in.changes)), map[bool]judges{}
	for i, change := range in.changes {
		p, known := change.probe, leads[change.shared()]
		if leads != nil && len(known) == 0 {
			continue
		}
		j, built := bySnippets[p.snippets]
		if !built {
			j = judges{f.before.Profile(in.profile).Policy(resolve.SnippetsIf(p.snippets)...), f.after.Profile(in.profile).Policy(resolve.SnippetsIf(p.snippets)...)}
			bySnippets[p.snippets] = j
		}
		direction := change.Direction
		if direction == mixed {
			direction = looser
		}
		if len(known) > 0 {
			all[i] = j.search(known, j.modes(p, known[0]), direction)
		}
		if all[i] == nil {
			calls := p.calls()
			if len(calls) == 0 {
				continue
			}
			if all[i] = j.search(calls, j.modes(p, calls[0]), direction); all[i] == nil && change.Detail == "" && p.mode == "" {
				change.Detail = "No example changes its verdict, though other calls may. " + calls[0].String() + " is now " + describe(j.after.Decide(calls[0], ""))
			}
		}
		if all[i] != nil {
			change.Witness = all[i].witness(in.profile, p.snippets)
		}
	}
	return all
}

func describe(d permission.Decision) string { return string(d.Verdict) + ": " + d.String() + "." }

func (e *evidence) witness(profile string, snippets bool) *review.Witness {
	input, _ := json.Marshal(e.call.Complete(permission.ExamplePlace).Input) // each value is JSON already
	w := &review.Witness{
		Tool: e.call.Tool, Input: input, Mode: string(e.mode), Before: string(e.before), After: string(e.after),
		Call: e.call.String(), Profile: profile,
	}
	if snippets {
		w.With = []string{"user", "project"}
	}
	return w
}
