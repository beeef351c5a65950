package lsp

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// publish sends the findings of the files that are not open, where they have changed, and then those of every open one.
func (s *server) publish() {
	w, before := s.newest.Load(), s.shown
	s.shown = map[string]*protocol.PublishDiagnosticsParams{}
	for name, findings := range s.findingsByFile(w) {
		if d := w.document(name); !d.isHCL || d.kind() != foreign {
			s.shown[name] = &protocol.PublishDiagnosticsParams{URI: d.uri, Version: d.version, Diagnostics: []protocol.Diagnostic{}}
			for _, finding := range findings.Merged() {
				s.shown[name].Diagnostics = append(s.shown[name].Diagnostics, w.diagnostic(d, finding))
			}
		}
	}
	send := func(message *protocol.PublishDiagnosticsParams) {
		encoded, _ := protocol.Marshal(message) // it holds only text and numbers
		s.write(jsonrpc2.NewNotification(protocol.MethodTextDocumentPublishDiagnostics, encoded))
	}
	for name, old := range before {
		if s.shown[name] == nil {
			send(&protocol.PublishDiagnosticsParams{URI: old.URI, Diagnostics: []protocol.Diagnostic{}})
		}
	}
	for _, open := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(s.shown)) {
			if open == (w.buffers[name] != nil) && (open || !reflect.DeepEqual(s.shown[name], before[name])) {
				send(s.shown[name])
			}
		}
	}
}

// findingsByFile checks each unit that has a file open, and forgets the others. A finding without a file goes to an open one.
func (s *server) findingsByFile(w *workspace) map[string]diag.List {
	open, byFile := map[unit][]string{}, map[string]diag.List{}
	for name, d := range w.buffers {
		if u := w.unitOf(d); u != (unit{}) {
			open[u], byFile[name] = append(open[u], name), nil
		}
	}
	for u, names := range open {
		for _, d := range s.check(u, w).findings {
			name := cmp.Or(d.File, slices.Min(names))
			byFile[name] = append(byFile[name], d)
		}
	}
	s.checking.Lock()
	defer s.checking.Unlock()
	maps.DeleteFunc(s.outcomes, func(u unit, _ outcome) bool { return open[u] == nil })
	return byFile
}

var severities = map[result.Severity]protocol.DiagnosticSeverity{
	diag.Error: protocol.DiagnosticSeverityError, diag.Warning: protocol.DiagnosticSeverityWarning,
	diag.Note: protocol.DiagnosticSeverityInformation,
}

func (w *workspace) diagnostic(in *document, d result.Diagnostic) protocol.Diagnostic {
	converted := protocol.Diagnostic{
		Range: in.between(in.marked(d.Line, d.Column, d.EndColumn)), Severity: severities[d.Severity], Code: protocol.String(d.Check),
		Source: protocol.NewOptional("ccfleet"), Message: protocol.String(strings.TrimSpace(d.Summary + "\n" + d.Detail)),
	}
	for _, related := range d.Related {
		if related.File != "" {
			there := w.document(related.File)
			converted.RelatedInformation = append(converted.RelatedInformation, protocol.DiagnosticRelatedInformation{
				Location: there.location(there.marked(related.Line, related.Column, related.EndColumn)), Message: related.Label,
			})
		}
	}
	return converted
}
