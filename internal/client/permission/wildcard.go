package permission

import "strings"

// wildcard holds the literal pieces of a pattern; any text may lie between two of them.
type wildcard []string

// anyText stands for a star when one pattern is matched against another. No rule can hold it and work.
const anyText = "\x00"

func splitStars(pattern string) wildcard { return strings.Split(pattern, "*") }

// matches takes each inner piece at its first occurrence, which never needs undoing.
func (w wildcard) matches(s string) bool {
	last := len(w) - 1
	if last == 0 {
		return s == w[0]
	}
	s, found := strings.CutPrefix(s, w[0])
	for i := 1; found && i < last; i++ {
		_, s, found = strings.Cut(s, w[i])
	}
	return found && strings.HasSuffix(s, w[last])
}

// covers reports whether w matches everything that other does.
func (w wildcard) covers(other wildcard) bool { return w.matches(other.fill(anyText)) }

func (w wildcard) fill(filler string) string { return strings.Join(w, filler) }
