package catalog

import (
	_ "embed"
	"path"
	"strings"
)

//go:embed steering-env.txt
var steeringEnv string

// SteersClient reports whether an environment variable changes what the client or its shell runs or trusts.
// Case is ignored, as it is on Windows and for the proxy variables.
func SteersClient(name string) bool {
	for pattern := range strings.FieldsSeq(steeringEnv) {
		if matched, _ := path.Match(pattern, strings.ToUpper(name)); matched {
			return true
		}
	}
	return false
}
