package client

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Mode is a permission mode.
type Mode string

// The modes.
const (
	Default     Mode = "default"
	AcceptEdits Mode = "acceptEdits"
	Plan        Mode = "plan"
	DontAsk     Mode = "dontAsk"
	Auto        Mode = "auto"
	Bypass      Mode = "bypassPermissions"
)

// manual is the client's other name for Default.
const manual = "manual"

// Modes lists every mode.
var Modes = []Mode{Default, AcceptEdits, Plan, DontAsk, Auto, Bypass}

// ParseMode accepts a mode's name, or the client's alias "manual".
func ParseMode(name string) (Mode, error) {
	if name == manual {
		return Default, nil
	}
	if slices.Contains(Modes, Mode(name)) {
		return Mode(name), nil
	}
	var names []string
	for _, mode := range Modes {
		names = append(names, string(mode))
	}
	return "", fmt.Errorf("there is no mode %q. %s", name, text.Suggest(name, names))
}

var modeLocks = map[Mode][]string{Bypass: {KeyBypassLock}, Auto: {KeyAutoLock, KeyTopAutoLock}}

// ModeLock returns the setting that switches a mode off. Its value is nil if the mode is open.
func (v *View) ModeLock(mode Mode) Setting {
	for _, key := range modeLocks[mode] {
		// In managed settings the client takes a mistaken true for "disable".
		if lock := cmp.Or(ifTrue(v.managed.Lookup(key)), v.anyScope(key, Disable)); lock != nil {
			return Setting{key, lock}
		}
	}
	return Setting{}
}

// Permits reports whether a session can be in that mode.
func (v *View) Permits(mode Mode) bool { return v.ModeLock(mode).Value == nil }

// Modes returns the modes that a session can be in.
func (v *View) Modes() []Mode {
	return slices.DeleteFunc(slices.Clone(Modes), func(mode Mode) bool { return !v.Permits(mode) })
}

// DefaultMode returns the mode that the settings ask for, and the value that does. The client may not grant it.
func (v *View) DefaultMode() (Mode, *tree.Node) { return ModeIn(v.joined) }

// ModeIn is DefaultMode for one document. The mode is empty if there is none, and may be no real one.
func ModeIn(settings *tree.Node) (Mode, *tree.Node) {
	value := settings.Lookup(KeyDefaultMode)
	switch {
	case value == nil:
		return "", nil
	case value.Str() == manual:
		return Default, value
	}
	return Mode(cmp.Or(value.Text, value.String())), value
}

// Grant returns the mode that a session gets when it asks for one: the same, or Default if that is switched off or empty.
func (v *View) Grant(requested Mode) Mode {
	if requested == "" || !v.Permits(requested) {
		return Default
	}
	return requested
}

// StartingMode is Grant, but lets the settings choose for a session that asks for no mode.
func (v *View) StartingMode(requested Mode) Mode {
	if requested != "" {
		return v.Grant(requested)
	}
	for _, scope := range StrongestFirst {
		// The client passes over a name that it does not know, or does not take from that scope.
		if mode, _ := ModeIn(v.of(scope)); slices.Contains(Modes, mode) {
			if only := Lookup(KeyDefaultMode).ValueScopes(string(mode)); only == nil || slices.Contains(only, string(scope)) {
				return v.Grant(mode)
			}
		}
	}
	return Default
}

// Classifies reports whether auto mode's model stands in for a person, as it does in plan mode too.
func (v *View) Classifies(requested Mode) bool {
	mode := v.StartingMode(requested)
	return mode == Auto || mode == Plan && v.Permits(Auto) && v.anyScope(KeyAutoDuringPlan, "false") == nil
}

// ClassifiesAllShell reports whether that model also takes the commands that narrow allow rules match.
func (v *View) ClassifiesAllShell() bool {
	return v.anyScope("autoMode.classifyAllShell", "true") != nil
}

// RefusesPrompts reports whether a call that would prompt is denied instead.
func (v *View) RefusesPrompts() bool { return v.anyScope(KeyRefusePrompts, "true") != nil }
