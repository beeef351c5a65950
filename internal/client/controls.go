package client

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Controls names the main restraints that are in force, each as a phrase such as "the sandbox".
func (v *View) Controls() (names []string) {
	add := func(name string, holds bool) {
		if holds {
			names = append(names, name)
		}
	}
	add("the block on bypass", !v.Permits(catalog.Bypass))
	add("the block on auto mode", !v.Permits(catalog.Auto))
	add("the sandbox", v.Sandbox().On())
	add("the guard", slices.ContainsFunc(catalog.Systems, v.NeedsGuard))
	add("the block on outside reads", v.ReadBlock() != nil)
	add("the block on outside writes", v.WriteBlock() != nil)
	for _, lock := range catalog.Locks() {
		add("the lock on "+lock.Label, v.Locked(lock.Key) != nil)
	}
	return names
}
