package guard

import "strings"

// programName returns the name by which a program is known on every system: no directory, extension or capitals.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, extension := range []string{".exe", ".com", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }
