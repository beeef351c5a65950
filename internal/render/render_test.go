package render_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
)

// TestMain seeds the property tests. -rapid.seed on the command line overrides it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// awkward makes texts from the pieces that mean something in one of the formats.
var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{
		"`", "```", "|", `\`, `\|`, "\n", "\r", "\t", " ", "    ", "*", "**",
		"_", "~~~", "#", "-", "---", "1.", "1", ">", "a", "word", ".", ":",
		"<script>", "</code>", "</td>", "<!--", "<img src=x>", "&lt;", "[a](https://example.com)", "![a](b)", "www.example.com",
		"https://example.com", "a@example.com", "@team", "=1+1", "+", ";", ",",
		`"`, "'", "::error::", "##[error]", "%0A", "\x1b[2J", "\u202e", "é",
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), "")
})

func comparisonOf(text string) result.Comparison {
	cause := result.Cause{Place: result.Place{File: text, Line: 3, Column: 5}}
	change := result.Change{
		Key: text, Direction: result.Looser, Summary: text, Detail: text, Derived: text, Cause: cause,
		Witness: &result.Witness{Call: text, Mode: "default", Before: "deny", After: "allow", Profile: text},
	}
	return result.Comparison{
		Direction: result.Looser,
		Profiles:  []result.ProfileChanges{{Name: text, Direction: result.Looser, Changes: []result.Change{change}}},
		Edits: []result.Edit{
			{Direction: result.Looser, Cause: cause, Changes: []result.Change{change}, Profiles: []string{text}},
		},
		Diagnostics: diag.List{{Check: "syntax", Severity: diag.Error, Summary: text, File: text}},
	}
}

func auditOf(text string) result.Audit {
	place, texts := result.Place{File: text, Line: 1}, []string{text}
	cell := result.Cell{Value: text, Level: result.Closed, Detail: text, Place: place}
	said := result.Statement{Control: "Sandbox", Topic: "Topic", Label: "Label " + text, Sentence: "Of " + text, Detail: text, Place: place}
	listing := result.Statement{Control: "Guard", Topic: "Topic", Sentence: "These: " + text + ".", Systems: "Linux"}
	return result.Audit{
		Organization: text, Calls: texts,
		Attention: []result.Concern{{
			Priority: "high", Title: "The ban " + text, Advice: "It is: " + text + ".", Profiles: texts, Sources: []result.Place{place},
		}},
		Bans: []result.Ban{{Name: text, Reason: text, Entries: texts, Gaps: texts, Profiles: texts, Place: place}},
		Profiles: []result.AuditedProfile{{
			Name: text, Description: text, Extends: text, Place: place, Targets: texts, Exceptions: texts, Can: []result.Cell{cell},
			Controls: result.Controls{Bypass: cell, AutoMode: cell, Sandbox: cell, Egress: cell, Secrets: cell, Guard: cell, Locks: cell},
			Summary:  []result.Statement{said, listing}, Audience: &result.Audience{Who: text},
			Destinations: []result.Destination{{Address: text, By: text, Place: place}},
		}},
		Inheritance: []result.Branch{{Name: text, Place: place, Children: []result.Branch{{Name: text, Place: place}}}},
		Exceptions: []result.Exception{
			{Name: text, Owner: text, Reason: text, Expires: text, Effect: text, Profiles: texts, Place: place},
		},
		Diagnostics: diag.List{{Summary: text, File: text}},
	}
}

func statusOf(text string) result.Status {
	host := result.Host{
		Name: text, Profile: text, State: result.Altered, Revision: text, By: "verify", File: text, Detail: text, Ring: text,
		Client: text, BelowMinimum: true,
	}
	return result.Status{
		Hosts: []result.Host{host}, Rings: []string{text}, History: []result.Turn{{Host: host}},
		Skipped: []result.Skipped{{File: text, Reason: text}},
	}
}

func printed[T any](t rapid.TB, write func(io.Writer, T) error, value T) string {
	var out strings.Builder
	if err := write(&out, value); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// outline returns a page's elements but for code and those that wrap long words, and its text outside code.
func outline(t rapid.TB, page string) (elements []string, text string) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		switch {
		case node.Type == html.TextNode && node.Parent.Data != "code":
			text += node.Data
		case node.Type != html.TextNode && node.Data != "code" && (node.Data != "span" && node.Data != "wbr" || node.Attr != nil):
			elements = append(elements, fmt.Sprint(node.Parent.Data, ">", node.Data, len(node.Attr)))
		}
	}
	return elements, text
}

func rendered(t rapid.TB, markdown string) string {
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := github.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestTextChangesNoPagesStructure(t *testing.T) {
	pages := map[string]func(rapid.TB, string) string{
		"diff as Markdown": func(t rapid.TB, text string) string {
			return rendered(t, printed(t, render.ComparisonMarkdown, comparisonOf(text)))
		},
		"report as Markdown": func(t rapid.TB, text string) string {
			return rendered(t, printed(t, render.AuditMarkdown, auditOf(text)))
		},
		"report as HTML": func(t rapid.TB, text string) string { return printed(t, render.AuditHTML, auditOf(text)) },
		"status as HTML": func(t rapid.TB, text string) string { return printed(t, render.StatusHTML, statusOf(text)) },
	}
	for name, page := range pages {
		t.Run(name, func(t *testing.T) {
			want, _ := outline(t, page(t, "plain"))
			rapid.Check(t, func(t *rapid.T) {
				text := awkward.Draw(t, "text")
				got, outsideCode := outline(t, page(t, text))
				if !slices.Equal(got, want) {
					t.Fatalf("elements %v, want %v", got, want)
				}
				if strings.HasSuffix(name, "Markdown") && strings.Contains(outsideCode, "@") {
					t.Fatalf("GitHub would notify whoever this mentions: %s", outsideCode)
				}
			})
		})
	}
}

func TestAPageShowsLongTextAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "a/long_path.of/words" + awkward.Draw(t, "text")
		_, shown := outline(t, printed(t, render.AuditHTML, result.Audit{Organization: text}))
		if strings.Count(shown, render.Printable(text)) != 2 {
			t.Fatalf("the title and the heading should have %q: %s", text, shown)
		}
	})
}

func TestAReportGivesErrorsBeforeAllElse(t *testing.T) {
	for _, write := range []func(io.Writer, result.Audit) error{render.AuditHTML, render.AuditMarkdown} {
		before, after, _ := strings.Cut(printed(t, write, auditOf("x")), "The policy has 1 error")
		if strings.Contains(before, "The ban x") || !strings.Contains(after, "The ban x") {
			t.Errorf("before the error:\n%s", before)
		}
		if page := printed(t, write, result.Audit{Diagnostics: auditOf("x").Diagnostics}); strings.Contains(page, "Nothing needs") {
			t.Errorf("an error needs attention:\n%s", page)
		}
	}
}

func TestMarkdownShowsARuleAsWritten(t *testing.T) {
	for _, rule := range []string{"Bash(curl * | sh)", "Bash(echo `id` ``)", `Bash(a \| b <c> &amp;)`} {
		page := rendered(t, printed(t, render.AuditMarkdown, auditOf(rule)))
		if !strings.Contains(page, "<td><code>"+html.EscapeString(rule)+"</code></td>") {
			t.Errorf("%s is not in a cell of\n%s", rule, page)
		}
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := printed(t, render.AuditCSV, auditOf(awkward.Draw(t, "text")))
		rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		for _, cell := range slices.Concat(rows[0], rows[1], strings.Split(table, ";")) {
			if start := strings.TrimLeft(cell, ` "`); start != "" && strings.ContainsRune("=+-@\t\r", rune(start[0])) {
				t.Fatalf("a spreadsheet would compute %q", cell)
			}
		}
	})
}

func TestTextStartsNoWorkflowCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		commands := printed(t, render.ComparisonAnnotations, comparisonOf(awkward.Draw(t, "text")))
		lines := strings.FieldsFunc(commands, func(r rune) bool { return r == '\n' || r == '\r' })
		if len(lines) != 2 || strings.Contains(commands, "##[") {
			t.Fatalf("want one error and one warning:\n%s", commands)
		}
		if head := strings.Split(lines[1], "::")[1]; !strings.HasPrefix(head, "warning file=") ||
			strings.Count(head, ",") != 3 || !strings.HasSuffix(head, ",line=3,col=5,title=looser") {
			t.Fatalf("properties %q", head)
		}
	})
}

func TestTextSteersNoTerminal(t *testing.T) {
	write := func(w io.Writer, c result.Comparison) error { return render.ComparisonText(w, c, &render.Terminal{}) }
	lines := strings.Count(printed(t, write, comparisonOf("plain")), "\n")
	rapid.Check(t, func(t *rapid.T) {
		shown := printed(t, write, comparisonOf(awkward.Draw(t, "text")))
		if strings.Count(shown, "\n") != lines || strings.ContainsFunc(shown, func(r rune) bool {
			return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Fatalf("%q", shown)
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("|", 100_000), strings.Repeat("`", 100_000)} {
		c := comparisonOf(text)
		c.Edits[0].Changes = slices.Repeat(c.Edits[0].Changes, 500)
		c.Edits, c.Diagnostics = slices.Repeat(c.Edits, 500), slices.Repeat(c.Diagnostics, 500)
		for i := range c.Edits {
			c.Edits[i].Profiles = []string{strconv.Itoa(i)}
		}
		comment := printed(t, render.ComparisonMarkdown, c)
		if len(comment) > 65_000 || !strings.Contains(comment, "deny → allow") ||
			!strings.Contains(comment, "more changes.**") || !strings.Contains(comment, " looser edits.**") {
			t.Errorf("%d bytes, ending in %s", len(comment), comment[len(comment)-200:])
		}
	}
}
