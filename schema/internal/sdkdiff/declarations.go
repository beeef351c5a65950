package main

import (
	"regexp"
	"strings"
)

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	// The declarations are generated, with one member to a line.
	member = regexp.MustCompile(`^\s*(?:(\[\w+: string\])|'?([\w$-]+)'?)\??:\s*(.*)`)
)

// settingsKeys returns the dotted keys of the Settings interface in a .d.ts file.
// A map's keys are "*", and lists are transparent.
func settingsKeys(declarations string) map[string]bool {
	keys := map[string]bool{}
	_, body, _ := strings.Cut(comment.ReplaceAllString(declarations, ""), "interface Settings {")
	prefixes, current := []string{""}, ""
	for line := range strings.Lines(body) {
		if match := member.FindStringSubmatch(line); match != nil {
			current = prefixes[len(prefixes)-1] + match[2]
			if match[1] != "" {
				current += "*"
			}
			// An index signature of unknown only says that the object tolerates other keys.
			if match[1] == "" || !strings.HasPrefix(match[3], "unknown") {
				keys[current] = true
			}
		}
		for _, r := range line {
			switch {
			case r == '{':
				prefixes = append(prefixes, current+".")
			case r == '}' && len(prefixes) == 1:
				return keys
			case r == '}':
				current, prefixes = strings.TrimSuffix(prefixes[len(prefixes)-1], "."), prefixes[:len(prefixes)-1]
			}
		}
	}
	return keys
}
