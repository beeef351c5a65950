package client

import (
	"cmp"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var modeLocks = map[catalog.Mode][]string{
	catalog.Bypass: {catalog.KeyBypassLock}, catalog.Auto: {catalog.KeyAutoLock, catalog.KeyTopAutoLock},
}

// ModeLock returns the setting that switches a mode off. Its value is nil if the mode is open.
func (v *View) ModeLock(mode catalog.Mode) Setting {
	for _, key := range modeLocks[mode] {
		// In managed settings the client takes a mistaken true for "disable".
		if lock := cmp.Or(ifTrue(v.managed.Lookup(key)), v.anyScope(key, catalog.Disable)); lock != nil {
			return Setting{key, lock}
		}
	}
	return Setting{}
}

// Permits reports whether a session can be in that mode.
func (v *View) Permits(mode catalog.Mode) bool { return v.ModeLock(mode).Value == nil }

// Modes returns the modes that a session can be in.
func (v *View) Modes() []catalog.Mode { return lists.Filter(catalog.Modes, v.Permits) }

// DefaultMode returns the mode that the settings ask for, and the value that does. The client may not grant it.
func (v *View) DefaultMode() (catalog.Mode, *tree.Node) { return catalog.ModeIn(v.joined) }

// Grant returns the mode that a session gets when it asks for one: the same, or Default if that is switched off or empty.
func (v *View) Grant(requested catalog.Mode) catalog.Mode {
	if requested == "" || !v.Permits(requested) {
		return catalog.Default
	}
	return requested
}

// StartingMode returns the mode that a session starts in. If none is requested, the settings choose.
func (v *View) StartingMode(requested catalog.Mode) catalog.Mode {
	if requested != "" {
		return v.Grant(requested)
	}
	for _, scope := range catalog.StrongestFirst {
		// The client passes over a name that it does not know, or does not take from that scope.
		if mode, _ := catalog.ModeIn(v.of(scope)); slices.Contains(catalog.Modes, mode) {
			only := catalog.Lookup(catalog.KeyDefaultMode).ValueScopes(string(mode))
			if only == nil || slices.Contains(only, string(scope)) {
				return v.Grant(mode)
			}
		}
	}
	return catalog.Default
}

// Classifies reports whether auto mode's classifier decides in place of a person. It does in plan mode too.
func (v *View) Classifies(requested catalog.Mode) bool {
	mode := v.StartingMode(requested)
	return mode == catalog.Auto || mode == catalog.Plan && v.Permits(catalog.Auto) && v.anyScope(catalog.KeyAutoDuringPlan, "false") == nil
}

// ClassifiesAllShell reports whether that model also takes the commands that narrow allow rules match.
func (v *View) ClassifiesAllShell() bool {
	return v.anyScope("autoMode.classifyAllShell", "true") != nil
}

// RefusesPrompts reports whether a call that would prompt is denied instead.
func (v *View) RefusesPrompts() bool { return v.anyScope(catalog.KeyRefusePrompts, "true") != nil }

// ReadBlock returns the value that confines reads to the working directories, or nil.
func (v *View) ReadBlock() *tree.Node { return v.anyScope(catalog.KeyBlockReads, "true") }

// WriteBlock returns the value that confines writes to the working directories, or nil.
func (v *View) WriteBlock() *tree.Node { return v.anyScope(catalog.KeyBlockWrites, "true") }

// Directories returns the working directories besides the project, as written: all of them, and those that count for writes.
// A repository cannot widen the directories to which reads or writes are confined.
func (v *View) Directories() (all, writable []string) {
	all = v.Written(catalog.KeyDirectories).Strings()
	if v.ReadBlock() == nil && v.WriteBlock() == nil {
		return all, all
	}
	writable = catalog.Root().Merge(v.user, v.managed).Lookup(catalog.KeyDirectories).Strings()
	if v.ReadBlock() != nil {
		return writable, writable
	}
	return all, writable
}
