package resolve

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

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
		known = append(known, ancestor.Source.Guard.Get("rule").Names()...)
	}
	for i, name := range tree.Missing(tree.NewList(own.Origin, GuardNames(own)...), tree.NewStrings(tree.Origin{}, known...)) {
		finding := p.declared.Add(unknownName, name.Pos, "the guard has no rule %q", name.Text).Key("guard")
		if i < text.MostHints {
			finding.Detail("%s", text.Suggest(name.Text, known))
		}
	}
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
	names := lists.Filter(g.Get(list).Items, func(name *tree.Node) bool { return name.Text != catalog.Defaults })
	for _, name := range guard.Default().Block {
		if g.Get("block").Find(name) == nil && g.Get("ask").Find(name) == nil {
			names = append(names, tree.NewString(name, marker.Origin))
		}
	}
	return g.With(tree.NewList(g.Get(list).Origin, names...), list)
}
