package client

import (
	"slices"
	"strings"
)

// IsCommentKey reports whether a key is one of those that people use for remarks, since JSON has
// no comments: "//", "# why", "_comment", "$comment", "comment_2", "_notes".
func IsCommentKey(name string) bool {
	if strings.HasPrefix(name, "//") || strings.HasPrefix(name, "/*") || strings.HasPrefix(name, "#") || strings.HasPrefix(name, "_") {
		return true
	}
	word := strings.ToLower(strings.TrimPrefix(name, "$"))
	return strings.HasPrefix(word, "comment") || strings.HasSuffix(word, "comment") ||
		slices.Contains([]string{"note", "notes", "description"}, word)
}
