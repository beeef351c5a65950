package client

import (
	_ "embed"
	"slices"
	"strings"
)

// lenientList holds the keys whose bad values were seen to leave a user file's deny rules in force.
//
//go:embed lenient-keys.txt
var lenientList string

// Lenient reports whether the client passes over a bad value at or below a dotted key, and keeps the rest of the file.
func Lenient(key string) bool {
	return slices.ContainsFunc(strings.Fields(lenientList), func(lenient string) bool { return strings.HasPrefix(key+".", lenient+".") })
}
