package check

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var unsealed = diag.Define("unsealed", diag.Note)

// checkSeal notes a managed policy that confines commands, and leaves people's own files a way to run programs beside them.
func checkSeal(r *run) {
	control := r.confiningControl()
	if control == nil || r.Isolated {
		return
	}
	open, _ := client.NewView(r.systems()[0], r.Layers, r.MCP).OpenLoopholes()
	if len(open) == 0 {
		return
	}
	const mostNamed = 3
	names := catalog.LoopholeNames(open)
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], text.Count(len(names)-mostNamed, "other way"))
	}
	remedy := "Set seal = true in the profile, and leave those keys to it."
	if r.Existing {
		remedy = `Managed values stop this, such as "" for env.BASH_ENV. A profile's seal writes them all.`
	}
	r.Add(unsealed, control.Pos, "a cloned repository's or a person's settings can run programs that this policy never sees").
		Detail("They can use %s. %s", text.Series(names, "and"), remedy)
}

// confiningControl returns a managed value that such a program would get past, or nil.
func (r *run) confiningControl() *tree.Node {
	if guards := r.view.Guards(); len(guards) > 0 && r.view.Managed().Get(catalog.KeyHooks) != nil {
		return guards[0].Node
	}
	if on := r.view.Managed().Lookup(catalog.KeySandboxEnabled); on.IsTrue() {
		return on
	}
	denies := r.policy.Rules(permission.Deny)
	protects := func(rule *permission.Rule) bool { return rule.Node.Derived != nil }
	if i := slices.IndexFunc(denies, protects); i >= 0 {
		return denies[i].Node
	}
	return nil
}
