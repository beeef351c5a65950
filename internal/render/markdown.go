package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// code writes any text as one Markdown code span, where it can be no markup, link or mention.
// The span is safe in a table's cell too.
func code(text string) string {
	text = Printable(text)
	if strings.Contains(text, "|") || strings.TrimSpace(text) == "" {
		// Renderers disagree on what an escaped bar does inside a span, and agree on entities.
		var out strings.Builder
		for _, r := range text {
			if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
				fmt.Fprintf(&out, "&#%d;", r)
			} else {
				out.WriteRune(r)
			}
		}
		return "<code>" + out.String() + "</code>"
	}
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	if longest > 0 || text[0] == ' ' {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}

// prose leaves a plain sentence as it is, and makes code of any other text.
func prose(text string) string {
	for i, r := range text {
		endsWord := i+1 == len(text) || text[i+1] == ' '
		harmless := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(` ,;'"-`, r)
		if punctuates := endsWord && (r == '.' || r == ':'); !harmless && !punctuates {
			return code(text)
		}
	}
	// At the start of a line these would open a list, a rule or a block of code.
	if rest := strings.TrimLeft(text, "0123456789"); rest != "" && (rest[0] == '.' || strings.ContainsRune(" -", rune(text[0]))) {
		return code(text)
	}
	return text
}
