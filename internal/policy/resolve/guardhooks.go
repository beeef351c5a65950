package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Windows takes a command line of 32,767 characters, and doubles some of them by quoting.
const mostGuardArgBytes = 16_000

// guardHooks are the hooks derived from a guard block, by event, with their faults. Profiles that inherit the block share them.
type guardHooks struct {
	groups []tree.Field
	faults diag.List
}

// guarding is everything that the derived hooks depend on, and so the key under which they are cached.
type guarding struct {
	block, seal *tree.Node
	sandboxed   bool
	excluded    string // the argument that lists the commands that leave the sandbox
	bans        string // tells one list of bans from another
}

// deriveGuard writes the hooks, if any rule is on.
func (p *Profile) deriveGuard() {
	if len(GuardNames(p.Guard)) == 0 {
		return
	}
	wanted := guarding{block: p.Guard}
	if p.Seal.IsTrue() {
		wanted.seal = p.Seal
	}
	if sandbox := p.View(p.System, Snippets...).Sandbox(); sandbox.On() && len(sandbox.Excluded().Strings()) > 0 {
		wanted.excluded = guard.ExcludedArg(sandbox.Excluded().Strings())
	}
	wanted.sandboxed = !slices.ContainsFunc(p.Systems(), func(system catalog.System) bool { return !p.View(system).Sandbox().On() })
	for _, ban := range p.Bans {
		wanted.bans += fmt.Sprintf("%p", ban.Body)
	}
	derived := p.Fleet.guardHooks.Get(wanted, func() guardHooks { return wanted.hooks(p.Bans) })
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
func (wanted guarding) hooks(bans []Ban) (g guardHooks) {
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
	var help, seal, sandbox []*tree.Node
	if line := block.Get("help"); strings.TrimSpace(line.Str()) != "" {
		help = append(help, tree.NewString(guard.HelpArg(strings.TrimSpace(line.Text)), line.Because(reason)))
	}
	if wanted.seal != nil {
		seal = append(seal, tree.NewString(guard.SealArg, wanted.seal.Because(reason)))
		if admitted := block.Get(GuardVariables); len(admitted.Entries()) > 0 {
			seal = append(seal, tree.NewString(guard.AdmittedArg(admitted.Strings()), admitted.Because(reason)))
		}
		for _, event := range guard.SealEvents {
			g.add(event, origin, slices.Concat(help, seal), nil)
		}
	}
	if wanted.excluded != "" {
		sandbox = append(sandbox, tree.NewString(wanted.excluded, origin))
	}
	args = slices.Concat(args, definitions, help, seal)
	if wanted.sandboxed {
		sandbox = append(sandbox, tree.NewString(guard.SandboxedArg, origin))
	}
	// The hook that judges calls needs the arguments about the sandbox only to enforce a seal or a ban.
	if wanted.seal != nil || len(bans) > 0 {
		args = append(args, sandbox...)
	}
	if argBytes(args) > mostGuardArgBytes {
		g.faults.Add(diag.OverLimit, origin.Pos, "the guard's rules take more than %d bytes", mostGuardArgBytes).Key("guard").
			Detail("They travel on the hook's command line, which Windows limits. " +
				"Shorten the reasons and the help, or join rules that differ only in flags.")
	}
	commands, hosts := banArgs(bans)
	common := slices.Concat(help, sandbox)
	for rest := g.add(catalog.PreToolUse, origin, args, slices.Concat(commands, hosts)); len(rest) > 0; {
		rest = g.add(catalog.PreToolUse, origin, append(slices.Clip(common), rest[0]), rest[1:])
	}
	// Past the limit, a refused host gets the usual advice without its ban's reason.
	g.add(guard.AdviceEvent, origin, append(common, tree.NewString(guard.AdviseArg, origin)), hosts)
	return g
}

// add appends a hook with the arguments, and as many of the further ones as fit on its command line. It returns the others.
func (g *guardHooks) add(event string, origin tree.Origin, args, further []*tree.Node) []*tree.Node {
	for args = slices.Clip(args); len(further) > 0 && argBytes(args)+len(further[0].Text) < mostGuardArgBytes; further = further[1:] {
		args = append(args, further[0])
	}
	g.groups = append(g.groups, tree.Member(event, catalog.NewGuardGroup(event, origin, args)))
	return further
}

func argBytes(args []*tree.Node) (length int) {
	for _, arg := range args {
		length += len(arg.Text) + 1
	}
	return length
}

// banArgs returns the arguments for the bans' commands and for their hosts. A long list takes several, so that it can span hooks.
func banArgs(bans []Ban) (commands, hosts []*tree.Node) {
	const mostEntries = 50
	for _, ban := range bans {
		whole := ban.ForGuard()
		arg := func(part guard.Ban) *tree.Node {
			part.Name, part.Reason = whole.Name, whole.Reason
			return tree.NewString(part.Arg(), ban.Because(ban.Body))
		}
		for some := range slices.Chunk(whole.Commands, mostEntries) {
			commands = append(commands, arg(guard.Ban{Commands: some}))
		}
		for some := range slices.Chunk(whole.Hosts, mostEntries) {
			hosts = append(hosts, arg(guard.Ban{Hosts: some}))
		}
	}
	return commands, hosts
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
