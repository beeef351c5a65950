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
		// The parts alternate between prose and a fenced file, whose first line gives its language and perhaps its name.
		for j, part := range strings.Split(e.Details, "```") {
			if heading, code, _ := strings.Cut(part, "\n"); j%2 == 1 {
				if _, name, isNamed := strings.Cut(heading, " "); isNamed {
					code = "# " + name + "\n" + code
				}
				page.WriteString("    " + strings.ReplaceAll(strings.TrimSpace(code), "\n", "\n    ") + "\n")
			} else if part = strings.TrimSpace(part); part != "" {
				for paragraph := range strings.SplitSeq(part, "\n\n") {
					line("\n  ", strings.ReplaceAll(paragraph, "\n", " "), 2)
				}
			}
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
