package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// Entries prints the named entries with all their facts, and then the first of the others with their sentences.
func Entries(w io.Writer, named, others []result.Entry) error {
	const mostListed, titleWidth = 15, 17
	var page strings.Builder
	line := func(title, text string, indent int) {
		wrapped := wordwrap.WrapString(text, uint(textWidth-indent))
		fmt.Fprintf(&page, "%-*s%s\n", indent, title, strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent)))
	}
	for i, e := range named {
		line(e.Name+" ("+e.Kind+")\n  ", e.Summary, 2)
		for _, fact := range e.Facts() {
			line("  "+fact[0]+":", fact[1], titleWidth)
		}
		if i < len(named)+len(others)-1 {
			page.WriteString("\n")
		}
	}
	for _, e := range others[:min(mostListed, len(others))] {
		line(e.Name+" ("+e.Kind+")\n  ", e.Summary, 2)
	}
	if len(others) > mostListed {
		fmt.Fprintf(&page, "\n%d more match. Add a word, or list them all with --format json.\n", len(others)-mostListed)
	}
	_, err := io.WriteString(w, page.String())
	return err
}
