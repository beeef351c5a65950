package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
	"github.com/ccfleet/ccfleet/schema"
)

var (
	unknownKey   = diag.Define("unknown-key", diag.Error)
	wrongType    = diag.Define("wrong-type", diag.Error)
	invalidValue = diag.Define("invalid-value", diag.Error)
	wrongScope   = diag.Define("wrong-scope", diag.Error)
)

// Shape holds a document to the catalog: keys, types, values and scopes.
// It needs no other document, so it also suits one that is never merged.
func Shape(layer catalog.Layer, extraKeys []string) diag.List {
	s := shape{scope: layer.Scope, root: catalog.Root(), extraKeys: extraKeys}
	if layer.Settings != nil {
		s.value(layer.Settings, s.root.Types, s.root, "")
	}
	return s.List
}

type shape struct {
	scope     catalog.Scope
	root      *catalog.Entry
	extraKeys []string
	diag.List
}

func (s *shape) value(value *tree.Node, types []catalog.Type, entry *catalog.Entry, key string) {
	form, ok := catalog.Match(types, value.Kind)
	switch {
	case !ok:
		want := catalog.Describe(types)
		if choices := entry.Choices(); len(choices) > 0 && types[0].Kind == tree.String {
			want = `"` + strings.Join(choices, `" or "`) + `"`
		}
		s.Add(wrongType, value.Pos, "%s has %s where it takes %s", key, value.Kind, catalog.Describe(types)).Key(key).
			Detail("%s Write %s.", s.consequence(), want)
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

func (s *shape) consequence() string {
	if s.scope == catalog.Managed {
		return "The client drops this value, or for a lock assumes the strictest."
	}
	return voidsFile
}

func (s *shape) choice(value *tree.Node, entry *catalog.Entry, key string) {
	if len(entry.Values) > 0 && !slices.Contains(entry.Choices(), value.Text) {
		s.Add(invalidValue, value.Pos, "%s cannot be %s", key, value).Key(key).Detail("%s %s", s.consequence(), text.Suggest(value.Text, entry.Choices()))
	}
	if scopes := entry.ValueScopes(value.Text); scopes != nil && !slices.Contains(scopes, string(s.scope)) {
		s.Add(wrongScope, value.Pos, "%s = %s is ignored in %s settings", key, value, s.scope).Key(key).Detail("%s", whereRead(scopes))
	}
	if strings.HasSuffix(key, "imumVersion") && !catalog.IsVersion(value.Text) {
		s.Add(invalidValue, value.Pos, "%s is not a version", value).Key(key).
			Detail("The client ignores it without a word, so any version runs. Write X.Y.Z with no operator, such as %q.", schema.ClientVersion)
	}
}

func (s *shape) field(field tree.Field, form catalog.Type, parent *catalog.Entry, parentKey string) {
	entry, key := parent.Child(field.Name), field.Name
	if parentKey != "" {
		key = parentKey + "." + key
	}
	unlisted := parent != nil && len(parent.Values) > 0 && !slices.Contains(parent.Values, field.Name)
	switch {
	case (unlisted || entry == nil && parent.Closed()) && !slices.Contains(s.extraKeys, key):
		s.Add(unknownKey, field.At, "the client has no key %s", key).Key(key).
			Detail("It is ignored without a word. %s", s.unknownKeyHint(field.Name, parent))
	case entry == nil:
		s.value(field.Value, form.Elements, nil, key)
	case !entry.ReadIn(s.scope):
		s.Add(wrongScope, field.At, "%s is ignored in %s settings", key, s.scope).Key(key).Detail("%s", whereRead(entry.Scopes))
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

// unknownKeyHint offers the key's right place, or else the nearest name.
func (s *shape) unknownKeyHint(name string, parent *catalog.Entry) string {
	siblings := parent.ChildNames()
	if len(parent.Values) > 0 {
		siblings = parent.Values
	}
	nearest := text.Nearest(name, siblings)
	if s.root == catalog.Root() && !strings.EqualFold(nearest, name) {
		var places []string
		for _, key := range schema.Keys() {
			if !strings.Contains(key.Path, "[]") && (key.Path == name || strings.HasSuffix(key.Path, "."+name)) {
				places = append(places, key.Path)
			}
		}
		if len(places) > 0 && (nearest == "" || len(places) == 1) {
			return fmt.Sprintf("Its place is %s, as nested objects from the top level.", strings.Join(places, " or "))
		}
	}
	if nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return "Remove it; or, if a newer client has it, list it in fleet.extra_keys."
}

// Voiding returns the faults for which the client ignores a whole file. It never does so for a managed one.
func Voiding(layer catalog.Layer) diag.List {
	return slices.DeleteFunc(Shape(layer, nil), func(d diag.Diagnostic) bool { return !strings.HasPrefix(d.Detail, voidsFile) })
}
