package text

import (
	"cmp"
	"slices"
)

// Edit puts new text in the place of the bytes from Start up to End.
type Edit struct {
	Start, End int
	With       string
}

// Edited applies edits to a text, and sorts them. It skips any that starts inside another, or ends beyond the text.
func Edited(text string, edits []Edit) string {
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	edited, done := make([]byte, 0, len(text)), 0
	for _, edit := range edits {
		if edit.Start >= done && edit.End <= len(text) {
			edited, done = append(append(edited, text[done:edit.Start]...), edit.With...), edit.End
		}
	}
	return string(append(edited, text[done:]...))
}
