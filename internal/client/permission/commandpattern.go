package permission

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// commandPattern is the part in parentheses of a Bash rule.
type commandPattern struct {
	pieces pattern.Stars
	// bare is the command without arguments, which "p:*" and "p *" match too; otherwise it is empty.
	bare string
	// literal is the one command that the pattern spells out: all of an exact one, or what precedes ":*".
	literal string
	// lead is text without blanks that every match starts with.
	lead      string
	leadBytes uint64
}

func parseCommandPattern(spec string) commandPattern {
	c := splitCommandPattern(spec)
	c.lead = c.pieces[0][:strings.IndexAny(c.pieces[0]+" ", " \t")]
	c.leadBytes = bytesIn(c.lead)
	return c
}

func splitCommandPattern(spec string) commandPattern {
	if prefix, found := strings.CutSuffix(spec, ":*"); found {
		prefix = collapseBlanks(prefix)
		return commandPattern{pieces: pattern.Stars{prefix + " ", ""}, bare: prefix, literal: prefix}
	}
	pieces := splitUnescaped(collapseBlanks(strings.TrimSpace(spec)))
	if len(pieces) == 1 {
		return commandPattern{pieces: pattern.Stars{spec}, literal: spec}
	}
	if bare, found := strings.CutSuffix(pieces[0], " "); found && len(pieces) == 2 && pieces[1] == "" {
		return commandPattern{pieces: pieces, bare: bare}
	}
	return commandPattern{pieces: pieces}
}

func collapseBlanks(s string) string {
	if !strings.Contains(s, "  ") && !strings.Contains(s, "\t") {
		return s
	}
	return string(slices.CompactFunc([]byte(strings.ReplaceAll(s, "\t", " ")), func(a, b byte) bool { return a == ' ' && b == ' ' }))
}

// spelling is one way to read a command. Exact rules see its text, and all others its collapsed form.
type spelling struct{ text, collapsed string }

func spell(text string) spelling { return spelling{text, collapseBlanks(text)} }

func (c *commandPattern) exact() bool { return len(c.pieces) == 1 }

func (c *commandPattern) matches(s spelling) bool {
	if c.exact() {
		return s.text == c.pieces[0]
	}
	return c.pieces.Matches(s.collapsed) || c.bare != "" && s.collapsed == c.bare
}

func (c *commandPattern) covers(other *commandPattern) bool {
	return strings.HasPrefix(other.pieces[0], c.lead) &&
		c.matches(spell(other.pieces.Fill(anyText))) && (other.bare == "" || c.matches(spell(other.bare)))
}

// anyText stands for a star when one pattern is matched against another. No rule can hold it and work.
const anyText = "\x00"

// splitUnescaped cuts at each star that no backslash escapes.
func splitUnescaped(spec string) pattern.Stars {
	if !strings.Contains(spec, `\`) {
		return pattern.SplitStars(spec)
	}
	var pieces pattern.Stars
	var piece []byte
	for i := 0; i < len(spec); i++ {
		switch {
		case strings.HasPrefix(spec[i:], `\*`), strings.HasPrefix(spec[i:], `\\`):
			i++
			piece = append(piece, spec[i])
		case spec[i] == '*':
			pieces, piece = append(pieces, string(piece)), piece[:0]
		default:
			piece = append(piece, spec[i])
		}
	}
	return append(pieces, string(piece))
}

// starsCover reports whether one pattern matches everything that another does.
func starsCover(wide, narrow pattern.Stars) bool { return wide.Matches(narrow.Fill(anyText)) }

// overlaps reports whether some command matches both patterns.
func (c *commandPattern) overlaps(other *commandPattern) bool {
	switch {
	case c.exact():
		return other.matches(spell(c.pieces[0]))
	case other.exact():
		return c.matches(spell(other.pieces[0]))
	case c.bare != "" && other.matches(spell(c.bare)), other.bare != "" && c.matches(spell(other.bare)):
		return true
	}
	// Each has a star, which can take in the other's middle, so only their starts and their ends must agree.
	start, otherStart, end, otherEnd := c.pieces[0], other.pieces[0], c.pieces[len(c.pieces)-1], other.pieces[len(other.pieces)-1]
	return (strings.HasPrefix(start, otherStart) || strings.HasPrefix(otherStart, start)) &&
		(strings.HasSuffix(end, otherEnd) || strings.HasSuffix(otherEnd, end))
}
