package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/reference"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// UnknownKey is a key that the catalog lacks.
var UnknownKey = diag.Define("unknown-key", diag.Error)

// unknown reports a key with its right place, or else the nearest name.
func (s *shapeCheck) unknown(fault catalog.Fault) {
	field, key, parent := fault.Field, fault.Key, fault.Entry
	switch isHarmless := fault.Loss.Extent == catalog.LosesNothing || catalog.IsCommentKey(field.Name) && fault.Loss.Key == key; {
	case isHarmless && slices.Contains(s.ExtraKeys, key):
		return
	case isHarmless && s.Existing && catalog.IsCommentKey(field.Name):
		s.foreign = append(s.foreign, key)
		return
	case fault.Problem != "":
		s.Add(UnknownKey, field.At, "%s %s", key, fault.Problem).Key(key).Detail("%s %s", fault.Loss, fault.Remedy)
		return
	}
	siblings := parent.ChildNames()
	if len(parent.Values) > 0 {
		siblings = parent.Values
	}
	nearest := text.Nearest(field.Name, siblings)
	isSlip := isOnlySlipOf(field.Name, nearest, siblings)
	var hint, meant string
	switch places := s.placesOf(field, parent); {
	case len(places) > 0 && !isSlip:
		hint = fmt.Sprintf("Its place is %s, as nested objects from the top level.", strings.Join(places, " or "))
		isPlain := key == tree.JoinKey(parent.Path, field.Name) && isPlainPath(key) && !slices.ContainsFunc(parent.Types, isList)
		if len(places) == 1 && isDistinctive(field.Name) && isPlain {
			meant = places[0]
		}
	case key == field.Name && catalog.IsDesktopKey(key) && !isSlip:
		hint, s.foreign = "It is a setting of Claude Desktop, which has files of its own.", append(s.foreign, key)
	case nearest != "":
		if hint = fmt.Sprintf("Did you mean %q?", nearest); isSlip {
			meant = strings.TrimSuffix(key, field.Name) + nearest
		} else {
			hint = s.byMeaning(key, parent, nearest) + hint
		}
	case strings.Contains(strings.ToLower(key), "mcp") && key == field.Name:
		hint = s.byMeaning(key, parent, "") +
			"Servers are defined in managed-mcp.json or .mcp.json, and limited by allowedMcpServers, where [] admits none."
		s.foreign = append(s.foreign, key)
	case key == field.Name && slices.Contains(catalog.Lookup(catalog.KeyHooks).Values, key):
		hint = "An event's place is under hooks."
	case s.Existing:
		hint, s.foreign = s.byMeaning(key, parent, "")+"Remove it; or, if a newer client has it, pass --extra-key.", append(s.foreign, key)
	default:
		hint = s.byMeaning(key, parent, "") + "Remove it; or, if a newer client has it, list it in fleet.extra_keys."
	}
	finding := s.Add(UnknownKey, field.At, "the client has no key %s", key).Key(key).Detail("%s %s", fault.Loss, hint)
	s.move(finding, field, meant)
}

// byMeaning returns a sentence, and a space, with what a search for an unknown key's words finds, or "".
// It has nothing to add if its best answer is the nearest name. These are guesses, so no repair ever follows them.
func (s *shapeCheck) byMeaning(key string, parent *catalog.Entry, nearest string) string {
	if s.root != catalog.Root() || !isPlainPath(parent.Path) || len(parent.Values) > 0 || slices.ContainsFunc(parent.Types, isList) {
		return ""
	}
	keys := reference.Meant(key)
	if len(keys) == 0 || tree.LastName(keys[0]) == nearest {
		return ""
	}
	return fmt.Sprintf("You may want %s (see ccfleet docs). ", text.Series(keys, "or"))
}

// placesOf returns the keys of the same name that a misplaced field may have been meant for.
// The value must fit the key, the key must be in the same top-level object, and a one-word name counts only for a list or an object.
func (s *shapeCheck) placesOf(field tree.Field, parent *catalog.Entry) (places []string) {
	if s.root != catalog.Root() || !isDistinctive(field.Name) && len(field.Value.Items)+len(field.Value.Fields) == 0 {
		return nil
	}
	family, _, _ := strings.Cut(parent.Path, ".")
	for _, key := range catalog.Keys() {
		if tree.LastName(key.Path) != field.Name || !isPlainPath(key.Path) {
			continue
		}
		isRelated := family == "" || key.Path == field.Name || strings.HasPrefix(key.Path, family+".")
		if isRelated && fits(field.Value, catalog.Lookup(key.Path), isDistinctive(field.Name)) {
			places = append(places, key.Path)
		}
	}
	return places
}

// fits reports whether a value could be the key's. Unless loosely is set, an object must have one of the key's own fields.
func fits(value *tree.Node, entry *catalog.Entry, loosely bool) bool {
	if _, ok := catalog.Match(entry.Types, value.Kind); !ok {
		return loosely && strictForm(value, entry) != nil
	}
	isOwn := func(field tree.Field) bool { return entry.Child(field.Name) != nil }
	return loosely || value.Kind != tree.Object || slices.ContainsFunc(value.Fields, isOwn)
}

// isDistinctive reports whether a name has several words, unlike "enabled" or "command", which any object may have.
func isDistinctive(name string) bool {
	return name != strings.ToLower(name) || strings.Contains(name, "_")
}

// isPlainPath reports whether a path of the catalog passes through no list or map.
func isPlainPath(path string) bool { return !strings.ContainsAny(path, "[*") }

func isList(t catalog.Type) bool { return t.Kind == tree.List }

// isOnlySlipOf reports whether a name is one typo away from meant, and from no other name.
func isOnlySlipOf(name, meant string, names []string) bool {
	return meant != "" && text.OneSlip(name, meant) &&
		!slices.ContainsFunc(names, func(other string) bool { return other != meant && text.OneSlip(name, other) })
}

// misspelling returns an unknown field of an object that resembles one of the missing names, and that name.
func misspelling(object *tree.Node, entry *catalog.Entry, missing []string) (typo tree.Field, meant string) {
	for _, field := range object.Fields {
		if entry.Child(field.Name) != nil {
			continue
		}
		if nearest := text.Nearest(field.Name, missing); nearest != "" {
			return field, nearest
		}
		if start := lists.Find(missing, func(name string) bool { return strings.HasPrefix(field.Name, name) }); start != "" {
			return field, start
		}
	}
	return tree.Field{}, ""
}
