package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Windows takes a command line of 32,767 characters, and doubles some of them by quoting.
const mostGuardArgBytes = 16_000

// GuardRule returns the rule that a guard block defines under that name.
func GuardRule(name string, body *tree.Node) guard.Rule {
	return guard.Rule{
		Name: name, Program: body.Get("program").Str(), Subcommand: body.Get("subcommand").Str(),
		Flags: body.Get("flags").Strings(), Reason: body.Get("reason").Str(),
	}
}

// GuardNames returns the names of the rules that a guard block turns on.
func GuardNames(g *tree.Node) []*tree.Node {
	return slices.Concat(g.Get("block").Entries(), g.Get("ask").Entries())
}

// checkGuard validates the profile's own guard rules.
func (p *Profile) checkGuard() {
	own := p.Source.Guard
	if own == nil || p.Source.Incomplete || p.broken {
		return
	}
	for _, rule := range own.Get("rule").Members() {
		if field, problem := GuardRule(rule.Name, rule.Value).Fault(); problem != "" {
			at := rule.At
			if value := rule.Value.Get(field); value != nil {
				at = value.Pos
			}
			p.declared.Add(check.InvalidGuard, at, "the guard cannot use rule %q", rule.Name).Key("guard.rule."+rule.Name).
				Detail("Mend its %s: %s.", field, problem)
		}
	}
	for _, name := range own.Get(GuardVariables).Entries() {
		if !IsEnvName(strings.ReplaceAll(name.Text, "*", "_")) {
			// The entry is not quoted: it may well be NAME=secret.
			p.declared.Add(check.InvalidGuard, name.Pos, "this entry of %s is not the name of a variable", GuardVariables).
				Key("guard." + GuardVariables).Detail(`Write a name such as "NODE_ENV", or a pattern such as "APP_*".`)
		}
	}
	known := guard.BuiltinNames()
	for _, ancestor := range p.Lineage() {
		for _, rule := range ancestor.Source.Guard.Get("rule").Members() {
			known = append(known, rule.Name)
		}
	}
	for i, name := range tree.Missing(tree.NewList(own.Origin, GuardNames(own)...), tree.NewStrings(tree.Origin{}, known...)) {
		finding := p.declared.Add(unknownName, name.Pos, "the guard has no rule %q", name.Text).Key("guard")
		if i < text.MostHints {
			finding.Detail("%s", text.Suggest(name.Text, known))
		}
	}
}

// guardHooks are the hooks derived from a guard block, by event, with their faults. Profiles that inherit the block share them.
type guardHooks struct {
	groups []tree.Field
	faults diag.List
}

// guarding is all that those hooks depend on.
type guarding struct {
	block, seal *tree.Node
	excluded    string // the argument that lists the commands that leave the sandbox
}

// deriveGuard writes the hooks, if any rule is on.
func (p *Profile) deriveGuard() {
	if len(p.Guard.Get("block").Entries())+len(p.Guard.Get("ask").Entries()) == 0 {
		return
	}
	wanted := guarding{block: p.Guard}
	if p.Seal.IsTrue() {
		wanted.seal = p.Seal
		if sandbox := p.View(p.System, Snippets...).Sandbox(); sandbox.On() && len(sandbox.Excluded().Strings()) > 0 {
			wanted.excluded = guard.ExcludedArg(sandbox.Excluded().Strings())
		}
	}
	derived := p.Fleet.guardHooks.Get(wanted, wanted.hooks)
	p.derived = append(p.derived, derived.faults...)
	p.noteOverriddenAsks()
	for _, group := range derived.groups {
		hooks, groups := p.Managed.Get(catalog.KeyHooks), p.Managed.Get(catalog.KeyHooks, group.Name)
		// A value of the wrong type is left for the checks to report.
		if tree.Are(tree.Object, hooks, nil) && tree.Are(tree.List, groups, nil) {
			all := append(slices.Clone(groups.Entries()), group.Value)
			p.Managed = p.Managed.With(tree.NewList(cmp.Or(groups, all[0]).Origin, all...), catalog.KeyHooks, group.Name)
		}
	}
}

// hooks builds the hooks. Each argument's origin is the rule that it came from.
func (wanted guarding) hooks() (g guardHooks) {
	const reason = "the guard block runs this hook"
	block := wanted.block
	origin := block.Because(reason)
	var args, definitions []*tree.Node
	add := func(action guard.Action, names []*tree.Node) {
		for _, name := range slices.SortedFunc(slices.Values(names), func(a, b *tree.Node) int { return strings.Compare(a.Text, b.Text) }) {
			body := block.Get("rule", name.Text)
			if body == nil && !guard.IsBuiltin(name.Text) {
				continue // unknown, and reported; or lifted by a drop of its definition
			}
			args = append(args, tree.NewString(guard.Arg(action, name.Text), name.Because(reason)))
			if body != nil {
				definitions = append(definitions, g.definition(name.Text, body, reason))
			}
		}
	}
	add(guard.Block, block.Get("block").Entries())
	add(guard.Ask, tree.Missing(block.Get("ask"), block.Get("block")))
	if len(args) == 0 {
		return g
	}
	var everyEvent []*tree.Node
	if help := block.Get("help"); strings.TrimSpace(help.Str()) != "" {
		everyEvent = append(everyEvent, tree.NewString(guard.HelpArg(strings.TrimSpace(help.Text)), help.Because(reason)))
	}
	if wanted.seal != nil {
		everyEvent = append(everyEvent, tree.NewString(guard.SealArg, wanted.seal.Because(reason)))
		if admitted := block.Get(GuardVariables); len(admitted.Entries()) > 0 {
			everyEvent = append(everyEvent, tree.NewString(guard.AdmittedArg(admitted.Strings()), admitted.Because(reason)))
		}
		for _, event := range guard.SealEvents {
			g.groups = append(g.groups, tree.Member(event, catalog.NewGuardGroup(event, origin, everyEvent)))
		}
	}
	if args = slices.Concat(args, definitions, everyEvent); wanted.excluded != "" {
		args = append(args, tree.NewString(wanted.excluded, origin))
	}
	length := 0
	for _, arg := range args {
		length += len(arg.Text) + 1
	}
	if length > mostGuardArgBytes {
		g.faults.Add(diag.OverLimit, origin.Pos, "the guard's rules take more than %d bytes", mostGuardArgBytes).Key("guard").
			Detail("They travel on the hook's command line, which Windows limits. " +
				"Shorten the reasons and the help, or join rules that differ only in flags.")
	}
	g.groups = append(g.groups, tree.Member(catalog.PreToolUse, catalog.NewGuardGroup(catalog.PreToolUse, origin, args)))
	return g
}

// definition returns the argument that defines a rule, and reports a rule whose program or reason was dropped.
func (g *guardHooks) definition(name string, body *tree.Node, reason string) *tree.Node {
	for _, needed := range []string{"program", "reason"} {
		if body.Get(needed) == nil {
			g.faults.Add(check.InvalidGuard, body.Pos, "rule %q has lost its %s to a drop", name, needed).Key("guard.rule." + name).
				Detail("To lift the rule, drop its name from guard.block or guard.ask.")
		}
	}
	return tree.NewString(GuardRule(name, body).Arg(), body.Because(reason))
}

// noteOverriddenAsks warns of a rule in ask that an ancestor blocks, since block wins.
func (p *Profile) noteOverriddenAsks() {
	for _, name := range p.Source.Guard.Get("ask").Entries() {
		if blocked := p.Guard.Get("block").Find(name.Text); blocked != nil && p.Source.Guard.Get("block").Find(name.Text) == nil {
			p.derived.Add(noEffect, name.Pos, "the guard blocks %s, so it never asks", name).
				Key("guard.ask").See(blocked.Pos, "blocked here").
				Detail("Block beats ask. An exception beside that block can lift it: drop = { guard = { block = [%s] } }.", name)
		}
	}
}

// spelledOut returns a guard block, which may be nil, with every active rule listed by name, so that floors and drops can refer to it.
// An empty block blocks the default rules, and a rule that is defined but not listed is blocked.
func (f *Fleet) spelledOut(g *tree.Node) *tree.Node {
	if g == nil {
		return nil
	}
	return f.guardBlocks.Get(g, func() *tree.Node {
		if len(g.Fields) == 0 {
			return blockingDefaults(g)
		}
		defined := tree.NewList(g.Origin)
		for _, rule := range g.Get("rule").Members() {
			defined.Items = append(defined.Items, tree.NewString(rule.Name, rule.Value.Origin))
		}
		unlisted := tree.Missing(defined, tree.NewList(g.Origin, GuardNames(g)...))
		return withDefaultRules(withDefaultRules(withBlocked(g, unlisted...), "block"), "ask")
	})
}

// blockingDefaults returns a guard block that names no rule, with the default ones blocked.
func blockingDefaults(g *tree.Node) *tree.Node {
	return withDefaultRules(withBlocked(g, tree.NewString(catalog.Defaults, g.Origin)), "block")
}

func withBlocked(g *tree.Node, names ...*tree.Node) *tree.Node {
	if len(names) == 0 {
		return g
	}
	return g.With(tree.NewList(g.Origin, slices.Concat(g.Get("block").Entries(), names)...), "block")
}

// withDefaultRules replaces "$defaults" in a list by the default rules that neither list names.
func withDefaultRules(g *tree.Node, list string) *tree.Node {
	marker := g.Get(list).Find(catalog.Defaults)
	if marker == nil {
		return g
	}
	names := slices.DeleteFunc(slices.Clone(g.Get(list).Items), func(name *tree.Node) bool { return name.Text == catalog.Defaults })
	for _, name := range guard.Default().Block {
		if g.Get("block").Find(name) == nil && g.Get("ask").Find(name) == nil {
			names = append(names, tree.NewString(name, marker.Origin))
		}
	}
	return g.With(tree.NewList(g.Get(list).Origin, names...), list)
}
