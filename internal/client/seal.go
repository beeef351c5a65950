package client

import (
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Door is a way for people's own files to run a program that neither the sandbox nor a hook sees. It is a line of data/seal.tsv.
type Door struct {
	Name string
	// FromRepository is set if a cloned repository can use it. A person can use them all.
	FromRepository bool
	// Key is the managed key that closes it, or empty if there is none.
	Key string
	// Value closes it without stopping work. It is nil if no one value suits every machine.
	Value *tree.Node

	onWindows bool
}

// Doors returns the measured doors. The caller must not change them.
var Doors = sync.OnceValue(func() (doors []*Door) {
	for _, cell := range readTable("seal.tsv") {
		value, _ := tree.Decode([]byte(cell[3])) // an empty cell gives none
		doors = append(doors, &Door{cell[0], cell[1] == "repository", cell[2], value, cell[4] != "no"})
	}
	return doors
})

// OpenDoors returns the doors that the managed settings leave open: those that a value would close, and those that none would.
func (v *View) OpenDoors() (closable, lasting []*Door) {
	for _, door := range Doors() {
		switch {
		case v.closes(door):
		case door.Value == nil:
			lasting = append(lasting, door)
		default:
			closable = append(closable, door)
		}
	}
	return closable, lasting
}

// DoorNames returns the name of each.
func DoorNames(doors []*Door) (names []string) {
	for _, door := range doors {
		names = append(names, door.Name)
	}
	return names
}

func (v *View) closes(door *Door) bool {
	value := v.managed.Lookup(door.Key)
	switch {
	case v.system == Windows && !door.onWindows:
		return true
	case door.Key == KeyPluginsOnly:
		return v.ShutsOutOwnServers()
	case door.Key == KeyMarketplacesOnly:
		return v.allowedMarketplaces() != nil
	case door.Value.IsTrue():
		return value.IsTrue()
	}
	return value != nil // any managed value beats a person's
}

// DoorOpener returns the managed value that keeps Seal from closing a door, which may be nil.
func (v *View) DoorOpener(door *Door) Setting {
	if allowed := v.managed.Get(KeyAllowedServers); door.Key == KeyPluginsOnly && allowed != nil {
		return Setting{KeyAllowedServers, allowed}
	}
	return Setting{door.Key, v.managed.Lookup(door.Key)}
}

// Seal returns the managed values that close the open doors, to be merged in. It overrides nothing that the settings write.
func (v *View) Seal(origin func(*Door) tree.Origin) (values *tree.Node) {
	closable, _ := v.OpenDoors()
	for _, door := range closable {
		value := *door.Value
		value.Origin = origin(door)
		switch opener := v.DoorOpener(door); {
		case opener.Key == KeyAllowedServers:
			// A list of servers means that people may add those, so it is locked and not overruled.
			if v.managed.Get(KeyServersLock) == nil {
				values = values.Set(KeyServersLock, tree.NewBool(true, value.Origin))
			}
		case door.Key == KeyMarketplacesOnly:
			value.Items = v.ownMarketplaces(value.Origin)
			values = values.Set(door.Key, &value)
		case opener.Value == nil || tree.Are(tree.List, opener.Value, &value):
			value.Items = tree.NewStrings(value.Origin, value.Strings()...).Items
			values = values.Set(door.Key, &value)
		}
	}
	return values
}
