package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// A witness is searched for in at most mostSearches of the profiles that a change reaches, and at most searchBudget times in all.
// The other profiles first try the witnesses that were found there.
const mostSearches, searchBudget = 16, 2000

// isBetterWitness reports whether w shows more than other: a looser verdict for a loosening, or else a larger change. Either may be nil.
func isBetterWitness(w, other *result.Witness) bool {
	if w == nil || other == nil {
		return w != nil
	}
	freedom := func(verdict string) int { return permission.Verdict(verdict).Freedom() }
	moved, otherMoved := freedom(w.After)-freedom(w.Before), freedom(other.After)-freedom(other.Before)
	if moved > 0 && w.After != other.After {
		return freedom(w.After) > freedom(other.After)
	}
	// Every prompt is a denial in dontAsk, so changes in two modes cannot be compared.
	return w.Mode == other.Mode && max(moved, -moved) > max(otherMoved, -otherMoved)
}

// move is a call whose verdict differs between the two policies. Its Witness has only the mode and verdicts until it is chosen.
type move struct {
	result.Witness
	call permission.Call
}

// evaluators decide calls on the two sides.
type evaluators struct {
	before, after *permission.Evaluator
	shared        *permission.Cache
}

func (p *pair) evaluators(snippets bool) evaluators {
	with := resolve.SnippetsIf(snippets)
	return evaluators{p.before.Evaluator(p.system, with...), p.after.Evaluator(p.system, with...), &p.rules}
}

// moves yields the calls whose verdict moves in that direction, mode by mode. For mixed it may move either way.
func (p evaluators) moves(calls []permission.Call, modes []catalog.Mode, direction result.Direction) iter.Seq[*move] {
	return func(yield func(*move) bool) {
		requests := make([][2]*permission.Request, len(calls))
		for _, mode := range modes {
			for i, call := range calls {
				if requests[i][0] == nil {
					requests[i] = [2]*permission.Request{p.shared.Request(p.before, call), p.shared.Request(p.after, call)}
				}
				before, after := requests[i][0].In(mode).Verdict, requests[i][1].In(mode).Verdict
				moved := result.DirectionOf(before.Freedom() - after.Freedom())
				known := before != permission.Unknown && after != permission.Unknown
				if known && moved != same && (moved == direction || direction == mixed) &&
					!yield(&move{result.Witness{Mode: string(mode), Before: string(before), After: string(after)}, call}) {
					return
				}
			}
		}
	}
}

// first returns the first of the moves, or nil.
func (p evaluators) first(calls []permission.Call, modes []catalog.Mode, direction result.Direction) *move {
	for w := range p.moves(calls, modes, direction) {
		return w
	}
	return nil
}

// search returns the first move for a tightening, and the one with the loosest verdict for a loosening. It may return nil.
func (p evaluators) search(calls []permission.Call, modes []catalog.Mode, direction result.Direction) (best *move) {
	if direction != looser {
		return p.first(calls, modes, direction)
	}
	var oddity *move // a move that frees nothing
	for w := range p.moves(calls, modes, direction) {
		switch {
		case best != nil && best.After == string(permission.Allow) && best.Mode != w.Mode:
			return best
		case best != nil && !isBetterWitness(&w.Witness, &best.Witness):
		case p.after.Freedom(w.call, catalog.Mode(w.Mode)) > p.before.Freedom(w.call, catalog.Mode(w.Mode)):
			best = w
		default:
			oddity = cmp.Or(oddity, w)
		}
	}
	return cmp.Or(best, oddity)
}

// modesByUse puts the modes that people work in before the others.
var modesByUse = []catalog.Mode{catalog.Default, catalog.AcceptEdits, catalog.Auto, catalog.Plan, catalog.DontAsk, catalog.Bypass}

// modes returns the modes to try: those that both policies permit, the one that sessions start in first.
func (p evaluators) modes(probe *probe) []catalog.Mode {
	if probe.mode != "" {
		return []catalog.Mode{probe.mode}
	}
	modes := lists.Unique(append([]catalog.Mode{p.after.StartingMode("")}, modesByUse...))
	return lists.Filter(modes, func(mode catalog.Mode) bool { return p.before.Permits(mode) && p.after.Permits(mode) })
}

// witnessJob is the changes of one profile that want a witness.
type witnessJob struct {
	profile string
	changes []*change
}

// findWitnesses gives the changes their witnesses. Each is confirmed on both sides of its own profile.
func (f *fleets) findWitnesses(names []string, found []changes) {
	searching, confirming, reached := make([]witnessJob, len(names)), make([]witnessJob, len(names)), map[changeID]int{}
	distinct := lists.Count(slices.Concat(found...), change.id)
	searches := min(mostSearches, max(1, searchBudget/(len(distinct)+1)))
	for i, name := range names {
		searching[i].profile, confirming[i].profile = name, name
		for j := range found[i] {
			change, job := &found[i][j], &searching[i]
			if change.probe == nil || change.Direction == same || change.Direction == unclassified {
				continue
			}
			if reached[change.id()]++; reached[change.id()] > searches {
				job = &confirming[i]
			}
			job.changes = append(job.changes, change)
		}
	}
	parallel.Each(searching, func(job witnessJob) { f.setWitnesses(job, nil) })
	proven := map[changeID][]*move{}
	for _, job := range searching {
		for _, change := range job.changes {
			id, w := change.id(), change.Witness
			if w != nil && !slices.ContainsFunc(proven[id], func(known *move) bool { return known.Call == w.Call }) {
				proven[id] = append(proven[id], &move{*w, change.call})
			}
		}
	}
	parallel.Each(confirming, func(job witnessJob) { f.setWitnesses(job, proven) })
}

// setWitnesses finds the witnesses for one profile, trying the proven calls first.
// If proven is not nil, changes that have none there are skipped.
func (f *fleets) setWitnesses(job witnessJob, proven map[changeID][]*move) {
	type setting struct {
		system   catalog.System
		snippets bool
	}
	built := map[setting]evaluators{}
	for _, change := range job.changes {
		known, snippets := proven[change.id()], change.probe.snippets
		if proven != nil && len(known) == 0 {
			continue
		}
		where := setting{change.system, snippets}
		if _, found := built[where]; !found {
			built[where] = f.on(change.system, f.before.Profile(job.profile), f.after.Profile(job.profile)).evaluators(snippets)
		}
		if w := built[where].witness(change, known); w != nil {
			w.Tool, w.Call, w.Profile, w.System = w.call.Tool, w.call.String(), job.profile, string(change.system)
			w.Input, _ = json.Marshal(w.call.Complete(permission.ExamplePlace).Input) // each value is JSON already
			if snippets {
				w.With = []string{string(catalog.User), string(catalog.Project)}
			}
			change.Witness, change.call = &w.Witness, w.call
		}
	}
}

// witness searches the known calls and then the probe's. If it finds nothing, it says so in the change's detail.
func (p evaluators) witness(change *change, known []*move) *move {
	modes, direction := p.modes(change.probe), change.Direction
	if direction == mixed {
		direction = looser
	}
	proven := lists.Map(known, func(m *move) permission.Call { return m.call })
	if len(known) == 1 && slices.Contains(modes, catalog.Mode(known[0].Mode)) {
		w := p.first(proven, []catalog.Mode{catalog.Mode(known[0].Mode)}, direction)
		if w != nil && w.Before == known[0].Before && w.After == known[0].After {
			return w
		}
	}
	if w := p.search(proven, modes, direction); w != nil {
		return w
	}
	calls := change.probe.calls()
	if strings.HasPrefix(change.Key, "guard.") {
		calls = append(calls, pastRules(calls)...)
	}
	w := p.search(calls, modes, direction)
	if w == nil && len(calls) > 0 && change.Detail == "" && change.probe.mode == "" {
		now := p.after.Decide(calls[0], "")
		change.Detail = fmt.Sprintf("No example changes its verdict, though other calls may. %s is now %s: %s.", calls[0], now.Verdict, now)
	}
	return w
}
