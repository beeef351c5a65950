package assign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Move is all who have one profile before a change and another after it. From or To is empty for none.
type Move struct {
	From, To string
	// Hosts counts those of the inventory. Groups and Who are what the rules alone move, whether or not any host is there yet.
	Hosts       int
	Groups, Who []string
	// Systems are those of the hosts, with AnySystem for one that is unknown.
	Systems []catalog.System
	// At is the line that causes it. Old is set if that is in the old policy.
	At  tree.Pos
	Old bool
}

// noRule is the position of no rule, after all the others.
const noRule = maxBlocks

type mover struct {
	before, after *Plan
	moves         map[[2]string]*Move
}

// Moves returns the moves between two usable plans, in order of their profiles. Either plan may be nil.
// A host that only one inventory has is not a move, unless it is new and gets a profile that needs a boundary.
func Moves(before, after *Plan) []*Move {
	m := mover{before, after, map[[2]string]*Move{}}
	for _, system := range catalog.Systems {
		m.byRules(system)
	}
	m.byHosts()
	for _, move := range m.moves {
		move.Groups = append([]string{}, slices.Compact(slices.Sorted(slices.Values(move.Groups)))...)
		move.Who = slices.Compact(slices.Sorted(slices.Values(move.Who)))
	}
	return slices.SortedFunc(maps.Values(m.moves), func(a, b *Move) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
}

func (m mover) add(from, to string, system catalog.System, at tree.Pos, old bool) *Move {
	move := m.moves[[2]string{from, to}]
	if move == nil {
		move = &Move{From: from, To: to, At: at, Old: old}
		m.moves[[2]string{from, to}] = move
	}
	if !slices.Contains(move.Systems, system) {
		move.Systems = append(move.Systems, system)
	}
	return move
}

func (m mover) byHosts() {
	hosts := m.after
	if hosts == nil || hosts.Inventory == nil {
		hosts = m.before
	}
	if hosts == nil || hosts.Inventory == nil {
		return
	}
	// A host that only gains or loses its domain is the same host.
	renamed := map[string]inventory.Host{}
	for i := 0; m.before != nil && i < len(m.before.Placed); i++ {
		if old := m.before.Inventory.Hosts[i]; hosts.Inventory.Find(old.Name) < 0 {
			renamed[inventory.FirstLabel(old.Name)] = old
		}
	}
	var bounded parallel.Memo[string, bool]
	for _, host := range hosts.Inventory.Hosts {
		old, isNew := host, m.before != nil && m.before.Inventory.Find(host.Name) < 0
		if earlier, found := renamed[inventory.FirstLabel(host.Name)]; isNew && found {
			old, isNew = earlier, false
		}
		from, to := m.before.profileOf(old), m.after.profileOf(host)
		if isNew && to != "" && bounded.Get(to, func() bool { return NeedsBoundary(m.after.Fleet.Profile(to)) }) {
			from = ""
		} else if isNew && m.before.Inventory != nil {
			continue
		}
		if from != to {
			m.add(from, to, host.System, hosts.Row(host.Line), hosts == m.before).Hosts++
		}
	}
}

// profileOf returns the profile of a host from either inventory, or "". p may be nil.
func (p *Plan) profileOf(host inventory.Host) string {
	if p == nil {
		return ""
	} else if i := p.Inventory.Find(host.Name); i >= 0 {
		return p.Placed[i].Profile
	}
	return p.Place(host).Profile
}

// byRules finds every move that some host on that system could make.
//
// A host's first rule is the earliest of the first rules of its traits. So one trait decides its old profile and one its new,
// and it is enough to try each trait alone, and each two that the old and the new rules put in opposite orders.
func (m mover) byRules(system catalog.System) {
	sides, traits := [2]*index{newIndex(nil, false), newIndex(nil, false)}, []trait{anyName}
	for i, p := range []*Plan{m.before, m.after} {
		if p != nil {
			sides[i] = p.general
		}
		for _, s := range sides[i].selectors {
			traits = append(traits, traitsOf(s)...)
		}
	}
	classes := map[[2]int][]trait{} // by their first rule on each side
	for _, t := range traits {
		var first [2]int
		for i, side := range sides {
			first[i] = append(side.on(system, side.meeting(true, t, anyName)), noRule)[0]
		}
		classes[first] = append(classes[first], t)
	}
	firsts := slices.SortedFunc(maps.Keys(classes), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	alone := map[*Move]bool{}
	for _, first := range firsts {
		if move := m.between(first[0], first[1], system); move != nil {
			alone[move] = true
			for _, t := range classes[first] {
				move.name(t)
			}
		}
	}
	for i, a := range firsts {
		for _, b := range firsts[i+1:] {
			if a[0] == b[0] || a[1] <= b[1] {
				continue
			}
			if x, y, possible := together(classes[a], classes[b]); possible {
				if move := m.between(a[0], b[1], system); move != nil && !alone[move] {
					move.name(x, y)
				}
			}
		}
	}
}

// between records the move of a host that changes from one rule to another. It returns nil if that is no move.
func (m mover) between(old, now int, system catalog.System) *Move {
	var from, to string
	var at tree.Pos
	if old != noRule {
		from, at = m.before.profileBy(old, system), m.before.Block.Rules[old].Label.Pos
	}
	// Blame the new rule, unless the host only falls through to it.
	fallsThrough := now == noRule || old != noRule && m.after.Rules[now].TakesAll() && !m.before.Rules[old].TakesAll()
	if now != noRule {
		if to = m.after.profileBy(now, system); !fallsThrough {
			at = m.after.Block.Rules[now].Label.Pos
		}
	}
	if from == to {
		return nil
	}
	return m.add(from, to, system, at, fallsThrough)
}

// name adds whoever has one trait, or both of two.
func (move *Move) name(traits ...trait) {
	who := traits[0].String()
	if len(traits) == 2 {
		who += " with " + traits[1].String()
	} else if traits[0] == anyName {
		who = "everyone else"
	}
	move.Who = append(move.Who, who)
	for _, t := range traits {
		if t.role == inventory.Groups {
			move.Groups = append(move.Groups, t.text)
		}
	}
}

// together returns a trait of each list that one host can have at once. It has any groups and users, but only one name.
func together(first, second []trait) (a, b trait, possible bool) {
	for _, a := range first {
		for _, b := range second {
			if a.role != inventory.Name || b.role != inventory.Name || (a.isPattern() || b.isPattern()) && pattern.Overlap(a.text, b.text) {
				return a, b, true
			}
		}
	}
	return a, b, false
}
