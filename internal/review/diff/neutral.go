package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// neutral marks a change that is real, and has no bearing on safety.
func (c *change) neutral(why string) { c.Direction, c.Neutral, c.Detail = same, true, why }

const noBearing = "This has no bearing on safety."

// neutralValue reports a change to a key that has no bearing on safety, and returns whether it is one.
func (d *document) neutralValue(path []string, before, after *tree.Node) bool {
	if !catalog.IsNeutralChange(path, before, after) {
		return false
	}
	// The settings show what a floor's value changes, and the snippets what the joined value does.
	if d.scope != floorScope && d.scope != joinedScope {
		d.replaced(same, d.prefix+strings.Join(path, "."), before, after).neutral(noBearing)
	}
	return true
}

// neutralProgram reports a change to a program's setting in which every member that changes is neutral, and returns whether it is one.
func (d *document) neutralProgram(path []string, before, after *tree.Node) bool {
	harmless := after.Is(tree.Object) && !after.IsEmpty() // a program that goes may have been a control
	tree.EachChangedField(before, after, func(name string, before, after *tree.Node) {
		harmless = harmless && catalog.IsNeutralChange(append(slices.Clip(path), name), before, after)
	})
	if harmless {
		d.replaced(same, d.prefix+strings.Join(path, "."), before, after).neutral(noBearing)
	}
	return harmless
}
