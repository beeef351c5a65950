package catalog

import "strings"

// IsDropInName reports whether the client reads a file of that name in managed-settings.d.
func IsDropInName(name string) bool {
	return strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".")
}
