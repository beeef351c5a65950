package lsp

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// format lays out a policy file as fmt does. Settings files keep their layout.
func (r request) format() []protocol.TextEdit {
	if !r.doc.isHCL {
		return nil
	}
	formatted, _ := syntax.Format(r.doc.File) // a file that does not parse comes back as it is
	return r.doc.rewrite(formatted)
}

// fixes returns the repairs for the findings on the lines of the request's range.
func (r request) fixes() []protocol.CodeAction {
	const mostFixes = 100 // each may hold the whole file
	o, actions := r.server.check(r.unit, nil), []protocol.CodeAction{}
	if !slices.Contains(o.open, r.doc) || len(r.Context.Only) > 0 && !slices.Contains(r.Context.Only, protocol.CodeActionKindQuickFix) {
		return actions
	}
	isAsked := func(line int) bool { return int(r.Range.Start.Line) < line && line <= int(r.Range.End.Line)+1 }
	mended := sync.OnceValue(func() []byte { return compiler.Fix(asSettings(r.doc.File), compiler.LintOptions{}) })
	repairs := sync.OnceValue(func() map[*tree.Node][]*tree.Node { return replacements(o.session.Fleet.Declarations, r.doc.Path) })
	for _, d := range o.findings {
		isAlike := func(other result.Related) bool { return d.Fixable && other.File == d.File && isAsked(other.Line) }
		if d.File != r.doc.Path || !isAsked(d.Line) && !slices.ContainsFunc(d.Related, isAlike) || len(actions) >= mostFixes {
			continue
		}
		offer := func(title string, edits []protocol.TextEdit) {
			if len(edits) > 0 {
				actions = append(actions, protocol.CodeAction{
					Title: secret.Mask(title), Kind: new(protocol.CodeActionKindQuickFix),
					Diagnostics: []protocol.Diagnostic{r.diagnostic(r.doc, d)},
					Edit:        &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{r.doc.uri: edits}},
				})
			}
		}
		start, end := r.doc.marked(d.Line, d.Column, d.EndColumn)
		if meant := didYouMean.FindStringSubmatch(d.Detail); meant != nil {
			offer("Write "+meant[1], r.doc.respell(start, end, meant[1]))
		}
		if d.Fixable {
			offer("Mend this file as lint --fix does", r.doc.rewrite(mended()))
		} else if r.doc.isHCL && o.session.Fleet != nil {
			offer(r.repair(o, repairs(), start, end))
		}
	}
	return actions
}

var (
	didYouMean = regexp.MustCompile(`Did you mean "?([^"\\?]+)"?\?`)
	// nameParts are the ever smaller parts of a marked text that may be the misspelt name.
	nameParts = []*regexp.Regexp{regexp.MustCompile(`[^"]+`), regexp.MustCompile(`[\pL\w$.-]+`), regexp.MustCompile(`[\pL\w$-]+`)}
)

// respell replaces the part of a marked text that is most like the name that was meant.
// There is none if the text only computes the misspelt name.
func (d *document) respell(start, end int, meant string) (edits []protocol.TextEdit) {
	likeness := 0.3
	for _, parts := range nameParts {
		for _, at := range parts.FindAllIndex(d.Data[start:end], -1) {
			part := string(d.Data[start+at[0] : start+at[1]])
			if like := levenshtein.Similarity(strings.ToLower(part), strings.ToLower(meant), nil); like > likeness && part != meant {
				likeness, edits = like, []protocol.TextEdit{{Range: d.between(start+at[0], start+at[1]), NewText: meant}}
			}
		}
	}
	return edits
}

// repair returns what lint --fix would do to a marked value of a policy, if the value is written out there.
func (r request) repair(o outcome, repairs map[*tree.Node][]*tree.Node, start, end int) (title string, edits []protocol.TextEdit) {
	for value, others := range repairs {
		if at, _ := r.span(o, value.Pos); at != start {
			continue
		}
		written := syntax.Spell(others...)
		if value.Is(tree.List) && r.doc.Data[start] == '[' { // a list only ever gains a first entry
			written, end = "["+syntax.Spell(others[0].Items[0])+", ", start+1
		} else if string(r.doc.Data[start:end]) != syntax.Spell(value) {
			continue
		}
		return "Write " + written, []protocol.TextEdit{{Range: r.doc.between(start, end), NewText: written}}
	}
	return "", nil
}

// replacements returns the repairs of values in the settings that one file's profiles and fragments write.
func replacements(declared *syntax.Declarations, file string) map[*tree.Node][]*tree.Node {
	all := map[*tree.Node][]*tree.Node{}
	add := func(part *syntax.Part) {
		layers := resolve.Documents{Managed: part.Managed, User: part.User, Project: part.Project}.Layers(resolve.Snippets...)
		for _, layer := range append(layers, resolve.Documents{Managed: part.Floor}.Layers()...) {
			maps.Copy(all, check.ValueRepairs(layer))
		}
	}
	for _, system := range catalog.Systems {
		for _, profile := range declared.Profiles {
			if profile.File == file {
				profile.For(system).Each(add)
			}
		}
		for _, fragment := range declared.Fragments {
			if fragment.File == file {
				fragment.For(system).Each(add)
			}
		}
	}
	return all
}
