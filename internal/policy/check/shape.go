package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	wrongType      = diag.Define("wrong-type", diag.Error)
	invalidValue   = diag.Define("invalid-value", diag.Error)
	wrongScope     = diag.Define("wrong-scope", diag.Error)
	missingField   = diag.Define("missing-field", diag.Error)
	deadEntry      = diag.Define("dead-entry", diag.Warning)
	convertedValue = diag.Define("converted-value", diag.Note)
)

// Shape checks one document's keys, types, values and scopes against the catalog.
// It accepts an object in a policy that lacks a required field, since another block may supply it.
func Shape(layer client.Layer, extraKeys []string) diag.List {
	r := &run{Stack: Stack{ExtraKeys: extraKeys}}
	_, faults := catalog.Read(layer.Scope, layer.Settings)
	(&shapeCheck{r, layer, catalog.Root()}).report(slices.DeleteFunc(faults, func(f catalog.Fault) bool {
		return f.Kind == catalog.Incomplete && f.Field.Value.Owner != ""
	}))
	return r.List
}

// Losses returns the findings for which the client discards one of the documents, or a key or an entry of one.
func Losses(stack client.Stack) diag.List {
	r := &run{}
	for _, layer := range stack {
		r.shape(layer)
	}
	return r.losses
}

// isVoid reports whether a fault of shape makes the client ignore the whole document.
func isVoid(layer client.Layer) bool {
	kept, _ := catalog.Read(layer.Scope, layer.Settings)
	return kept == nil
}

// IsBadValue reports whether a finding of Shape is about a value that the client refuses, and not about a key or its scope.
func IsBadValue(d result.Diagnostic) bool {
	return d.Severity == diag.Error && d.Check != UnknownKey.Name && d.Check != wrongScope.Name
}

// shape reports a document's faults, and returns what the client keeps of it.
func (r *run) shape(layer client.Layer) *tree.Node {
	kept, faults := catalog.Read(layer.Scope, layer.Settings)
	(&shapeCheck{r, layer, catalog.Root()}).report(faults)
	return kept
}

// shapeCheck turns the catalog's faults for one document into findings.
type shapeCheck struct {
	*run
	client.Layer
	root *catalog.Entry
}

func (s *shapeCheck) report(faults []catalog.Fault) {
	misspelt := map[*tree.Node]bool{} // the values of the unknown keys that a missing field accounts for
	for _, fault := range faults {
		before := len(s.List)
		switch fault.Kind {
		case catalog.Incomplete:
			s.incompleteObject(fault, misspelt)
		case catalog.UnknownKey:
			if !misspelt[fault.Field.Value] {
				s.unknown(fault)
			}
		case catalog.WrongScope:
			at := fault.Field.At
			if fault.Entry.ReadIn(s.Scope) {
				at = fault.Field.Value.Pos // only this value is ignored
			}
			s.Add(wrongScope, at, "%s %s", fault.Key, fault.Problem).Key(fault.Key).Detail("%s", whereRead(fault.Names))
		case catalog.Converted:
			s.converted(fault)
		case catalog.Futile:
			s.add(deadEntry, fault).Detail("%s", fault.Remedy)
		case catalog.WrongType:
			s.replace(s.add(wrongType, fault), fault.Field.Value, strictForm(fault.Field.Value, fault.Entry))
		case catalog.BadValue:
			s.badValue(fault)
		}
		if fault.Loss.Extent != catalog.LosesNothing {
			s.losses = append(s.losses, s.List[before:]...)
		}
	}
}

func (s *shapeCheck) add(check *diag.Check, fault catalog.Fault) diag.Draft {
	return s.Add(check, fault.Field.Value.Pos, "%s %s", fault.Key, fault.Problem).Key(fault.Key).Detail("%s %s", fault.Loss, fault.Remedy)
}

func (s *shapeCheck) badValue(fault catalog.Fault) {
	value, finding := fault.Field.Value, s.add(invalidValue, fault)
	if meant := strings.TrimLeft(value.Text, ">=^~v "); fault.Entry.Is(catalog.NamesRelease) && catalog.IsVersion(meant) {
		s.replace(finding.Detail("%s Write %q.", fault.Loss, meant), value, tree.NewString(meant, value.Origin))
	}
}

// converted reports a value of the wrong type that the client converts and uses.
// It is a warning if that may not be what was meant, or if an older client would drop a control.
func (s *shapeCheck) converted(fault catalog.Fault) {
	value, finding := fault.Field.Value, s.add(convertedValue, fault)
	isVariable := strings.HasPrefix(fault.Key, catalog.EnvKey(""))
	isPlainText := isVariable && (value.Kind == tree.Number || value.Kind == tree.Bool)
	switch isControl := fault.Entry.Direction != "" || fault.Entry.Closed(); {
	case isControl && value.Owner != "":
		finding.Severity(diag.Error) // floors, derived locks and diff read a profile's values as they are written
	case isControl, isVariable && !isPlainText:
		finding.Severity(diag.Warning)
	}
	if isPlainText {
		s.replace(finding, value, fault.Meant)
	} else {
		s.replace(finding, value, strictForm(value, fault.Entry))
	}
}

// incompleteObject reports a missing field. If it is there under a wrong name, that is the one finding.
func (s *shapeCheck) incompleteObject(fault catalog.Fault, misspelt map[*tree.Node]bool) {
	check, object := missingField, fault.Field.Value
	switch top, _, _ := strings.Cut(fault.Key, "."); top {
	case catalog.KeyHooks:
		check = incompleteHook
		fault.Remedy += ` The form is {"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}.`
	case catalog.KeyAllowedServers, catalog.KeyDeniedServers, catalog.KeyManagedServers, catalog.ServersName:
		check = incompleteServer
	}
	if typo, meant := misspelling(object, fault.Entry, fault.Names); meant != "" && !misspelt[typo.Value] {
		misspelt[typo.Value] = true
		s.Add(check, typo.At, "%s %s", fault.Key, fault.Problem).Key(fault.Key).
			Detail("%s There is no key %q. Did you mean %q?", fault.Loss, typo.Name, meant)
		return
	}
	at := object.Pos
	if fault.Field.Name != "" {
		at = fault.Field.At
	}
	s.Add(check, at, "%s %s", fault.Key, fault.Problem).Key(fault.Key).Detail("%s %s", fault.Loss, fault.Remedy)
}

func whereRead(scopes []string) string {
	files := lists.Filter(scopes, func(scope string) bool { return scope != "flag" })
	switch {
	case len(files) == 0:
		return "The client reads it only from the --settings flag. Remove it."
	case files[0] == "none":
		return "The client keeps it in ~/.claude.json and reads it from no settings file. Remove it."
	}
	return fmt.Sprintf("Move it to %s settings.", strings.Join(files, " or "))
}
