package diff

import (
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// blameDrops moves each change that a drop causes to the drop's line. An entry that is dropped
// is still written where it always was, and so is one that is dropped no longer.
func (p *pair) blameDrops() {
	drops := map[bool]map[[2]string]*tree.Node{true: dropped(p.before), false: dropped(p.after)}
	if len(drops[true])+len(drops[false]) == 0 {
		return
	}
	for i := range p.changes {
		change := &p.changes[i]
		old := !change.Old
		_, entry, _ := strings.Cut(change.Summary, " ")
		ids := [][2]string{{change.Key, entry}, {"protect", strings.TrimPrefix(change.Derived, "protect ")}}
		for key := change.Key; key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
			ids = append(ids, [2]string{key, ""})
		}
		for _, id := range ids {
			if drop := drops[old][id]; drop != nil && drops[!old][id] == nil {
				change.Cause = cause{drop.Origin, old}.place()
				break
			}
		}
	}
}

// dropped indexes a profile's drops by key and entry. The entry is "" where the whole key goes.
func dropped(p *resolve.Profile) map[[2]string]*tree.Node {
	index := map[[2]string]*tree.Node{}
	var visit func(key string, spec *tree.Node)
	visit = func(key string, spec *tree.Node) {
		if spec.IsTrue() {
			index[[2]string{key, ""}] = spec
		}
		for _, entry := range spec.Entries() {
			index[[2]string{key, entry.String()}] = entry
			if strings.HasPrefix(key, "protect.") {
				index[[2]string{"protect", entry.String()}] = entry
			}
		}
		for _, field := range spec.Members() {
			visit(join(key, field.Name), field.Value)
		}
	}
	for _, ancestor := range p.Lineage() {
		visit("", ancestor.Source.Drop)
	}
	for _, e := range p.Exceptions {
		visit("", e.Drop)
	}
	return index
}
