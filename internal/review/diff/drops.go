package diff

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// dropID is a dropped key and its entry. The entry is "" if the whole key is dropped.
// An entry of any protect list is also indexed under the key "protect".
type dropID struct{ key, entry string }

// blameDrops points each change that a drop causes at the drop's line, since the dropped entry's own line did not change.
func (p *pair) blameDrops() {
	drops := map[bool]map[dropID]*tree.Node{true: dropped(p.before), false: dropped(p.after)}
	if len(drops[true])+len(drops[false]) == 0 {
		return
	}
	for i := range p.changes {
		change := &p.changes[i]
		old := !change.Old
		ids := []dropID{{change.Key, change.entry.String()}}
		if change.standsFor("protect") {
			ids = append(ids, dropID{"protect", change.derived.Entry})
		}
		if change.standsFor(resolve.BanKey) {
			ids = append(ids, dropID{resolve.BanKey, change.derived.Entry})
		}
		for key := change.Key; key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
			ids = append(ids, dropID{key, ""})
		}
		for _, id := range ids {
			if drop := drops[old][id]; drop != nil && drops[!old][id] == nil {
				change.Cause = cause{drop.Origin, old}.place()
				break
			}
		}
	}
}

// dropped indexes a profile's drops.
func dropped(p *resolve.Profile) map[dropID]*tree.Node {
	index := map[dropID]*tree.Node{}
	var inherited *tree.Node // the protect block that the drop acts on
	var visit func(key string, spec *tree.Node)
	visit = func(key string, spec *tree.Node) {
		if spec.IsTrue() {
			index[dropID{key, ""}] = spec
			for _, list := range inherited.Members() {
				for _, entry := range list.Value.Entries() {
					if key == "protect" || key == "protect."+list.Name {
						index[dropID{"protect", entry.String()}] = spec
					}
				}
			}
		}
		for _, entry := range spec.Entries() {
			index[dropID{key, entry.String()}] = entry
			if strings.HasPrefix(key, "protect.") {
				index[dropID{"protect", entry.String()}] = entry
			}
		}
		for _, field := range spec.Members() {
			visit(tree.JoinKey(key, field.Name), field.Value)
		}
	}
	for _, ancestor := range p.Lineage() {
		for _, drop := range ancestor.Drops() {
			inherited = ancestor.Inherited().Protect
			visit("", drop)
		}
	}
	inherited = p.HandedDown().Protect
	for _, e := range p.Exceptions {
		visit("", e.Drop)
	}
	return index
}
