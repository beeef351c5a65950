// Package floor checks that a profile keeps its own floor and those of its ancestors.
// A floor is broken by loosening one of its values (keys.go), by adding what is not known to be safe (closed.go),
// by a safe-looking addition that gets round it (sidedoors.go), or by changing an approved fragment (whole.go).
package floor

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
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
	// taken are the subject's fragments that the holder is the highest to approve. kept is the floor with their settings.
	taken []resolve.Taken
	kept  *tree.Node
	// ofFragment is set while the floor being checked is an approved fragment's, and the holder its approver.
	ofFragment bool
	result     resolve.Documents // the subject's, with every exception but the holder's own
	joined     *tree.Node        // the result's settings, as the client joins them
	hosts      catalog.HostSet   // the floor's, once they are needed
	*outcome
}

// outcome is what the checks of one profile find.
type outcome struct {
	// refused has the finding for each refused addition, so that one that breaks several floors is reported once.
	refused    map[written]*refusal
	fragments  []resolve.Taken // all that the profile has
	findings   diag.List
	allowances []Allowance
}

// Check returns the ways in which a profile breaks a floor, and notes on what a person's own settings can undo.
// An abstract profile is checked only through its descendants.
func Check(p *resolve.Profile) diag.List { return run(p).findings }

// Allowances returns the profile's additions that an approved fragment or delegate allows, once for each floor.
func Allowances(p *resolve.Profile) []Allowance { return run(p).allowances }

func run(p *resolve.Profile) *outcome {
	found := &outcome{refused: map[written]*refusal{}}
	if !p.Resolved || p.Abstract() || !withinNegationLimit(p, &found.findings) {
		return found
	}
	found.fragments = p.Taken()
	view := sync.OnceValue(func() *client.View { return p.View(catalog.AnySystem) })
	for _, holder := range lists.Filter(p.Lineage(), (*resolve.Profile).HasFloor) {
		c := newCheck(holder, p, p.Without(holder), found)
		for _, part := range holder.Floors {
			c.stays(part)
		}
		c.forbidden()
		c.fragmentsStayWhole()
		c.negations(c.floor)
		c.hooksRun()
		c.pluginsLoad()
		if holder != p {
			c.additions()
			c.admittedVariables()
			c.files()
			c.seal()
		}
		c.noteReopenings(view(), c.floor, catalog.Root(), "")
		c.noteUnlockable(view())
	}
	checkEnforcement(p, found)
	checkBans(p, &found.findings)
	return found
}

func newCheck(holder, subject *resolve.Profile, result resolve.Documents, found *outcome) *check {
	c := &check{holder: holder, subject: subject, floor: holder.Source.Floor, result: result, joined: result.Joined(), outcome: found}
	c.kept = c.floor
	for _, fragment := range found.fragments {
		if fragment.Approver == holder {
			c.taken, c.kept = append(c.taken, fragment), catalog.Root().Merge(c.kept, fragment.Managed)
		}
	}
	return c
}

// stays checks that the subject keeps one part of the holder's floor.
func (c *check) stays(part *resolve.Floor) {
	rules := c.holder.HandedDown().Guard.Get("rule")
	if part.Approver != nil {
		docs := c.subject.Without(part.Approver)
		c = &check{
			holder: part.Approver, subject: c.subject, floor: c.floor, ofFragment: true,
			result: docs, joined: docs.Joined(), outcome: c.outcome,
		}
		for _, own := range part.Guard.Get("rule").Members() {
			rules = rules.With(own.Value, own.Name)
		}
	}
	c.keys(part.Settings, c.result.Managed, c.joined, catalog.Root(), nil)
	for _, kind := range part.Protect.Members() {
		c.entriesStay(kind.Value, c.result.Protect.Get(kind.Name), "protect."+kind.Name)
	}
	c.guard(part.Guard, rules)
}

// reported reports whether some floor already refuses the value, or an entry of it.
func (c *check) reported(value *tree.Node) bool {
	return slices.ContainsFunc(value.Items, c.reported) || c.findings.Reports(floorViolation, value.Pos)
}

// violation reports a fault at the descendant's line and points at the floor's.
func (c *check) violation(at tree.Pos, floor *tree.Node, key, summary string, args ...any) diag.Draft {
	against, label, relaxes := fmt.Sprintf("the floor of %q", c.holder.Name), "the floor", "that floor"
	advice := "Remove this, or ask the owners of %q for an exception."
	if c.ofFragment {
		against, label, relaxes = "the approved "+floor.Owner, "the fragment", "the fragment"
		advice = "An approved fragment is taken whole. Remove this, or ask the owners of %q for an exception, " +
			"or to approve a fragment that includes this one and makes the change."
	}
	finding := c.findings.Add(floorViolation, at, "%s, against %s", fmt.Sprintf(summary, args...), against).Key(key).See(floor.Pos, label).
		Detail(advice, c.holder.Name)
	if own := c.subject.Source.Exceptions; len(own) > 0 && c.subject != c.holder {
		finding.See(own[0].Pos, fmt.Sprintf("an exception relaxes %s only if it is written in %q", relaxes, c.holder.Name))
	}
	return finding
}

func (c *check) forbidden() {
	for _, entry := range c.holder.Source.Forbid.Entries() {
		c.forbid(entry, "", c.joined.With(c.result.MCP, serversKey))
	}
}

// forbid reports the outermost keys below an object that an entry of forbid names.
func (c *check) forbid(entry *tree.Node, above string, object *tree.Node) {
	for _, field := range object.Members() {
		if key := tree.JoinKey(above, field.Name); resolve.NamesKey(entry.Text, key) {
			c.violation(field.Value.Pos, entry, key, "%s is forbidden but set", key)
		} else {
			c.forbid(entry, key, field.Value)
		}
	}
}

// droppedAt finds the drop that removed a key or one of its entries, the nearest to the subject first.
func (c *check) droppedAt(key string, entry *tree.Node) tree.Pos {
	drops := lists.FlatMap(c.subject.Lineage(), (*resolve.Profile).Drops)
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
		if item := lists.Find(spec.Entries(), func(item *tree.Node) bool { return tree.Equal(item, entry) }); item != nil {
			return item.Pos
		}
	}
	return c.subject.Source.Pos
}
