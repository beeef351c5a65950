package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/reference"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/secret"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func (r request) hover() *protocol.Hover {
	w := r.doc.wordAt(r.Position)
	var markdown, plain string
	if entry := entryOf(w); entry.Name != "" {
		markdown = entry.Markdown()
	} else if w.Quoted && r.doc.isHCL {
		if o := r.server.check(r.unit, nil); o.session.Fleet != nil && slices.Contains(o.open, r.doc) {
			if plain = r.verdict(o, w); w.Names == syntax.ToProfile {
				plain = inheritance(o.session.Fleet.Profile(w.Text))
			}
		}
	}
	// Indented as code, what people wrote cannot become a link or a picture.
	for line := range strings.Lines(strings.ReplaceAll(secret.Mask(render.PrintableLines(plain)), r.unit.root+"/", "")) {
		markdown += "    " + line
	}
	if markdown == "" {
		return nil
	}
	return &protocol.Hover{
		Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: markdown}, Range: new(r.doc.between(w.Start, w.End())),
	}
}

// entryOf returns what the reference says of a word, or the zero entry.
func entryOf(w syntax.Word) reference.Entry {
	below, functions := w.Below(w.Text), syntax.Language().Functions
	switch {
	case w.Role == syntax.Key && below.Term != nil && len(below.Keys) == 0:
		return reference.OfTerm(below.Term)
	case w.Role == syntax.Value && !w.Quoted && functions.Get(w.Text) != nil:
		return reference.OfTerm(functions.Get(w.Text))
	case w.Role == syntax.Key && settingAt(w.Place) == catalog.Lookup(catalog.KeyEnv):
		return entries()[name{reference.Variable, w.Text}]
	case w.Role == syntax.Key && settingAt(below) != nil:
		return entries()[name{reference.Key, settingAt(below).Path}]
	}
	return entries()[nameOf(w)]
}

// entries has the reference by kind and name. Its kinds for keys, checks and guard rules are the language's.
var entries = sync.OnceValue(func() map[name]reference.Entry {
	all := map[name]reference.Entry{}
	for _, entry := range reference.All() {
		all[name{syntax.Referent(entry.Kind), entry.Name}] = entry
	}
	return all
})

// inheritance lists a profile and its ancestors, each with the names of what it hands down. p may be nil.
func inheritance(p *resolve.Profile) string {
	var out strings.Builder
	for relation := "profile"; p != nil; p, relation = p.Parent, "\nextends" {
		s := p.Source
		fmt.Fprintf(&out, "%s %q, at %s\n", relation, p.Name, s.Pos)
		for _, fact := range [][2]string{
			{"description", s.Description.Str()}, {"includes", strings.Join(s.Include.Strings(), ", ")}, {"floor", keysOf(s.Floor)},
			{"managed", keysOf(s.Managed)}, {"protect", keysOf(s.Protect)}, {"guard", keysOf(s.Guard)},
		} {
			if fact[1] != "" {
				fmt.Fprintf(&out, "  %s: %s\n", fact[0], fact[1])
			}
		}
	}
	return out.String()
}

func keysOf(object *tree.Node) string { return strings.Join(object.Names(), ", ") }

// verdict explains a call of a test, for the first profile that has the test.
func (r request) verdict(o outcome, w syntax.Word) string {
	lists := syntax.Language().Blocks["test"].Attributes
	isAsked := func(call *tree.Node) bool {
		start, end := r.span(o, call.Pos)
		return start < w.Start && w.End() < end
	}
	for _, p := range o.session.Fleet.Profiles {
		for _, form := range p.EveryForm() {
			for _, test := range form.Source.Tests {
				for _, list := range test.Body.Fields {
					if i := slices.IndexFunc(list.Value.Items, isAsked); i >= 0 && lists.Get(list.Name).Refers == syntax.ToCall {
						return explain(o.session.Policy, p.Name, test, list.Name, list.Value.Items[i].Text)
					}
				}
			}
		}
	}
	return ""
}

func explain(policy *compiler.Policy, profile string, test *syntax.Test, expected, call string) string {
	mode := test.Body.Get("mode").Str()
	if expected != result.Works { // which is tried in the starting mode
		mode = cmp.Or(mode, string(catalog.Default))
	}
	var out strings.Builder
	answer, _ := policy.Explain(profile, compiler.Question{ // a faulty call or mode has its finding
		Call: call, Mode: mode, With: test.Body.Get("with").Strings(),
	})
	_ = render.ExplanationText(&out, answer, &render.Terminal{})
	return out.String()
}

// span returns the bytes of the request's file at a position in the checked policy. Both are -1 if it is in another file.
func (r request) span(o outcome, at tree.Pos) (start, end int) {
	if at.File != r.doc.Path {
		return -1, -1
	}
	return r.doc.marked(o.written(at.File, int(at.Line)), int(at.Column), int(at.EndColumn))
}
