package check

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Revived reports what a file grants, if the client ignores it now and will read it once it is repaired.
// unparsed says that its JSON has a fault that the repair takes away.
func Revived(layer client.Layer, unparsed bool, extraKeys []string) (findings diag.List) {
	if !unparsed && !isVoid(layer) {
		return nil
	}
	if layer.Settings = Repair(layer, extraKeys); isVoid(layer) {
		return nil
	}
	var grants []string
	var first *tree.Node
	add := func(value *tree.Node, count int, what string) {
		if count == 0 {
			return
		}
		if grants = append(grants, what); first == nil {
			first = value
		}
	}
	allow, directories := layer.Settings.Lookup(catalog.KeyAllow), layer.Settings.Lookup(catalog.KeyDirectories)
	hooks := len(catalog.HooksIn(layer.Settings))
	add(allow, len(allow.Entries()), text.Count(len(allow.Entries()), "allow rule"))
	add(directories, len(directories.Entries()), "the additional directories")
	add(layer.Settings.Get(catalog.KeyHooks), hooks, text.Count(hooks, "hook"))
	if mode, written := catalog.ModeIn(layer.Settings); written != nil && mode != catalog.Default {
		add(written, 1, "the default mode "+written.String())
	}
	if first != nil {
		findings.Add(diag.RevivesGrants, first.Pos, "mending this file brings %s to life", text.Series(grants, "and")).
			Detail("The client uses nothing in it until it is mended. Check that you still want what it grants.")
	}
	return findings
}
