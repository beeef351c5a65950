package catalog

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Shift says which way a change moves what the agent can do. Floors, diff and lint all take it from here.
type Shift string

// The shifts. Only Stricter and Same promise that nothing was loosened.
const (
	Looser       Shift = "looser"
	Mixed        Shift = "mixed"
	Unclassified Shift = "unclassified"
	Stricter     Shift = "stricter"
	Same         Shift = "same"
)

// Shifts lists them, loosest first.
var Shifts = []Shift{Looser, Mixed, Unclassified, Stricter, Same}

// ShiftOf returns the shift of a change by which strictness rises that much.
func ShiftOf(rise int) Shift {
	switch {
	case rise > 0:
		return Stricter
	case rise < 0:
		return Looser
	}
	return Same
}

// MayLoosen reports whether the change could let the agent do more.
func (s Shift) MayLoosen() bool { return s != Stricter && s != Same }

// Loosens reports whether the change is known to.
func (s Shift) Loosens() bool { return s == Looser || s == Mixed }

// Reversed returns the shift of undoing the change.
func (s Shift) Reversed() Shift {
	switch s {
	case Looser:
		return Stricter
	case Stricter:
		return Looser
	}
	return s
}

// Gain returns the shift of adding an entry to the key's list, or a member to its map.
func (e *Entry) Gain() Shift {
	switch {
	case e.Has(Restricts):
		return Stricter
	case e.Has(Grants), e.Has(Allowlist):
		return Looser
	}
	return Unclassified
}

// Ordered reports whether the catalog lists the key's values from loose to strict.
func (e *Entry) Ordered() bool { return e != nil && strings.Contains(e.Direction, "<") }

func (e *Entry) order() []string {
	if !e.Ordered() {
		return nil
	}
	return strings.Split(e.Direction, "<")
}

// IsLoosest reports whether a value spells the loosest of an ordered key's.
func (e *Entry) IsLoosest(value *tree.Node) bool { return slices.Index(e.order(), value.Text) == 0 }

// IsStrictest reports whether a value spells the strictest of an ordered key's.
func (e *Entry) IsStrictest(value *tree.Node) bool {
	order := e.order()
	return len(order) > 0 && value.Text == order[len(order)-1]
}

// IsDefault reports whether a value spells what an ordered key is while no file sets it.
func (e *Entry) IsDefault(value *tree.Node) bool { return value.Text == e.defaultValue() }

func (e *Entry) defaultValue() string {
	if e.Default == "" && e.Direction == "false<true" {
		return "false"
	}
	return e.Default
}

// Compare returns the shift from one scalar value of the key to another, in a document of that scope. Either may be
// absent. It is Unclassified where the key has no order, or a value has no place in it.
func (e *Entry) Compare(scope Scope, before, after *tree.Node) Shift {
	switch {
	case e.Ordered():
		from, knownBefore := e.rank(scope, before)
		if to, knownAfter := e.rank(scope, after); knownBefore && knownAfter {
			return ShiftOf(to - from)
		}
	case !e.Has(Present) && !e.Has(Minimum):
		return Unclassified
	case before == nil && e.TakesEffect(after):
		return Stricter
	case after == nil && e.TakesEffect(before):
		return Looser
	case e.Has(Minimum) && e.TakesEffect(before) && e.TakesEffect(after):
		return ShiftOf(CompareVersions(after.Text, before.Text))
	}
	return Unclassified
}

// rank places a value of an ordered key, in half steps. An absent value is half a step looser than
// its default where a person may loosen it, and between the extremes if the default is unknown.
func (e *Entry) rank(scope Scope, value *tree.Node) (rank int, known bool) {
	order := e.order()
	if value != nil {
		at := slices.Index(order, value.Text)
		return 2 * at, at >= 0 && (value.Kind == tree.Bool) == slices.Contains(order, "true")
	}
	switch at := slices.Index(order, e.defaultValue()); {
	case at < 0:
		return 1, len(order) == 2
	case at > 0 && scope == Managed && e.ReadIn(User):
		return 2*at - 1, true
	default:
		return 2 * at, true
	}
}

// TakesEffect reports whether the client honours a value of a key that is stricter for being set.
func (e *Entry) TakesEffect(value *tree.Node) bool {
	if e.Is(NamesRelease) {
		return IsVersion(value.Str())
	}
	return value != nil && (e.Choices() == nil || slices.Contains(e.Choices(), value.Str()))
}

// OnlyRestricts reports whether no entry of the key's list can grant anything. A hook can approve calls too.
func (e *Entry) OnlyRestricts() bool { return e.Has(Restricts) && !strings.HasPrefix(e.Path, KeyHooks) }

// CanOnlyTighten reports whether setting the key to what a value spells loosens nothing, whatever else is set.
func (e *Entry) CanOnlyTighten(value *tree.Node) bool {
	switch {
	case e.DiscardsRestrictions():
		return false
	case e.OnlyRestricts():
		return value.Kind == tree.List
	case e.Has(Minimum):
		return IsVersion(value.Text)
	case e.Has(Present):
		return value.Text == Disable || value.IsTrue()
	}
	return e.IsStrictest(value)
}

// modesByFreedom runs from the mode that approves least to the one that approves most.
var modesByFreedom = []Mode{DontAsk, Default, AcceptEdits, Auto, Bypass}

// CompareModes returns the shift from starting sessions in one mode to starting them in another. Plan asks before every
// edit, yet reads anywhere and sends commands to the classifier: it is stricter than Auto, and mixed beside the modes below.
func CompareModes(from, to Mode) Shift {
	i, j, auto := slices.Index(modesByFreedom, from), slices.Index(modesByFreedom, to), slices.Index(modesByFreedom, Auto)
	switch {
	case from == to:
		return Same
	case i >= 0 && j >= 0:
		return ShiftOf(i - j)
	case from == Plan && j >= auto:
		return Looser
	case to == Plan && i >= auto:
		return Stricter
	case from == Plan && j >= 0, to == Plan && i >= 0:
		return Mixed
	}
	return Unclassified
}
