package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// mostJudged bounds the moves whose profiles are compared. The others, which have the fewest hosts, are unclassified.
const mostJudged = 1_000

// moves reports who changes profile. Unless all is set, it keeps to moves from or to the named profiles.
func (f *fleets) moves(before, after *assign.Plan, names []string, all bool) (moves []result.Move, found changes) {
	moved := slices.DeleteFunc(assign.Moves(before, after), func(m *assign.Move) bool {
		return !all && !slices.Contains(names, m.From) && !slices.Contains(names, m.To)
	})
	slices.SortStableFunc(moved, func(a, b *assign.Move) int { return b.Hosts - a.Hosts })
	judged := parallel.Map(moved[:min(len(moved), mostJudged)], func(m *assign.Move) verdict { return f.judge(m, before == nil) })
	for i, m := range moved {
		v := verdict{unclassified, "There are too many moves to compare each."}
		if i < len(judged) {
			v = judged[i]
		}
		moves = append(moves, result.Move{From: m.From, To: m.To, Direction: v.direction, Groups: m.Groups, Hosts: m.Hosts})
		who := text.Count(m.Hosts, "host") + " move"
		switch m.Hosts {
		case 0:
			who = text.Some(m.Who) + " would move"
		case 1:
			who += "s"
		}
		if m.Hosts > 0 && len(m.Who) > 0 {
			v.why = "The rules change for " + text.Some(m.Who) + ". " + v.why
		}
		change := found.add(v.direction, result.MoveKey, cause{tree.Origin{Pos: m.At}, m.Old}, "%s from %s to %s: %s",
			who, cmp.Or(m.From, "no profile"), cmp.Or(m.To, "no profile"), v.direction)
		change.Detail, change.Neutral = strings.TrimSpace(v.why), v.direction == same
	}
	return moves, found
}

type verdict struct {
	direction result.Direction
	why       string
}

// judge says which way a move goes. isFirst is set if the old policy had no assignments.
func (f *fleets) judge(m *assign.Move, isFirst bool) verdict {
	from, to := f.before.Profile(m.From), f.after.Profile(m.To)
	switch {
	case to == nil:
		systems := lists.Filter(catalog.Systems, func(system catalog.System) bool { return slices.Contains(m.Systems, system) })
		names := text.Series(lists.Map(systems, catalog.System.Name), "or")
		return verdict{looser, "They get no more builds on " + cmp.Or(names, "their system") + "."}
	case !readable(to) || from != nil && !readable(from):
		return verdict{unclassified, "One of the profiles cannot be read."}
	case assign.NeedsBoundary(to) && (from == nil || !assign.NeedsBoundary(from)):
		return verdict{looser, m.To + " is only safe on an isolated machine, and nothing here checks that they are."}
	case from == nil && isFirst:
		return verdict{unclassified, "The old policy does not say what they ran."}
	case from == nil:
		return verdict{stricter, ""}
	}
	found := f.onMachines(from, to, m.Systems)
	v := verdict{direction: found.direction()}
	mayLoosen := lists.Filter(found.effective(), func(c result.Change) bool { return c.Direction.MayLoosen() })
	loosenings := lists.Map(mayLoosen, func(c result.Change) string { return c.Key + " " + text.Clip(c.Summary, 60) })
	if len(loosenings) == 0 {
		return v
	}
	const mostShown = 3
	v.why = "What may loosen: " + strings.Join(loosenings[:min(len(loosenings), mostShown)], "; ")
	if len(loosenings) > mostShown {
		v.why += fmt.Sprintf("; and %d more", len(loosenings)-mostShown)
	}
	v.why += "."
	// Two profiles nearly always differ both ways in small things. Those never make up for a main control, nor hide behind one.
	switch lost, gained := controlsBetween(from, to, m.Systems); {
	case lost != nil && gained == nil:
		return verdict{looser, "They lose " + text.Series(lost, "and") + "."}
	case gained != nil && lost == nil:
		v.why = "The main controls of " + m.To + " are stricter. " + v.why
	}
	return v
}

// sharedSystems returns those of the systems that both profiles are for. AnySystem stands for all.
func sharedSystems(a, b *resolve.Profile, systems []catalog.System) []catalog.System {
	return lists.Filter(a.TargetSystems(), func(system catalog.System) bool {
		return slices.Contains(b.TargetSystems(), system) &&
			(slices.Contains(systems, system) || slices.Contains(systems, catalog.AnySystem))
	})
}

// onMachines compares what two profiles put on a machine, and not their floors, tests or targets.
func (f *fleets) onMachines(from, to *resolve.Profile, systems []catalog.System) (found changes) {
	shared := sharedSystems(from, to, systems)
	if len(shared) == 0 {
		found.add(unclassified, "targets", is(to.Source.Origin), "are for other systems")
	}
	for _, system := range shared {
		p := f.on(system, from, to)
		p.installed()
		found = append(found, p.changes...)
	}
	found = lists.UniqueBy(found, change.id)
	found.redact()
	return found
}

// controlsBetween names the main controls that only the first profile has, and those that only the second has.
func controlsBetween(from, to *resolve.Profile, systems []catalog.System) (lost, gained []string) {
	for _, system := range sharedSystems(from, to, systems) {
		old, now := from.On(system).View(system).Controls(), to.On(system).View(system).Controls()
		lost = append(lost, lists.Filter(old, func(name string) bool { return !slices.Contains(now, name) })...)
		gained = append(gained, lists.Filter(now, func(name string) bool { return !slices.Contains(old, name) })...)
	}
	return lists.Unique(lost), lists.Unique(gained)
}

// Outranks reports whether one profile of a policy is plainly stricter than another: it has all of the other's main controls
// and more, or else differs only by tightening.
func Outranks(strict, loose *resolve.Profile) bool {
	if !readable(strict) || !readable(loose) {
		return false
	}
	anywhere := []catalog.System{catalog.AnySystem}
	if lost, gained := controlsBetween(loose, strict, anywhere); lost != nil || gained != nil {
		return lost == nil
	}
	return (&fleets{before: loose.Fleet, after: strict.Fleet}).onMachines(loose, strict, anywhere).direction() == stricter
}
