// Package floor checks that a profile keeps its own floor and those of its ancestors.
// A floor is broken by loosening one of its values, or through a side door: an addition that gets round it (sidedoors.go).
package floor

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	floorViolation = diag.Define("floor-violation", diag.Error)
	floorReopened  = diag.Define("floor-can-be-reopened", diag.Note)
)

// check compares one profile, the subject, with one floor. The holder is the profile that wrote the floor.
type check struct {
	holder, subject *resolve.Profile
	floor           *tree.Node
	result          resolve.Documents // the subject's, with every exception but the holder's own
	joined          *tree.Node        // the result's settings, as the client joins them
	hosts           catalog.HostSet   // the floor's, once they are needed
	*outcome
}

// outcome is what the checks of one profile find.
type outcome struct {
	// refused has the finding for each refused addition, so that one that breaks several floors is reported once.
	refused    map[*tree.Node]diag.Draft
	findings   diag.List
	allowances []Allowance
}

// Check returns the ways in which a profile breaks a floor, and notes on what a person's own settings can undo.
// An abstract profile is checked only through its descendants.
func Check(p *resolve.Profile) diag.List { return run(p).findings }

// Allowances returns the profile's additions that an approved fragment or delegate allows, once for each floor.
func Allowances(p *resolve.Profile) []Allowance { return run(p).allowances }

func run(p *resolve.Profile) *outcome {
	found := &outcome{refused: map[*tree.Node]diag.Draft{}}
	if !p.Resolved || p.Abstract() || !withinNegationLimit(p, &found.findings) {
		return found
	}
	view := sync.OnceValue(func() *client.View { return p.View(catalog.AnySystem) })
	for _, holder := range p.Lineage() {
		if !holder.HasFloor() {
			continue
		}
		c := newCheck(holder, p, p.Without(holder), found)
		for _, floor := range holder.Floors {
			c.keys(floor, c.result.Managed, c.joined, catalog.Root(), nil)
		}
		c.forbidden()
		for _, kind := range holder.Source.Protect.Members() {
			c.entriesStay(kind.Value, c.result.Protect.Get(kind.Name), "protect."+kind.Name)
		}
		c.guard()
		c.negations()
		c.hooksRun()
		c.pluginsLoad()
		if holder != p {
			c.checkSideDoors()
			c.files()
			c.seal()
		}
		c.noteReopenings(view(), c.floor, catalog.Root(), "")
		c.noteUnlockable(view())
	}
	checkEnforcement(p, found)
	return found
}

func newCheck(holder, subject *resolve.Profile, result resolve.Documents, found *outcome) *check {
	return &check{holder: holder, subject: subject, floor: holder.Source.Floor, result: result, joined: result.Joined(), outcome: found}
}

// reported reports whether some floor already refuses the value, or an entry of it.
func (c *check) reported(value *tree.Node) bool {
	return slices.ContainsFunc(value.Items, c.reported) || c.findings.Reports(floorViolation, value.Pos)
}

// violation reports a fault at the descendant's line and points at the floor's.
func (c *check) violation(at tree.Pos, floor *tree.Node, key, summary string, args ...any) diag.Draft {
	finding := c.findings.Add(floorViolation, at, "%s, against the floor of %q", fmt.Sprintf(summary, args...), c.holder.Name).
		Key(key).See(floor.Pos, "the floor").
		Detail("Remove this, or ask the owners of %q for an exception.", c.holder.Name)
	if own := c.subject.Source.Exceptions; len(own) > 0 && c.subject != c.holder {
		finding.See(own[0].Pos, fmt.Sprintf("an exception relaxes that floor only if it is written in %q", c.holder.Name))
	}
	return finding
}

func (c *check) forbidden() {
	for _, key := range c.holder.Source.Forbid.Entries() {
		value := c.joined.Lookup(key.Text)
		if rest, isMCP := strings.CutPrefix(key.Text+".", serversKey+"."); isMCP {
			value = c.result.MCP.Get(strings.FieldsFunc(rest, func(r rune) bool { return r == '.' })...)
		}
		if value != nil {
			c.violation(value.Pos, key, key.Text, "%s is forbidden but set", key.Text)
		}
	}
}

// droppedAt finds the drop that removed a key or one of its entries, the nearest to the subject first.
func (c *check) droppedAt(key string, entry *tree.Node) tree.Pos {
	var drops []*tree.Node
	for _, p := range c.subject.Lineage() {
		drops = append(drops, p.Drops()...)
	}
	for _, e := range c.subject.Exceptions {
		if e.Holder != c.holder {
			drops = append(drops, e.Drop)
		}
	}
	for _, spec := range slices.Backward(drops) {
		for name := range strings.SplitSeq(key, ".") {
			if spec = spec.Get(name); spec.IsTrue() {
				return spec.Pos
			}
		}
		for _, item := range spec.Entries() {
			if tree.Equal(item, entry) {
				return item.Pos
			}
		}
	}
	return c.subject.Source.Pos
}

// Total is the sum of the floors that a profile and its ancestors set for their descendants. An absent part is nil.
type Total struct {
	// Settings are the floors, with the deny rules that protect stands for.
	Settings                                       *tree.Node
	ProtectedEnv, Guard, Forbid, Delegate, Approve *tree.Node
}

// TotalOf sums the floors of a profile and its ancestors. The profile may be nil.
func TotalOf(holder *resolve.Profile) (t Total) {
	var plain *catalog.Entry
	var protection []*tree.Node
	for _, p := range holder.Lineage() {
		s := p.Source
		t.Settings = stack(catalog.Root(), t.Settings, s.Floor)
		t.ProtectedEnv, t.Guard = plain.Merge(t.ProtectedEnv, s.Protect.Get("env")), plain.Merge(t.Guard, s.Guard)
		t.Forbid, t.Delegate = plain.Merge(t.Forbid, s.Forbid), plain.Merge(t.Delegate, s.Delegate)
		t.Approve = plain.Merge(t.Approve, s.Approve)
		for _, path := range resolve.ProtectedPaths(s.Protect) {
			protection = append(protection, tree.NewStrings(resolve.Protecting(path.Entry), path.Rules()...).Items...)
		}
	}
	if len(protection) > 0 {
		rules := tree.NewList(protection[0].Origin, protection...)
		t.Settings = catalog.Root().Merge(t.Settings, (*tree.Node)(nil).Set(catalog.KeyDeny, rules))
	}
	return t
}

// stack merges a floor into its ancestors' floors. Where both limit a list of grants, the inner list replaces the outer.
func stack(entry *catalog.Entry, outer, inner *tree.Node) *tree.Node {
	switch {
	case inner.Is(tree.List) && entry.Gain() == result.Looser:
		return inner
	case !inner.Is(tree.Object) || !outer.Is(tree.Object):
		return entry.Merge(outer, inner)
	}
	for _, field := range inner.Fields {
		outer = outer.With(stack(entry.Child(field.Name), outer.Get(field.Name), field.Value), field.Name)
	}
	return outer
}
