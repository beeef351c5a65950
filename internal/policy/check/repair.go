package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// repairs are the mechanical changes that a run proposes. Each makes a restriction work as it is written:
// none grants anything, reaches further or guesses.
type repairs struct {
	values map[*tree.Node][]*tree.Node // what takes a value's place; several only in a list
	keys   map[*tree.Node]string       // where the key that holds a value belongs
}

// Repair returns a document with every mechanical fault mended, and those faults. Values that stay keep their positions.
func Repair(layer client.Layer, extraKeys []string) (_ *tree.Node, mended diag.List) {
	// One repair can uncover another, as when a list reaches its right key.
	const mostRounds = 4
	layer.Settings = joinRepeats(layer.Settings, catalog.Root())
	for range mostRounds {
		r := propose(layer, extraKeys)
		proposed := r.repairs
		if len(proposed.values)+len(proposed.keys) == 0 {
			break
		}
		mended = append(mended, lists.Filter(r.List, func(d result.Diagnostic) bool { return d.Fixable })...)
		moved := map[string]*tree.Node{}
		layer.Settings = proposed.apply(layer.Settings, "", moved)
		for _, key := range slices.Sorted(maps.Keys(moved)) {
			layer.Settings = layer.Settings.Set(key, catalog.Lookup(key).Merge(layer.Settings.Lookup(key), moved[key]))
		}
	}
	return layer.Settings, mended
}

// ValueRepairs returns what Repair would first put in the place of each faulty value. There are several only for a list's entry.
func ValueRepairs(layer client.Layer) map[*tree.Node][]*tree.Node {
	return propose(layer, nil).repairs.values
}

func propose(layer client.Layer, extraKeys []string) *run {
	r := &run{Stack: Stack{Layers: client.Stack{layer}, Existing: true, ExtraKeys: extraKeys}}
	r.repairs = &repairs{map[*tree.Node][]*tree.Node{}, map[*tree.Node]string{}}
	return r.all()
}

// apply returns the node with the repairs made. A value that belongs under another parent is removed, and added to moved.
func (p *repairs) apply(node *tree.Node, prefix string, moved map[string]*tree.Node) *tree.Node {
	if others := p.values[node]; others != nil {
		return others[0]
	}
	mended := *node
	mended.Items, mended.Fields = nil, nil
	for _, item := range node.Items {
		if others := p.values[item]; others != nil {
			mended.Items = append(mended.Items, others...)
		} else {
			mended.Items = append(mended.Items, p.apply(item, prefix, moved))
		}
	}
	for _, field := range node.Fields {
		key, moves := p.keys[field.Value]
		name, sameParent := strings.CutPrefix(key, prefix)
		switch {
		case !moves:
			field.Value = p.apply(field.Value, prefix+field.Name+".", moved)
		case sameParent && !strings.Contains(name, ".") && node.Get(name) == nil && mended.Get(name) == nil:
			field.Name = name
		default:
			moved[key] = catalog.Lookup(key).Merge(moved[key], field.Value)
			continue
		}
		mended.Fields = append(mended.Fields, field)
	}
	return &mended
}

// joinRepeats merges a restricting list with the earlier lists under the same key, which JSON would discard.
func joinRepeats(node *tree.Node, entry *catalog.Entry) *tree.Node {
	joined := *node
	joined.Fields = node.MapMembers(func(field tree.Field) *tree.Node { return joinRepeats(field.Value, entry.Child(field.Name)) })
	for entry.OnlyRestricts() && joined.Kind == tree.List && joined.Overrode.Is(tree.List) {
		joined.Items, joined.Overrode = slices.Concat(tree.Missing(joined.Overrode, &joined), joined.Items), joined.Overrode.Overrode
	}
	return &joined
}

// replace marks a finding as fixable by putting others in the value's place. It does nothing if one of them is nil.
func (r *run) replace(finding diag.Draft, value *tree.Node, others ...*tree.Node) {
	if !r.Existing || slices.Contains(others, nil) {
		return
	}
	if finding.Fixable(); r.repairs != nil {
		r.repairs.values[value] = others
	}
}

// move marks a finding as fixable by moving the field to the key that was meant, if it can only tighten there.
func (s *shapeCheck) move(finding diag.Draft, field tree.Field, meant string) {
	entry, present := catalog.Lookup(meant), s.Settings.Lookup(meant)
	isRead := entry != nil && entry.Path == meant && entry.ReadIn(s.Scope)
	if !s.Existing || s.Settings == nil || !isRead || !entry.CanOnlyTighten(field.Value) ||
		!text.OneSlip(tree.LastName(field.Name), tree.LastName(meant)) {
		return
	}
	if present != nil && (present.Kind != tree.List || slices.ContainsFunc(field.Value.Strings(), catalog.IsNegation)) {
		return
	}
	for parent := meant; strings.Contains(parent, "."); {
		parent = parent[:strings.LastIndexByte(parent, '.')]
		if above := s.Settings.Lookup(parent); above != nil && !above.Is(tree.Object) {
			return
		}
	}
	if finding.Fixable(); s.repairs != nil {
		s.repairs.keys[field.Value] = meant
	}
}

// strictForm returns what a value of the wrong type plainly means, if that tightens, or else nil.
func strictForm(value *tree.Node, entry *catalog.Entry) *tree.Node {
	switch {
	case entry == nil:
		return nil
	case slices.Equal(entry.Values, []string{catalog.Disable}) && value.IsTrue():
		return tree.NewString(catalog.Disable, value.Origin)
	case value.Kind == tree.String && entry.Type == "boolean" && entry.CanOnlyTighten(value):
		return tree.NewBool(value.Text == "true", value.Origin)
	case value.Kind == tree.String && entry.Type == "array<string>" && entry.OnlyRestricts():
		return tree.NewList(value.Origin, value)
	}
	return nil
}

// Revived reports the grants in a file that the client ignores now, and would read once it is repaired.
// unparsed is set if the file has a JSON syntax error that the repair removes.
func Revived(layer client.Layer, unparsed bool, extraKeys []string) (findings diag.List) {
	if !unparsed && !isVoid(layer) {
		return nil
	}
	if layer.Settings, _ = Repair(layer, extraKeys); isVoid(layer) {
		return nil
	}
	var grants []string
	var first *tree.Node
	add := func(value *tree.Node, count int, what string) {
		if count > 0 {
			grants, first = append(grants, what), cmp.Or(first, value)
		}
	}
	allow, directories := layer.Settings.Lookup(catalog.KeyAllow), layer.Settings.Lookup(catalog.KeyDirectories)
	hooks := len(catalog.HooksIn(layer.Settings))
	add(allow, len(allow.Entries()), text.Count(len(allow.Entries()), "allow rule"))
	add(directories, len(directories.Entries()), "the additional directories")
	add(layer.Settings.Get(catalog.KeyHooks), hooks, text.Count(hooks, "hook"))
	if mode, written := catalog.ModeIn(layer.Settings); written != nil && mode != catalog.Default {
		add(written, 1, "the default mode "+written.String())
	}
	if first != nil {
		findings.Add(diag.RevivesGrants, first.Pos, "mending this file brings %s to life", text.Series(grants, "and")).
			Detail("The client uses nothing in it until it is mended. Check that you still want what it grants.")
	}
	return findings
}
