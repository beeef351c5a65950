// Package schema holds what ccfleet knows about the client's settings keys.
// The facts live in keys.tsv, one key a line.
package schema

import (
	_ "embed"
	"strings"
)

//go:generate go run ./internal/sdkdiff

// ClientVersion is the client release that the keys were recorded from.
const ClientVersion = "2.1.358"

//go:embed keys.tsv
var table string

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
	_, rows, _ := strings.Cut(table, "\n")
	for row := range strings.Lines(rows) {
		var cell [9]string
		copy(cell[:], strings.Split(strings.TrimRight(row, "\r\n"), "\t"))
		keys = append(keys, Key{
			Path: cell[0], Type: cell[1], Values: split(cell[2], "|"), Scopes: split(cell[3], ","),
			Since: cell[4], Direction: cell[5], SideDoorOf: split(cell[6], ","), Lock: cell[7],
			Published: cell[8] != "no",
		})
	}
	return keys
}

func split(cell, separator string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, separator)
}
