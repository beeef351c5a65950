// Package schema holds what ccfleet knows about the client's settings keys.
package schema

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// ClientVersion is the client release that the keys were recorded from.
const ClientVersion = catalog.Version

// Key describes one settings key: its dotted Path, its Type, its Effect on safety, the Values and Scopes that it allows,
// the client release that it exists Since, and the Direction in which it gets stricter. An empty field means unknown or unrestricted.
type Key = catalog.Key

// Keys returns a copy of every known key, parents before their children.
func Keys() []Key {
	keys := slices.Clone(catalog.Keys())
	for i := range keys {
		k := &keys[i]
		k.Values, k.Scopes = slices.Clone(k.Values), slices.Clone(k.Scopes)
		k.Traits = slices.Clone(k.Traits)
	}
	return keys
}
