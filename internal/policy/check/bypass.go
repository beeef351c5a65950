package check

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// BypassNeedsIsolation is reported for bypass without isolation. Package isolation reports it for an isolation block.
var BypassNeedsIsolation = diag.Define("bypass-needs-isolation", diag.Error)

var (
	policyHelper  = diag.Define("policy-helper", diag.Error)
	allowsAllBash = diag.DefineWaivable("allows-all-bash")
)

// Replacements reports each setting by which the client would take its policy from somewhere else.
func Replacements(settings *tree.Node) (found diag.List) {
	for _, setting := range catalog.Replacements(settings) {
		found.Add(policyHelper, setting.Value.Pos, "%s replaces the whole policy at run time", setting.Name).Key(setting.Name).
			Detail("The client then enforces whatever that supplies, and nothing that is checked here would hold. Remove it.")
	}
	return found
}

func checkBypass(r *run, layer client.Layer) {
	if mode, written := catalog.ModeIn(layer.Settings); mode == catalog.Bypass && !r.MayBypass &&
		(!r.Existing || !r.Reports(wrongScope, written.Pos)) {
		isolate := "give the profile isolation { bypass = true } and a target that isolates"
		if r.Existing {
			isolate = "pass --isolated if the whole client runs in a container or VM"
		}
		r.Add(BypassNeedsIsolation, written.Pos, "bypassPermissions is the default mode, with no isolation").
			Key(catalog.KeyDefaultMode).
			Detail(`Every call would run unchecked with the person's own rights. Use "auto" or "acceptEdits", or %s.`, isolate)
	}
	r.List = append(r.List, Replacements(layer.Settings)...)
}

func checkOpenShells(r *run) {
	for _, rule := range r.evaluator.Rules(permission.Allow) {
		if tool := rule.OpensShell(); tool != "" && !r.Isolated {
			r.openShell(rule, tool)
		}
	}
}

// openShell reports a rule that allows every command, unless a sandbox confines them all on every system.
func (r *run) openShell(rule *permission.Rule, tool string) {
	stacks := []client.Stack{r.Layers}
	if rule.Scope == catalog.Managed {
		// People can delete their own files, so the managed settings must confine commands by themselves too.
		stacks = append(stacks, client.Stack{{Scope: catalog.Managed, Settings: r.view.Managed()}})
	}
	for _, stack := range stacks {
		for _, system := range r.systems() {
			cause, why := wayOut(r.Rules.Evaluator(permission.ExamplePlace, client.NewView(system, stack, nil)), tool)
			if why == "" {
				continue
			}
			finding := r.Add(allowsAllBash, rule.Node.Pos, "allowing %s is bypass under another name", rule.Node).Key(catalog.KeyAllow).
				Detail("Any command that no deny rule recognises runs unprompted, and %s. Allow single commands, or confine them all: "+
					"a sandbox on each system, with failIfUnavailable true, allowUnsandboxedCommands false and no way out.", why)
			if cause != nil {
				finding.See(cause.Pos, "the way out")
			}
			return
		}
	}
}

func (r *run) systems() []catalog.System {
	if len(r.Systems) == 0 {
		return []catalog.System{catalog.Linux, catalog.MacOS}
	}
	return r.Systems
}

// wayOut says how a command can run outside the sandbox with no prompt, and which value lets it, if any. why is "" if it cannot.
func wayOut(p *permission.Evaluator, tool string) (cause *tree.Node, why string) {
	switch sandbox := p.Sandbox(); {
	case !sandbox.Switch().IsTrue():
		return nil, "no sandbox confines it"
	case !sandbox.On():
		return sandbox.Platforms(), "the sandbox is off on " + p.System().Name()
	case !sandbox.Required():
		return nil, "it runs unconfined where the sandbox cannot start"
	case sandbox.MayLeave() && !stops(p, tool, leavingSandbox):
		return nil, "it can be retried outside the sandbox"
	}
	for _, exit := range p.Sandbox().Exits() {
		if exit.Key != catalog.KeyExcludedCommands || !stops(p, tool, exit.Value.Str()) {
			return exit.Value, exit.Key + " lets it leave the sandbox"
		}
	}
	return nil, ""
}

// leavingSandbox is the pattern of the calls that ask to run outside the sandbox.
const leavingSandbox = "dangerouslyDisableSandbox:true"

// stops reports whether a deny or ask rule covers all the calls of a tool that match a pattern.
func stops(p *permission.Evaluator, tool, spec string) bool {
	calls := permission.ParseRule(tool+"("+spec+")", permission.Ask)
	covers := func(rule *permission.Rule) bool { return rule.Kind == calls.Kind && rule.Covers(calls) }
	return slices.ContainsFunc(p.Rules(permission.Deny), covers) || slices.ContainsFunc(p.Rules(permission.Ask), covers)
}
