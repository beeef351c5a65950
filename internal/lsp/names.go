package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/internal/policy/syntax"
)

// name is what a profile, a fragment, a local, a file block or a guard rule is called.
type name struct {
	kind syntax.Referent
	text string
}

var definable = []syntax.Referent{syntax.ToProfile, syntax.ToFragment, syntax.ToLocal, syntax.ToFile, syntax.ToGuardRule}

// nameOf gives a variant the name of its profile.
func nameOf(w syntax.Word) name {
	if w.Names == syntax.ToProfile {
		w.Text, _, _ = strings.Cut(w.Text, ".")
	}
	return name{w.Names, w.Text}
}

// namesIn returns the names that some files define, or else those that they use.
func namesIn(files []*document, defined bool) map[name]bool {
	names := map[name]bool{}
	for _, d := range files {
		for _, w := range d.names() {
			if w.Defines == defined {
				names[nameOf(w)] = true
			}
		}
	}
	return names
}

// locate returns the definitions of the name at the cursor, its uses, or both.
func (r request) locate(definitions, uses bool) []protocol.Location {
	asked, found := r.doc.wordAt(r.Position), []protocol.Location{}
	for _, d := range r.documents(r.unit) {
		for _, w := range d.names() {
			if nameOf(w) == nameOf(asked) && (w.Defines && definitions || !w.Defines && uses) {
				found = append(found, d.location(w.Start, w.End()))
			}
		}
	}
	return found
}
