package pattern

import "strings"

// Within reports whether a path is the directory or lies below it. Both are clean and slash-separated.
func Within(path, directory string) bool {
	_, within := Relative(path, directory)
	return within
}

// Relative returns the part of a path that lies below the directory, and whether the path is Within it.
func Relative(path, directory string) (rest string, within bool) {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(directory, "/"))
	return strings.TrimPrefix(rest, "/"), found && (rest == "" || rest[0] == '/')
}
