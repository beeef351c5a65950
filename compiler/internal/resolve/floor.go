package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	floorViolation = diag.Define("floor-violation", diag.Error)
	floorReopened  = diag.Define("floor-can-be-reopened", diag.Note)
)

// floorCheck holds one profile's result against the floor of one holder.
type floorCheck struct {
	holder  *Profile
	floor   *tree.Node
	subject *Profile
	result  Documents  // with every exception but the holder's own
	joined  *tree.Node // the result's settings, as the client joins them
}

// HasFloor reports whether the profile holds its descendants to anything.
func (p *Profile) HasFloor() bool {
	s := p.Source
	return s.Floor != nil || s.Protect != nil || s.Guard != nil || s.Forbid != nil
}

func (p *Profile) checkFloors() {
	if !p.withinNegationLimit() {
		return
	}
	for _, holder := range p.Lineage() {
		if !holder.HasFloor() {
			continue
		}
		c := &floorCheck{holder: holder, floor: holder.Source.Floor, subject: p, result: p.Documents}
		if slices.ContainsFunc(p.Exceptions, func(e Exception) bool { return e.Holder == holder }) {
			c.result = p.relaxed(holder, &diag.List{})
		}
		c.joined = c.result.Joined()
		c.keys(c.floor, c.result.Managed, c.joined, client.Root(), "")
		c.forbidden()
		for _, kind := range holder.Source.Protect.Members() {
			c.entriesStay(kind.Value, c.result.Protect.Get(kind.Name), "protect."+kind.Name)
		}
		c.guard()
		c.negations()
		if holder != p {
			c.sideDoors()
		}
		p.noteReopenings(c.floor, client.Root(), "")
	}
}

// violation reports a fault at the descendant's line and points at the floor's.
func (c *floorCheck) violation(at tree.Pos, floor *tree.Node, key, summary string, args ...any) diag.Draft {
	return c.subject.final.Add(floorViolation, at, "%s, against the floor of %q", fmt.Sprintf(summary, args...), c.holder.Name).
		Key(key).See(floor.Pos, "the floor").
		Detail("Remove this, or ask the owners of %q for an exception.", c.holder.Name)
}

// keys checks an object of the floor. What must stay is sought in the managed settings,
// since a snippet enforces nothing; what must not come is sought in the joined ones.
func (c *floorCheck) keys(floor, managed, joined *tree.Node, parent *client.Entry, prefix string) {
	for _, field := range floor.Members() {
		want, entry, key := field.Value, parent.Child(field.Name), prefix+field.Name
		got, all := managed.Get(field.Name), joined.Get(field.Name)
		switch order := entry.Order(); {
		case want == got && got == all:
		case want.Kind == tree.Object && (len(want.Fields) > 0 || got != nil):
			c.keys(want, got, all, entry, key+".")
			if entry.Has(client.Grants) {
				c.noNewKeys(want, all, key)
			}
		case entry.Has(client.Restricts) && (got.IsTrue() || want.IsFalse()):
		case entry.Has(client.Restricts) && want.Kind == tree.List && (got == nil || got.Kind == tree.List):
			c.entriesStay(want, got, key)
		case got == nil && len(order) > 0 && want.Text == order[0]:
		case got == nil:
			c.violation(c.droppedAt(key, nil), want, key, "%s is dropped", key)
		case (entry.Has(client.Grants) || entry.Has(client.Allowlist)) && want.Kind == tree.List:
			c.ceiling(want, got, all, key)
		default:
			c.pinned(want, got, all, entry, key)
		}
	}
}

func (c *floorCheck) entriesStay(want, got *tree.Node, key string) {
	for _, entry := range tree.Missing(want, got) {
		c.violation(c.droppedAt(key, entry), entry, key, "%s loses %s", key, entry)
	}
}

func (c *floorCheck) ceiling(want, got, all *tree.Node, key string) {
	for _, entry := range tree.Missing(all, want) {
		if !client.IsNegation(entry.Str()) {
			c.violation(entry.Pos, want, key, "%s gains %s", key, entry)
		}
	}
	// A "!" entry narrows the grants before it, so it must stay, and stay after them.
	for i, entry := range want.Items {
		if !client.IsNegation(entry.Str()) {
			continue
		}
		kept := lastIndex(got, entry.Text)
		if kept < 0 {
			c.violation(c.droppedAt(key, entry), entry, key, "%s loses %s", key, entry)
			continue
		}
		for _, granted := range want.Items[:i] {
			again := lastIndex(got, granted.Text)
			if again > kept && lastIndex(want, granted.Text) < i && Cancels(entry.Text, granted.Text) {
				c.violation(got.Items[again].Pos, entry, key, "%s repeats %s after %s, which undoes it", key, granted, entry)
			}
		}
	}
	if strings.HasPrefix(key, "autoMode.") && len(got.Items) == 0 && len(want.Items) > 0 && want.Find(client.Defaults) == nil {
		c.violation(c.droppedAt(key, want.Items[0]), want, key, "%s is emptied, which brings the built-in entries back", key)
	}
}

func lastIndex(list *tree.Node, text string) int {
	for i, item := range slices.Backward(list.Entries()) {
		if item.Str() == text {
			return i
		}
	}
	return -1
}

func (c *floorCheck) noNewKeys(want, all *tree.Node, key string) {
	for _, field := range all.Members() {
		if want.Get(field.Name) == nil {
			c.violation(field.At, want, key, "%s gains %q", key, field.Name)
		}
	}
}

func (c *floorCheck) pinned(want, got, all *tree.Node, entry *client.Entry, key string) {
	if stricter, ordered := entry.CompareStrictness(got, want); ordered {
		if stricter < 0 {
			c.violation(got.Pos, want, key, "%s is loosened from %s to %s", key, want, got)
		}
		return
	}
	if want.Kind == tree.List && got.Kind == tree.List && !entry.Has(client.Sequence) && !strings.HasSuffix(key, ".args") {
		c.entriesStay(want, got, key)
		for _, added := range tree.Missing(all, want) {
			c.violation(added.Pos, want, key, "%s is pinned but gains %s", key, added)
		}
	} else if !tree.Equal(want, got) {
		c.violation(got.Pos, want, key, "%s is pinned but changes", key)
	}
}

func (c *floorCheck) forbidden() {
	for _, key := range c.holder.Source.Forbid.Entries() {
		value := c.joined.Lookup(key.Text)
		if rest, isMCP := strings.CutPrefix(key.Text+".", "mcp."); isMCP {
			value = c.result.MCP.Get(strings.FieldsFunc(rest, func(r rune) bool { return r == '.' })...)
		}
		if value != nil {
			c.violation(value.Pos, key, key.Text, "%s is forbidden but set", key.Text)
		}
	}
}

// droppedAt finds the drop that removed a key or one of its entries, the nearest to the subject first.
func (c *floorCheck) droppedAt(key string, entry *tree.Node) tree.Pos {
	var drops []*tree.Node
	for _, p := range c.subject.Lineage() {
		drops = append(drops, p.Source.Drop)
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

// checkFloorKeys validates the names in delegate and forbid.
func (p *Profile) checkFloorKeys(extraKeys *tree.Node) {
	s := p.Source
	for _, key := range slices.Concat(s.Delegate.Entries(), s.Forbid.Entries()) {
		entry := client.Root()
		if key.Text == "mcp" || strings.HasPrefix(key.Text, "mcp.") || extraKeys.Find(key.Text) != nil {
			continue
		}
		for name := range strings.SplitSeq(key.Text, ".") {
			known := entry.ChildNames()
			if entry.Child("*") != nil {
				known = entry.Choices()
			}
			if len(known) > 0 && !slices.Contains(known, name) {
				p.declared.Add(unknownName, key.Pos, "there is no settings key %q", key.Text).Detail("%s", text.Suggest(name, known))
				break
			}
			entry = entry.Child(name)
		}
	}
	if s.Delegate != nil && !p.HasFloor() {
		p.declared.Add(noEffect, s.Delegate.Pos, "delegate does nothing in a profile with no floor").
			Detail("It opens a side door of this profile's own floor. Move it beside the floor that is in the way.")
	}
}

// noteReopenings names the lock for each part of a floor that a person's own files can undo.
func (p *Profile) noteReopenings(floor *tree.Node, parent *client.Entry, prefix string) {
	for _, field := range floor.Members() {
		entry, key := parent.Child(field.Name), prefix+field.Name
		if entry == nil {
			continue
		}
		if entry.Lock != "" && !field.Value.IsTrue() && !p.Managed.Lookup(entry.Lock).IsTrue() {
			p.final.Add(floorReopened, field.At, "a person's own settings can get round the floor's %s", key).Key(key).
				Detail("A floor binds profiles, and the client joins every settings file on the machine. Set %s = true to close this.", entry.Lock)
		}
		p.noteReopenings(field.Value, entry, key+".")
	}
}
