package client

import (
	_ "embed"
	"slices"
	"strings"
)

// steeringList holds names, and prefixes that end in "*".
//
//go:embed steering-env.txt
var steeringList string

var steeringEnv = strings.Fields(steeringList)

// SteersClient reports whether an environment variable changes what the client or its shell runs or trusts.
// Case is ignored, as it is on Windows and for the proxy variables.
func SteersClient(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(steeringEnv, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}
