package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidDrop = diag.Define("invalid-drop", diag.Error)

// Documents are the trees that make up a profile. An absent one is nil.
type Documents struct {
	Managed, User, Project *tree.Node // the client's settings
	MCP                    *tree.Node // servers by name
	// These are the blocks of the same names, as objects.
	Protect, Guard, Isolation *tree.Node
	Seal                      *tree.Node // the attribute
}

// Joined returns the three settings documents as the client joins them.
func (d Documents) Joined() *tree.Node {
	if d.User == nil && d.Project == nil {
		return d.Managed
	}
	root := catalog.Root()
	return root.Merge(root.Merge(d.User, d.Project), d.Managed)
}

// Agrees reports whether both give the client the same settings and servers.
func (d Documents) Agrees(other Documents) bool {
	return tree.Equal(d.Managed, other.Managed) && tree.Equal(d.MCP, other.MCP) &&
		tree.Equal(d.User, other.User) && tree.Equal(d.Project, other.Project)
}

func (d Documents) merge(child Documents) Documents {
	settings, plain := catalog.Root(), (*catalog.Entry)(nil)
	d.Managed = settings.Merge(d.Managed, child.Managed)
	d.User = settings.Merge(d.User, child.User)
	d.Project = settings.Merge(d.Project, child.Project)
	d.MCP = plain.Merge(d.MCP, child.MCP)
	d.Protect = plain.Merge(d.Protect, child.Protect)
	d.Guard = plain.Merge(d.Guard, child.Guard)
	d.Seal = plain.Merge(d.Seal, child.Seal)
	if d.Isolation == nil {
		d.Isolation = child.Isolation
		return d
	}
	for _, attribute := range child.Isolation.Members() {
		d.Isolation = d.Isolation.With(attribute.Value, attribute.Name)
	}
	return d
}

// drop removes what a drop attribute names, and reports each part that matches nothing.
func (d Documents) drop(spec *tree.Node, faults *diag.List) Documents {
	others := map[string]**tree.Node{
		"user": &d.User, "project": &d.Project, "mcp": &d.MCP, "protect": &d.Protect, "guard": &d.Guard, "seal": &d.Seal,
	}
	for _, field := range spec.Members() {
		if document := others[field.Name]; document != nil {
			*document = dropValue(*document, field, nil, faults)
		} else if field.Name != BanKey {
			d.Managed = dropField(d.Managed, field, nil, faults)
		}
	}
	return d
}

func dropField(object *tree.Node, spec tree.Field, path []string, faults *diag.List) *tree.Node {
	return object.With(dropValue(object.Get(spec.Name), spec, path, faults), spec.Name)
}

// dropValue returns what is left of value, or nil if the key goes.
func dropValue(value *tree.Node, spec tree.Field, path []string, faults *diag.List) *tree.Node {
	path = append(slices.Clip(path), spec.Name)
	key, how := strings.Join(path, "."), spec.Value
	switch {
	case value == nil:
		faults.Add(invalidDrop, spec.At, "there is no %s to drop", key).Key(key).
			Detail("A drop acts on what the profile inherits, and not on derived values. Remove it, or check its spelling.")
	case how.IsTrue():
		return nil
	case how.Kind != value.Kind || len(how.Items)+len(how.Fields) == 0:
		faults.Add(invalidDrop, how.Pos, "%s is %s, and cannot be dropped this way", key, value.Kind).Key(key).
			Detail("Write true to remove the key, a list of a list's entries, or an object of an object's keys.")
	case how.Kind == tree.Object:
		for _, field := range how.Fields {
			value = dropField(value, field, path, faults)
		}
	default:
		for i, entry := range tree.Missing(how, value) {
			hint := "An entry must match exactly, and derived entries cannot be dropped."
			if i < text.MostHints && text.Nearest(entry.Text, value.Strings()) != "" {
				hint = text.Suggest(entry.Text, value.Strings())
			}
			faults.Add(invalidDrop, entry.Pos, "%s has no entry %s to drop", key, entry).Key(key).Detail("%s", hint)
		}
		// Without a "!" rule between them, two entries may have become repeats.
		return (*catalog.Entry)(nil).Merge(nil, tree.NewList(value.Origin, tree.Missing(value, how)...))
	}
	return value
}

// Snippets are the scopes that a profile writes snippets for.
var Snippets = []catalog.Scope{catalog.User, catalog.Project}

// Layers returns the managed settings and those of the snippets that are present, as the client stacks them.
func (d Documents) Layers(snippets ...catalog.Scope) client.Stack {
	all := client.Stack{
		{Scope: catalog.User, Settings: d.User}, {Scope: catalog.Project, Settings: d.Project},
		{Scope: catalog.Managed, Settings: d.Managed},
	}
	return slices.DeleteFunc(all, func(layer client.Layer) bool {
		return layer.Settings == nil || layer.Scope != catalog.Managed && !slices.Contains(snippets, layer.Scope)
	})
}

// View returns what the client makes of the managed settings and those snippets on a system.
func (d Documents) View(system catalog.System, snippets ...catalog.Scope) *client.View {
	return client.NewView(system, d.Layers(snippets...), d.MCP)
}

// Evaluator returns the evaluator of the profile's View, in permission.ExamplePlace.
func (p *Profile) Evaluator(system catalog.System, snippets ...catalog.Scope) *permission.Evaluator {
	return p.Fleet.Rules.Evaluator(permission.ExamplePlace, p.View(system, snippets...))
}

// SnippetsIf returns Snippets if they are wanted, and otherwise nil.
func SnippetsIf(wanted bool) []catalog.Scope {
	if wanted {
		return Snippets
	}
	return nil
}
