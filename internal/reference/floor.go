package reference

import (
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/effect"
)

// What a floor that has a key lets a descendant do with it. This follows from the key's direction.
const (
	heldAsItIs     = "If the floor has it, a descendant may not change it."
	heldOrStricter = "If the floor has it, a descendant may only make it stricter."
	heldEntries    = "If the floor has it, a descendant must keep every entry, and may add more."
	heldHooks      = "If the floor has it, a descendant must keep every hook, and needs leave to add another."
	heldCeiling    = "If the floor has it, a descendant may remove entries, and add none."
	heldNotEmpty   = "If the floor has it, a descendant may add no entry, nor empty it so that the built-in ones return."
)

// What a descendant may do with a key that the floor lacks. This follows from the key's effect.
const (
	addedFreely   = "Otherwise it may set it."
	addedStricter = "Otherwise it may set it to tighten, but not to loosen."
	addedEveryday = "Otherwise it may add everyday grants, which open nothing that the floor closes."
	addedByLeave  = "Otherwise setting it takes an approved fragment, a delegation or an exception."
)

func floorOfKey(key *catalog.Entry) string {
	held := heldAsItIs
	switch list, _, inList := strings.Cut(key.Path, "[]"); {
	case key.Effect == effect.ReplacesPolicy:
		return addition(key.Effect)
	case !key.ReadIn(catalog.Managed):
		return "No profile can set it, since the client reads it from no file that a profile writes."
	case key.Path == catalog.EnvKey("*"):
		return "Each variable is judged by its own name. A descendant may add an unknown one, unless the floor is sealed."
	case inList:
		return "It is judged with the whole entry of " + list + " that it is in."
	case key.OnlyRestricts():
		held = heldEntries
	case key.Gain() == result.Stricter:
		held = heldHooks
	case key.Gain() == result.Looser && key.Is(catalog.HasBuiltIns):
		held = heldNotEmpty
	case key.Gain() == result.Looser:
		held = heldCeiling
	case key.Closed() && !strings.HasPrefix(key.Type, "array"):
		return "Each of its members is judged by itself."
	case key.Ordered(), key.Has(catalog.Minimum):
		held = heldOrStricter
	}
	if key.Is(catalog.Everyday) {
		return held + " " + addedEveryday
	}
	return held + " " + addition(key.Effect)
}

func addition(of effect.Effect) string {
	switch of {
	case effect.Neutral, effect.Label, effect.Name, effect.Prose:
		return addedFreely
	case effect.Ordered, effect.Restricts:
		return addedStricter
	case effect.ReplacesPolicy:
		return "No profile may set it, since it replaces the policy."
	}
	return addedByLeave
}
