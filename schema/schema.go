// Package schema holds what ccfleet knows about the client's settings keys.
package schema

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// ClientVersion is the client release that the keys were recorded from.
const ClientVersion = catalog.Version

// Key describes one settings key. An empty field means unknown or unrestricted.
type Key struct {
	// Path is dotted; "*" stands for any map key and "[]" for a list's entries.
	Path string
	// Type is string, number, boolean, object, array<T> or map<T>, or several joined by "|".
	Type string
	// Values are the allowed strings, or a map's allowed keys.
	// "value@scope,scope" is allowed in those scopes only.
	Values []string
	// Scopes are the settings sources that the client reads the key from, or "none".
	Scopes []string
	// Since is the first client version with the key; "<=V" means present by V, maybe earlier.
	Since string
	// Direction is restricts, grants, allowlist, sequence, version, present,
	// or the values from loose to strict joined by "<".
	Direction string
	// SideDoorOf lists the floor keys that adding this key gets round; "*" is any floor.
	SideDoorOf []string
	// Lock is the managed key that stops a person's own files from reopening this one.
	Lock string
	// Published reports whether the key is in the Agent SDK's published types.
	Published bool
}

// Keys returns every known key, parents before their children.
func Keys() []Key {
	var keys []Key
	for _, k := range catalog.Keys() {
		keys = append(keys, Key{
			Path: k.Path, Type: k.Type, Values: slices.Clone(k.Values), Scopes: slices.Clone(k.Scopes), Since: k.Since,
			Direction: k.Direction, SideDoorOf: slices.Clone(k.SideDoorOf), Lock: k.Lock, Published: k.Published,
		})
	}
	return keys
}
