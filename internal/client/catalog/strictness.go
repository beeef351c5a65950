package catalog

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Gain returns the direction of adding an entry to the key's list, or a member to its map.
func (e *Entry) Gain() result.Direction {
	switch {
	case e.Has(Restricts):
		return result.Stricter
	case e.Has(Grants), e.Has(Allowlist):
		return result.Looser
	}
	return result.Unclassified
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
	return e.Ordered() && value.Text == lists.Last(e.order())
}

// IsDefault reports whether a value spells what an ordered key is while no file sets it.
func (e *Entry) IsDefault(value *tree.Node) bool { return value.Text == e.DefaultValue() }

// DefaultValue returns what an ordered key is while no file sets it, or "" if that is not known.
func (e *Entry) DefaultValue() string {
	if e.Default == "" && e.Direction == "false<true" {
		return "false"
	}
	return e.Default
}

// Compare returns the direction from one scalar value of the key to another, in a document of that scope. Either may be
// absent. It is Unclassified where the key has no order, or a value has no place in it.
func (e *Entry) Compare(scope Scope, before, after *tree.Node) result.Direction {
	switch {
	case e.Ordered():
		from, knownBefore := e.rank(scope, before)
		if to, knownAfter := e.rank(scope, after); knownBefore && knownAfter {
			return result.DirectionOf(to - from)
		} else if before == nil && e.IsStrictest(after) {
			return result.Stricter
		} else if after == nil && e.IsStrictest(before) {
			return result.Looser
		}
	case !e.Has(Present) && !e.Has(Minimum):
		return result.Unclassified
	case before == nil && e.TakesEffect(after):
		return result.Stricter
	case after == nil && e.TakesEffect(before):
		return result.Looser
	case e.Has(Minimum) && e.TakesEffect(before) && e.TakesEffect(after):
		return result.DirectionOf(CompareVersions(after.Text, before.Text))
	}
	return result.Unclassified
}

// rank gives a value of an ordered key its place in the order, counting in twos.
// An absent value ranks one below its default if a person may loosen it, and in the middle if the default is unknown.
func (e *Entry) rank(scope Scope, value *tree.Node) (rank int, known bool) {
	order := e.order()
	if value != nil {
		at := slices.Index(order, value.Text)
		return 2 * at, at >= 0 && (value.Kind == tree.Bool) == slices.Contains(order, "true")
	}
	switch at := slices.Index(order, e.DefaultValue()); {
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

// CompareModes returns the direction from starting sessions in one mode to starting them in another. Plan asks before every
// edit, yet reads anywhere and sends commands to the classifier: it is stricter than Auto, and mixed beside the modes below.
func CompareModes(from, to Mode) result.Direction {
	i, j, auto := slices.Index(modesByFreedom, from), slices.Index(modesByFreedom, to), slices.Index(modesByFreedom, Auto)
	switch {
	case from == to:
		return result.Same
	case i >= 0 && j >= 0:
		return result.DirectionOf(i - j)
	case from == Plan && j >= auto:
		return result.Looser
	case to == Plan && i >= auto:
		return result.Stricter
	case from == Plan && j >= 0, to == Plan && i >= 0:
		return result.Mixed
	}
	return result.Unclassified
}
