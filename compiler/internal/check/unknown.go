package check

import (
	"fmt"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// UnknownKey is a key that the catalog lacks.
var UnknownKey = diag.Define("unknown-key", diag.Error)

// unknown reports a key with its right place, or else the nearest name.
func (s *shape) unknown(field tree.Field, parent *client.Entry, parentKey, key string) {
	if s.Existing && client.IsCommentKey(field.Name) {
		s.foreign = append(s.foreign, key)
		return
	}
	siblings := parent.ChildNames()
	if len(parent.Values) > 0 {
		siblings = parent.Values
	}
	nearest := text.Nearest(field.Name, siblings)
	var hint, meant string
	switch places := s.placesOf(field.Name); {
	case len(places) > 0 && !strings.EqualFold(nearest, field.Name) && (nearest == "" || len(places) == 1):
		if hint = fmt.Sprintf("Its place is %s, as nested objects from the top level.", strings.Join(places, " or ")); len(places) == 1 {
			meant = places[0]
		}
	case nearest != "":
		hint, meant = fmt.Sprintf("Did you mean %q?", nearest), tree.JoinKey(parentKey, nearest)
	case strings.Contains(strings.ToLower(key), "mcp") && parentKey == "":
		hint = "Servers are defined in managed-mcp.json or .mcp.json, and limited by allowedMcpServers, where [] admits none."
		s.foreign = append(s.foreign, key)
	case s.Existing:
		hint, s.foreign = "Remove it; or, if a newer client has it, pass --extra-key.", append(s.foreign, key)
	default:
		hint = "Remove it; or, if a newer client has it, list it in fleet.extra_keys."
	}
	finding := s.Add(UnknownKey, field.At, "the client has no key %s", key).Key(key).Detail("It is ignored without a word. %s", hint)
	s.move(finding, field, meant)
}

func (s *shape) placesOf(name string) (places []string) {
	if s.root != client.Root() {
		return nil
	}
	for _, key := range client.Keys() {
		if !strings.Contains(key.Path, "[]") && (key.Path == name || strings.HasSuffix(key.Path, "."+name)) {
			places = append(places, key.Path)
		}
	}
	return places
}
