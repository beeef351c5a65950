package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
	"github.com/ccfleet/ccfleet/schema"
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
	case !ok && strings.HasPrefix(key, "env.") && (value.Kind == tree.Number || value.Kind == tree.Bool):
		finding := s.Add(wrongType, value.Pos, "%s has %s where it takes a string", key, value.Kind).Key(key).
			Detail("Client %s turns it into text, but its published types allow only a string. Write %q.", schema.ClientVersion, value.Text)
		s.replace(finding, value, tree.NewString(value.Text, value.Origin))
	case !ok:
		want := client.Describe(types)
		if choices := entry.Choices(); len(choices) > 0 && types[0].Kind == tree.String {
			want = `"` + strings.Join(choices, `" or "`) + `"`
		}
		finding := s.Add(wrongType, value.Pos, "%s has %s where it takes %s", key, value.Kind, client.Describe(types)).Key(key).
			Detail("%s Write %s.", s.consequence(key), want)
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

const voidsFile = "This voids the whole file, denies included."

func (s *shape) consequence(key string) string {
	if s.Scope == client.Managed && strings.HasPrefix(key, "hooks") {
		return "The client drops this entry, and for PreToolUse every hook of the file."
	}
	if s.Scope == client.Managed {
		return "The client drops this value, or for a lock assumes the strictest."
	}
	if client.Lenient(key) {
		return "The client passes over this value without a word."
	}
	return voidsFile
}

func (s *shape) choice(value *tree.Node, entry *client.Entry, key string) {
	if len(entry.Values) > 0 && !slices.Contains(entry.Choices(), value.Text) {
		s.Add(invalidValue, value.Pos, "%s cannot be %s", key, value).Key(key).Detail("%s %s", s.consequence(key), text.Suggest(value.Text, entry.Choices()))
	}
	if scopes := entry.ValueScopes(value.Text); scopes != nil && !slices.Contains(scopes, string(s.Scope)) {
		s.Add(wrongScope, value.Pos, "%s = %s is ignored in %s settings", key, value, s.Scope).Key(key).Detail("%s", whereRead(scopes))
	}
	if strings.HasSuffix(key, "imumVersion") && !client.IsVersion(value.Text) {
		meant := strings.TrimLeft(value.Text, ">=^~v ")
		finding := s.Add(invalidValue, value.Pos, "%s is not a version", value).Key(key).
			Detail("The client ignores it without a word, so any version runs. Write X.Y.Z with no operator, such as %q.", schema.ClientVersion)
		if client.IsVersion(meant) {
			s.replace(finding.Detail("The client ignores it without a word, so any version runs. Write %q.", meant), value, tree.NewString(meant, value.Origin))
		}
	}
}

func (s *shape) field(field tree.Field, form client.Type, parent *client.Entry, parentKey string) {
	entry, key := parent.Child(field.Name), field.Name
	if parentKey != "" {
		key = parentKey + "." + key
	}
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

// Voiding returns the faults for which the client ignores a whole file. It never does so for a managed one.
func Voiding(layer client.Layer) diag.List {
	return slices.DeleteFunc(Shape(layer, nil), func(d diag.Diagnostic) bool { return !strings.HasPrefix(d.Detail, voidsFile) })
}
