package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// mostListed bounds a list in a cell, of which a page has thousands.
const mostListed = 20

// subject is a profile under audit. The controls are read from its managed settings, since a snippet enforces nothing.
type subject struct {
	*resolve.Profile
	view     *client.View
	boundary isolation.Isolation
	// unsealed are the open loopholes that seal would close, and lasting those that it cannot. Both are empty inside a boundary.
	unsealed, lasting []*catalog.Loophole
}

// subjectOf looks at a profile on the first of its systems that has no sandbox, if there is one.
func subjectOf(p *resolve.Profile) (s subject) {
	for _, system := range p.Systems() {
		if s = subjectOn(p, system); !s.view.Sandbox().On() {
			break
		}
	}
	return s
}

func subjectOn(p *resolve.Profile, system catalog.System) subject {
	s := subject{Profile: p, view: p.View(system), boundary: isolation.Of(p)}
	if !s.boundary.Enforced() {
		s.unsealed, s.lasting = s.view.OpenLoopholes()
	}
	return s
}

// cell points at the value that decides it, or at the profile if none does. Empty sentences are left out of its detail.
func (s subject) cell(level result.Level, value string, decider *tree.Node, sentences ...string) result.Cell {
	at := s.Source.Pos
	if decider != nil {
		at = decider.Pos
	}
	said := lists.Filter(sentences, func(sentence string) bool { return sentence != "" })
	return result.Cell{Value: value, Level: level, Detail: strings.Join(said, " "), Place: at.Place()}
}

// listed returns a sentence that lists the entries, or "" if there are none.
func listed(label string, entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	if len(entries) > mostListed {
		entries = append(entries[:mostListed:mostListed], fmt.Sprintf("and %d more", len(entries)-mostListed))
	}
	return label + ": " + strings.Join(entries, ", ") + "."
}

func (s subject) bypass() result.Cell {
	asked, external := s.boundary.Bypass, s.boundary.External
	switch lock := s.view.ModeLock(catalog.Bypass).Value; {
	case lock != nil:
		return s.cell(result.Closed, "off", lock, "bypassPermissions is switched off.")
	case !s.boundary.Isolated:
		return s.cell(result.Open, "on, not isolated", asked, "Nothing stands in for the permission checks.")
	case external != nil:
		return s.cell(result.Partial, "on, isolation asserted", external, "Isolation is asserted, not enforced:", external.Text)
	}
	return s.cell(result.Partial, "on, isolated", asked, listed("Only inside", s.Source.Targets.Strings()))
}

func (s subject) autoMode() result.Cell {
	if lock := s.view.ModeLock(catalog.Auto).Value; lock != nil {
		return s.cell(result.Closed, "off", lock, "No classifier approves calls.")
	}
	const caveat = "A model approves the calls that no rule decides. Its rules are prose, and no guarantee."
	if mode, written := s.view.DefaultMode(); mode == catalog.Auto {
		return s.cell(result.Partial, "default", written, "Sessions start in auto mode.", caveat)
	}
	return s.cell(result.Partial, "available", nil, "A person can switch to auto mode.", caveat)
}

// gaps returns the ways round the sandbox that a report shows.
func (s subject) gaps() []client.Gap {
	return lists.Filter(s.view.Sandbox().Gaps(), func(gap client.Gap) bool { return gap.Label != "" })
}

// escapes returns the excluded commands through which any code can run outside the sandbox.
func (s subject) escapes() []string {
	return lists.Filter(s.view.Sandbox().Excluded().Strings(), check.LetsAnyCodeOut)
}

func (s subject) sandbox() result.Cell {
	switch sandbox, gaps := s.view.Sandbox(), s.gaps(); {
	case !sandbox.On() && s.boundary.Enforced():
		return s.cell(result.Closed, "whole client", s.Source.Targets,
			"The client's own sandbox is off, and a boundary is around all of it.")
	case !sandbox.On() && sandbox.Switch().IsTrue():
		return s.cell(result.Open, "off on "+s.view.System().Name(), cmp.Or(sandbox.Platforms(), sandbox.Switch()),
			"Shell commands run unconfined there.")
	case !sandbox.On():
		return s.cell(result.Open, "off", sandbox.Switch(), "Shell commands run unconfined.")
	case len(gaps) > 0:
		var consequences []string
		for _, gap := range gaps {
			if gap.Entries != nil {
				gap.Report = listed(gap.Report, gap.Entries)
			}
			consequences = append(consequences, gap.Report)
		}
		return s.cell(result.Partial, "on, "+gaps[0].Label, cmp.Or(gaps[0].Value, sandbox.Switch()), consequences...)
	case len(s.unsealed) > 0:
		return s.cell(result.Partial, "on, unsealed", sandbox.Switch(), unsealedCaveat)
	default:
		return s.cell(result.Closed, "on", sandbox.Switch(), "It confines shell commands, and not file tools, hooks or MCP servers.",
			"A person's own settings can add paths to write and sockets to reach.")
	}
}

func (s subject) egress() result.Cell {
	if hosts := s.boundary.Egress; s.boundary.Enforced() {
		return s.cell(result.Closed, text.Count(len(hosts.Entries()), "host"), hosts,
			listed("Hosts", hosts.Strings()), "The whole client reaches no other.")
	}
	if external := s.boundary.External; external != nil {
		return s.cell(result.Partial, "asserted", external, "Isolation is asserted, not enforced:", external.Text)
	}
	sandbox := s.view.Sandbox()
	if !sandbox.On() {
		return s.cell(result.Open, "any host", nil, "Nothing limits where commands connect.")
	}
	reach := sandbox.Reach()
	if reach.Everything != nil {
		return s.cell(result.Open, "any host", reach.Everything, "The sandbox admits every host.")
	}
	value := "shell: " + text.Count(len(reach.Hosts), "host")
	sentences := []string{listed("Hosts", reach.Hosts), "This applies to sandboxed commands, and not to WebFetch, hooks or MCP servers."}
	if reach.More {
		sentences = append(sentences, "sandbox.network.allow admits more.")
	}
	if !reach.Locked {
		value, sentences = value+", unlocked", append(sentences, "A person can add others.")
	}
	return s.cell(result.Partial, value, cmp.Or(reach.Listed, sandbox.Switch()), sentences...)
}

// secrets counts what the agent may not read, whether protect or the settings themselves name it.
func (s subject) secrets() result.Cell {
	var paths, variables []string
	var first *tree.Node
	add := func(list *[]string, name string, entry *tree.Node) {
		if !slices.Contains(*list, name) {
			*list, first = append(*list, name), cmp.Or(first, entry)
		}
	}
	for _, path := range resolve.ProtectedPaths(s.Protect) {
		if path.Read {
			add(&paths, path.Entry.Text, path.Entry)
		}
	}
	var cancelled []string
	for _, entry := range s.view.Written(catalog.KeyDeny).Entries() {
		if entry.Derived != nil || !strings.HasPrefix(entry.Str(), "Read(") {
			continue
		}
		switch r := permission.ParseRule(entry.Text, permission.Deny); {
		case r.Kind != permission.Path || r.Fault != nil: // it keeps no file from the agent
		case r.Negated:
			cancelled = append(cancelled, r.Spec)
		default:
			add(&paths, r.Spec, entry)
		}
	}
	sandbox := s.view.Sandbox()
	for _, entry := range sandbox.HiddenVariables() {
		if sandbox.On() {
			add(&variables, catalog.CredentialVariable(entry), entry)
		}
	}
	for _, name := range s.Protect.Get("env").Entries() {
		if s.boundary.Enforced() {
			add(&variables, name.Text, name)
		}
	}
	if first == nil {
		return s.cell(result.Open, "none", nil, "No file and no variable is kept from the agent.")
	}
	level, value, caveat := result.Partial, text.Count(len(paths), "path"), ""
	if len(variables) > 0 {
		value += ", " + text.Count(len(variables), "variable")
	}
	switch {
	case !sandbox.On() || !sandbox.ConfinesFiles():
		value, caveat = value+", rules only", "A script that opens a file itself gets past a rule."
	case len(s.gaps()) > 0:
		caveat = "The sandbox enforces this too, apart from its gaps. " + s.sandbox().Detail
	case !s.view.Discards(catalog.KeyAllowRead):
		caveat = "The sandbox enforces this too, but a person's own settings can reopen paths."
	case len(s.unsealed) > 0:
		value, caveat = value+", unsealed", "The sandbox enforces this too. "+unsealedCaveat
	case len(s.lasting) > 0:
		caveat = "The sandbox enforces this too. A program that starts in a way that seal cannot stop can still read them."
	default:
		level, caveat = result.Closed, "The sandbox enforces this too."
	}
	return s.cell(level, value, first, listed("Paths", paths), listed("Exempt", cancelled), listed("Variables", variables), caveat)
}

func (s subject) guard() result.Cell {
	hooks := s.view.Guards()
	if len(hooks) == 0 {
		return s.cell(result.Open, "off", s.view.Written(catalog.KeyHooksOff), "No hook judges shell commands.")
	}
	var blocks, asks []string
	for _, hook := range hooks {
		blocks, asks = append(blocks, hook.Block...), append(asks, hook.Ask...)
	}
	level, value, caveat := result.Closed, fmt.Sprintf("blocks %d", len(blocks)), ""
	if len(asks) > 0 {
		value += fmt.Sprintf(", asks %d", len(asks))
	}
	if !s.view.Discards(catalog.KeyHooks) {
		level, value, caveat = result.Partial, value+", unlocked", "A person's own hook can rewrite a call after the guard has seen it."
	} else if len(s.unsealed) > 0 {
		level, value, caveat = result.Partial, value+", unsealed", unsealedCaveat
	}
	return s.cell(level, value, hooks[0].Node, listed("Blocks", blocks), listed("Asks", asks), caveat)
}

func (s subject) locks() result.Cell {
	var names, on, off []string
	var first *tree.Node
	for _, lock := range catalog.Locks() {
		if value := s.view.Locked(lock.Key); value != nil {
			names, on, first = append(names, lock.Label), append(on, lock.Key+" at "+value.Pos.String()), cmp.Or(first, value)
		} else {
			off = append(off, lock.Label)
		}
	}
	set, unset := listed("Set", on), listed("Not set, so people's own lists are still read", off)
	switch {
	case len(on) == 0:
		return s.cell(result.Open, "none", nil, unset)
	case len(off) == 0:
		return s.cell(result.Closed, "all", first, set, "No key locks a person's additional working directories.")
	}
	return s.cell(result.Partial, strings.Join(names, ", "), first, set, unset)
}

const unsealedCaveat = "A cloned repository's settings can run a program past this: see Seal."

const unguardedCaveat = "With no guard, a cloned repository's variables, such as PATH, can still run a program."

// unguarded reports whether a repository has a loophole that only the guard closes.
func (s subject) unguarded() bool {
	return slices.ContainsFunc(s.lasting, (*catalog.Loophole).IsGuarded)
}

// seal says by which ways people's own files can run a program that the other controls never see.
func (s subject) seal() result.Cell {
	lasting := listed("A person or a repository can still start programs through these, which no setting closes",
		catalog.LoopholeNames(s.lasting))
	switch open := listed("People's own files can run programs by", catalog.LoopholeNames(s.unsealed)); {
	case s.boundary.Enforced():
		return s.cell(result.Closed, "isolated", s.Source.Targets, "Whatever a repository's settings run stays inside the boundary.")
	case open == "" && s.unguarded():
		return s.cell(result.Partial, "sealed", s.Seal, lasting, unguardedCaveat)
	case open == "":
		return s.cell(result.Partial, "sealed", s.Seal, lasting)
	case s.Seal.IsTrue():
		return s.cell(result.Partial, "sealed, "+text.Count(len(s.unsealed), "way")+" left open", s.Seal, open, lasting)
	default:
		return s.cell(result.Open, "unsealed", s.Seal, open, lasting)
	}
}
