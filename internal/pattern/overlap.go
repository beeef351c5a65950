// Package pattern compares paths, and patterns of paths, without touching the file system.
package pattern

import "strings"

// Overlap reports whether some path matches both slash-separated patterns, ignoring case.
// It errs towards true: a character class counts as any text, and very long patterns always overlap.
func Overlap(a, b string) bool {
	const mostWork = 1 << 16
	return len(a)*len(b) > mostWork || meet(segments(a), segments(b), func(s string) bool { return s == "**" }, namesOverlap)
}

// HasWildcard reports whether a pattern can match more than one name.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

func segments(pattern string) []string {
	return strings.FieldsFunc(strings.ToLower(pattern), func(r rune) bool { return r == '/' })
}

// Wildcards are negative so that an escaped star stays a character.
const (
	anyRun rune = -1
	anyOne rune = -2
)

func namesOverlap(a, b string) bool {
	if !strings.ContainsAny(a, `*?[\`) && !strings.ContainsAny(b, `*?[\`) {
		return a == b
	}
	return meet(symbols(a), symbols(b), func(r rune) bool { return r == anyRun },
		func(x, y rune) bool { return x == y || x == anyOne || y == anyOne })
}

func symbols(name string) []rune {
	var out []rune
	runes := []rune(name)
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && i+1 < len(runes):
			i++
			out = append(out, runes[i])
		case r == '*':
			out = append(out, anyRun)
		case r == '?':
			out = append(out, anyOne)
		case r == '[':
			// Whatever a class and the text after it match, this matches too.
			if end := strings.LastIndex(string(runes[i:]), "]"); end > 0 {
				return append(append(out, anyOne, anyRun), symbols(string(runes[i:])[end+1:])...)
			}
			out = append(out, r)
		default:
			out = append(out, r)
		}
	}
	return out
}

// meet reports whether two sequences can match the same input, where a star matches any
// run of elements. It fills the usual table a row at a time, so nothing backtracks.
func meet[T any](a, b []T, star func(T) bool, compatible func(T, T) bool) bool {
	row, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && star(a[i]) || moreB && star(b[j]):
				row[j] = moreA && next[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = next[j+1] && compatible(a[i], b[j])
			default:
				row[j] = !moreA && !moreB
			}
		}
		row, next = next, row
	}
	return next[0]
}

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
