package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	wrongType    = diag.Define("wrong-type", diag.Error)
	invalidValue = diag.Define("invalid-value", diag.Error)
	wrongScope   = diag.Define("wrong-scope", diag.Error)
)

// Shape holds a document to the catalog: keys, types, values and scopes.
// It needs no other document, so it also suits one that is never merged.
func Shape(layer client.Layer, extraKeys []string) diag.List {
	r := &run{Stack: Stack{ExtraKeys: extraKeys}}
	r.shape(layer)
	return r.List
}

// Voiding returns those of Shape's findings for which the client ignores the whole file.
func Voiding(layer client.Layer) diag.List {
	r := &run{}
	r.shape(layer)
	return r.voiding
}

// IsBadValue reports whether a finding of Shape is about a value, and not about a key or its scope.
func IsBadValue(d diag.Diagnostic) bool {
	return d.Check == wrongType.Name || d.Check == invalidValue.Name
}

func (r *run) shape(layer client.Layer) {
	if s := (shape{r, layer, client.Root()}); layer.Settings != nil {
		s.value(layer.Settings, s.root.Types, s.root, "")
	}
}

type shape struct {
	*run
	client.Layer
	root *client.Entry
}

func (s *shape) value(value *tree.Node, types []client.Type, entry *client.Entry, key string) {
	form, ok := client.Match(types, value.Kind)
	switch {
	case !ok && strings.HasPrefix(key, client.EnvKey("")) && (value.Kind == tree.Number || value.Kind == tree.Bool):
		finding := s.Add(wrongType, value.Pos, "%s has %s where it takes a string", key, value.Kind).Key(key).
			Detail("Client %s turns it into text, but its published types allow only a string. Write %q.", client.Version, value.Text)
		s.replace(finding, value, tree.NewString(value.Text, value.Origin))
	case !ok:
		want := client.Describe(types)
		if choices := entry.Choices(); len(choices) > 0 && types[0].Kind == tree.String {
			want = `"` + strings.Join(choices, `" or "`) + `"`
		}
		finding := s.reject(wrongType, value, key,
			fmt.Sprintf("has %s where it takes %s", value.Kind, client.Describe(types)), "Write "+want+".")
		s.replace(finding, value, strictForm(value, entry))
	case value.Kind == tree.String && entry != nil:
		s.choice(value, entry, key)
	case value.Kind == tree.List:
		for _, item := range value.Items {
			s.value(item, form.Elements, entry, key)
		}
	case value.Kind == tree.Object:
		for _, field := range value.Fields {
			s.field(field, form, entry, key)
		}
	}
}

// consequence says what the client does about a bad value.
func (s *shape) consequence(key string) string {
	switch {
	case client.VoidsFile(s.Scope, key):
		return "This voids the whole file, denies included."
	case s.Scope != client.Managed:
		return "The client passes over this value without a word."
	case strings.HasPrefix(key, client.KeyHooks):
		return "The client drops this entry, and for PreToolUse every hook of the file."
	}
	return "The client drops this value, or for a lock assumes the strictest."
}

// reject reports a value that the client does not take, and notes whether that costs the whole file.
func (s *shape) reject(check *diag.Check, value *tree.Node, key, summary, remedy string) diag.Draft {
	finding := s.Add(check, value.Pos, "%s %s", key, summary).Key(key).Detail("%s %s", s.consequence(key), remedy)
	if client.VoidsFile(s.Scope, key) {
		s.voiding = append(s.voiding, s.List[len(s.List)-1])
	}
	return finding
}

func (s *shape) choice(value *tree.Node, entry *client.Entry, key string) {
	if len(entry.Values) > 0 && !slices.Contains(entry.Choices(), value.Text) {
		s.reject(invalidValue, value, key, "cannot be "+value.String(), text.Suggest(value.Text, entry.Choices()))
	}
	if scopes := entry.ValueScopes(value.Text); scopes != nil && !slices.Contains(scopes, string(s.Scope)) {
		s.Add(wrongScope, value.Pos, "%s = %s is ignored in %s settings", key, value, s.Scope).Key(key).Detail("%s", whereRead(scopes))
	}
	if entry.Is(client.NamesRelease) && !client.IsVersion(value.Text) {
		meant := strings.TrimLeft(value.Text, ">=^~v ")
		finding := s.Add(invalidValue, value.Pos, "%s is not a version", value).Key(key).
			Detail("The client ignores it without a word, so any version runs. Write X.Y.Z with no operator, such as %q.", client.Version)
		if client.IsVersion(meant) {
			s.replace(finding.Detail("The client ignores it without a word, so any version runs. Write %q.", meant),
				value, tree.NewString(meant, value.Origin))
		}
	}
}

func (s *shape) field(field tree.Field, form client.Type, parent *client.Entry, parentKey string) {
	entry, key := parent.Child(field.Name), tree.JoinKey(parentKey, field.Name)
	unlisted := parent != nil && len(parent.Values) > 0 && !slices.Contains(parent.Values, field.Name)
	switch {
	case !unlisted && (entry != nil || !parent.Closed()):
		s.known(field, form, entry, key)
	case !slices.Contains(s.ExtraKeys, key):
		s.unknown(field, parent, parentKey, key)
	}
}

func (s *shape) known(field tree.Field, form client.Type, entry *client.Entry, key string) {
	switch {
	case entry == nil:
		s.value(field.Value, form.Elements, nil, key)
	case !entry.ReadIn(s.Scope):
		// The client checks the type of a managed key even where it does not use it.
		if _, ok := client.Match(entry.Types, field.Value.Kind); !ok && entry.ReadIn(client.Managed) {
			s.value(field.Value, entry.Types, entry, key)
		}
		s.Add(wrongScope, field.At, "%s is ignored in %s settings", key, s.Scope).Key(key).Detail("%s", whereRead(entry.Scopes))
	default:
		s.value(field.Value, entry.Types, entry, key)
	}
}

func whereRead(scopes []string) string {
	files := slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return scope == "flag" })
	switch {
	case len(files) == 0:
		return "The client reads it only from the --settings flag. Remove it."
	case files[0] == "none":
		return "The client keeps it in ~/.claude.json and reads it from no settings file. Remove it."
	}
	return fmt.Sprintf("Move it to %s settings.", strings.Join(files, " or "))
}
