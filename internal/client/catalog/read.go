package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Read checks a document as the client does. It returns every fault, and what the client keeps: nil if it rejects the whole file.
// Unknown keys, and keys that the scope cannot set, are kept. The text of permission rules is not checked.
func Read(scope Scope, settings *tree.Node) (kept *tree.Node, faults []Fault) {
	if settings == nil {
		return nil, nil
	}
	r := reader{scope: scope}
	kept = r.value(place{entry: Root(), types: Root().Types, field: tree.Field{Value: settings}})
	r.settle(0, Loss{Extent: LosesFile})
	if slices.ContainsFunc(r.faults, func(f Fault) bool { return f.Loss.Extent == LosesFile }) {
		return nil, r.faults
	}
	for _, fault := range r.faults {
		for _, key := range fault.Loss.Withheld {
			kept = withhold(kept, key)
		}
	}
	return kept, r.faults
}

// ReadServers returns the faults of the servers of managed-mcp.json, which are given by name.
func ReadServers(servers *tree.Node) []Fault {
	Root() // which attaches the servers' rules too
	r := reader{scope: Managed}
	r.value(place{entry: ServerRoot(), types: ServerRoot().Types, key: ServersName, depth: 1, field: tree.Field{Value: servers}})
	return r.faults
}

// place is a value with its position in the document.
type place struct {
	entry  *Entry
	types  []Type
	key    string
	field  tree.Field
	holder *tree.Node
	depth  int // 1 for a top-level key
	// isEntry is set for an entry of a list, or of a map whose members have no line in the catalog.
	isEntry bool
	// inBlock is set for a field of a block, and for its entries.
	inBlock bool
	// These hold below the place too: a guarding event, a key that the scope cannot set, a key that hides stray hooks.
	guarded, unread, unsearched bool
}

// below returns the place of a field or entry, with what it inherits.
func (p place) below(field tree.Field) place {
	p.field, p.depth = field, p.depth+1
	return p
}

type reader struct {
	scope  Scope
	strict bool // managed settings are read with none of a managed file's allowances
	faults []Fault
}

func (r *reader) about(object *tree.Node) situation {
	return situation{managed: r.scope == Managed && !r.strict, object: object}
}

// note records a fault that costs nothing.
func (r *reader) note(p place, kind FaultKind, problem, remedy string) *Fault {
	r.faults = append(r.faults, Fault{Kind: kind, Key: p.key, Entry: p.entry, Field: p.field, Problem: problem, Remedy: remedy})
	return &r.faults[len(r.faults)-1]
}

// refuse records a fault whose cost is still pending. The nearest enclosing value that the client can drop settles it.
func (r *reader) refuse(p place, kind FaultKind, problem, remedy string) *Fault {
	fault := r.note(p, kind, problem, remedy)
	fault.pending, fault.grave = true, p.guarded
	return fault
}

func (r *reader) settle(from int, loss Loss) {
	for i := range r.faults[from:] {
		if fault := &r.faults[from+i]; fault.pending {
			fault.pending, fault.Loss = false, loss
		}
	}
}

// value returns what the client keeps of a value, or nil.
func (r *reader) value(p place) *tree.Node {
	from := len(r.faults)
	kept := r.check(p)
	if len(r.faults) == from {
		return kept
	}
	s, pending := r.about(p.holder), false
	if p.isEntry {
		s.object = p.field.Value
	}
	for _, fault := range r.faults[from:] {
		pending, s.grave = pending || fault.pending, s.grave || fault.pending && fault.grave
	}
	if !pending {
		return kept
	}
	if p.entry.rule(ruleUnchecked, p.isEntry, s) != nil {
		r.settle(from, Loss{says: "The client keeps the file, but the value cannot work."})
		return p.field.Value
	}
	loss, stops := p.loss(s)
	if !stops {
		return kept
	}
	r.settle(from, loss)
	return loss.Instead
}

func (r *reader) check(p place) *tree.Node {
	if meant, converts := r.convert(p); converts {
		if meant == nil {
			return nil
		}
		p.field.Value = meant
	}
	value := p.field.Value
	form, fits := Match(p.types, value.Kind)
	switch {
	case !fits:
		r.wrongType(p)
		return value
	case value.Kind == tree.Object:
		return r.object(p, form)
	}
	r.limits(p)
	if value.Kind == tree.List {
		return r.list(p, form)
	}
	return value
}

func (r *reader) wrongType(p place) {
	value, want := p.field.Value, Describe(p.types)
	if choices := p.entry.Choices(); len(choices) > 0 && p.types[0].Kind == tree.String {
		want = `"` + strings.Join(choices, `" or "`) + `"`
	}
	fault := r.refuse(p, WrongType, fmt.Sprintf("has %s where it takes %s", value.Kind, Describe(p.types)), "Write "+want+".")
	if inHooks(p.key) {
		fault.grave = p.mistypedHooksAreGrave()
	}
}

func (r *reader) list(p place, form Type) *tree.Node {
	list, from := p.field.Value, len(r.faults)
	below := p.below(tree.Field{})
	below.types, below.isEntry, below.inBlock = form.Elements, true, p.inBlock && !p.isEntry
	items := lists.Collect(list.Items, func(item *tree.Node) *tree.Node {
		below.field.Value = item
		return r.value(below)
	})
	if slices.Equal(items, list.Items) {
		return list
	}
	// A list that is left with nothing counts as unreadable.
	if withheld := p.withheld(r.about(p.holder)); len(items) == 0 && withheld != nil {
		r.faults[from].Loss.Withheld = withheld
	}
	changed := *list
	changed.Items = items
	return &changed
}

func (r *reader) object(p place, form Type) *tree.Node {
	object := p.field.Value
	s := r.about(object)
	r.fields(p, s)
	if p.entry.rule(ruleSettings, false, s) != nil {
		r.embedded(p)
		return object
	}
	kept, takes, isBlock := object, p.entry.rule(ruleTakes, false, s), p.entry.rule(ruleBlock, false, s) != nil
	for _, field := range object.Fields {
		below := p.below(field)
		below.key, below.holder = tree.JoinKey(p.key, field.Name), object
		child := p.entry.Child(field.Name)
		switch {
		case child == nil && !p.entry.Closed():
			below.types, below.isEntry, below.inBlock = form.Elements, true, false
		case child == nil, len(p.entry.Values) > 0 && !slices.Contains(p.entry.Values, field.Name):
			r.unknown(below, p)
			continue
		case takes != nil && !slices.Contains(takes.list, field.Name):
			tag, _, _ := strings.Cut(takes.when[0], "=")
			r.note(below, UnknownKey, fmt.Sprintf("is not read where %s is %s", tag, object.Get(tag)), "Remove it.")
			continue
		default:
			below.entry, below.types, below.isEntry, below.inBlock = child, child.Types, false, isBlock
			if !r.enter(&below) {
				kept = kept.With(nil, field.Name)
				continue
			}
		}
		if value := r.value(below); value != field.Value {
			kept = kept.With(value, field.Name)
		}
	}
	return kept
}

// embedded records the faults of a value that is itself a managed document. The enclosing key's rules decide what a fatal one costs.
func (r *reader) embedded(p place) {
	inner := reader{scope: Managed, strict: true}
	inner.value(place{entry: Root(), types: Root().Types, field: tree.Field{Value: p.field.Value}})
	for _, fault := range inner.faults {
		if fault.Key = p.key + "." + fault.Key; fault.Loss.Key != "" {
			fault.Loss.Key = p.key + "." + fault.Loss.Key
		}
		r.faults = append(r.faults, fault)
	}
}

// enter applies the rules about a key itself, and reports whether the client goes on to read its value.
func (r *reader) enter(p *place) bool {
	if !p.unread && !p.entry.ReadIn(r.scope) {
		r.note(*p, WrongScope, fmt.Sprintf("is ignored in %s settings", r.scope), "").Names = p.entry.Scopes
		p.unread = true
	}
	for _, rule := range p.entry.rules {
		switch rule.name {
		case ruleGuards:
			p.guarded = slices.Contains(rule.list, p.field.Name)
		case ruleUnchecked:
			p.inBlock = p.inBlock && p.field.Value.Kind == tree.Null
		case ruleUnsearched:
			p.unsearched = true
		case ruleYields:
			if other := p.holder.Get(rule.argument); other != nil && other.Kind != tree.Null {
				r.note(*p, UnknownKey, "is not read beside "+rule.argument, "It is another name for that key. Move its entries there.")
				return false
			}
		}
	}
	return true
}

// unknown records a field that the object at parent does not have.
func (r *reader) unknown(p, parent place) {
	fault := r.note(p, UnknownKey, "", "")
	switch stray := p.holdsStrayHook(); {
	case stray && inHooks(p.key):
		fault.pending, fault.grave = true, true
	case stray && r.scope != Managed:
		fault.Loss = Loss{Extent: LosesFile}
		fault.Loss.says = "The client takes it for a hook that it cannot load, which voids the whole file, denies included."
	default:
		fault.pending = parent.entry.rule(ruleClosed, false, r.about(nil)) != nil
	}
}
