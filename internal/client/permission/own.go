package permission

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Reopening is a policy with what a person could write in a file of their own to get a call through.
type Reopening struct {
	*Evaluator
	// By says what they would write.
	By string
}

// Reopenings returns the policy under ever more of a person's own settings. The view decides which of them a lock discards.
// servers are those of managed-mcp.json, or nil.
func (p *Evaluator) Reopenings(call Call, servers *tree.Node) (all []Reopening) {
	managed, own := p.Managed(), (*tree.Node)(nil)
	try := func(by string, own *tree.Node) {
		stack := client.Stack{{Scope: catalog.User, Settings: own}, {Scope: catalog.Managed, Settings: managed}}
		all = append(all, Reopening{NewEvaluator(p.place, client.NewView(p.System(), stack, servers)), by})
	}
	list := func(entries ...string) *tree.Node { return tree.NewStrings(tree.Origin{}, entries...) }
	command := call.Subject()
	if slices.Contains(shellTools, call.Tool) {
		command = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(command)
		try("an ask rule that spells the command out", own.Set(catalog.KeyAsk, list(call.Tool+"("+command+")")))
	}
	if server, _ := call.Server(); server != "" {
		own = own.Set(catalog.KeyAllowedServers, tree.NewList(tree.Origin{}, catalog.ListByName(server)))
		try(catalog.KeyAllowedServers, own)
	}
	own = own.Set(catalog.KeyDirectories, list("/"))
	try(catalog.KeyDirectories, own)
	own = own.Set(catalog.KeySandboxApproves, tree.NewBool(true, tree.Origin{}))
	try(catalog.KeySandboxApproves, own)
	own = own.Set(catalog.KeyAllow, list(call.Tool, "Read(//**)", "Edit(//**)"))
	try("an allow rule", own)
	if !p.Discards(catalog.KeyHooks) && p.HooksOff() == nil {
		// A hook approves what an allow rule would, whatever the lock on rules, and rewrites a call after the guard has seen it.
		managed = managed.With(nil, catalog.KeyRulesLock).With(nil, catalog.KeyHooks)
		try("a hook", own)
	}
	return all
}
