package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/review"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// mostListed bounds a list in a cell, of which a page has thousands.
const mostListed = 20

// subject is a profile under audit. The controls are read from its managed settings, since a snippet enforces nothing.
type subject struct{ *resolve.Profile }

// cell points at the value that decides it, or at the profile if none does.
func (s subject) cell(level review.Level, value string, decider *tree.Node, sentences ...string) review.Cell {
	at := s.Source.Pos
	if decider != nil {
		at = decider.Pos
	}
	return review.Cell{Value: value, Level: level, Detail: strings.Join(sentences, " "), Place: review.PlaceOf(at)}
}

func (s subject) setting(key string) *tree.Node { return s.Managed.Lookup(key) }

// listed returns a sentence that lists the entries, or none if there are none.
func listed(label string, entries []string) []string {
	if len(entries) == 0 {
		return nil
	}
	if len(entries) > mostListed {
		entries = append(entries[:mostListed:mostListed], fmt.Sprintf("and %d more", len(entries)-mostListed))
	}
	return []string{label + ": " + strings.Join(entries, ", ") + "."}
}

func (s subject) bypass() review.Cell {
	asked, external := s.Isolation.Get("bypass"), s.Isolation.Get("external")
	switch lock := s.setting("permissions.disableBypassPermissionsMode"); {
	case lock != nil:
		return s.cell(review.Closed, "off", lock, "bypassPermissions is switched off.")
	case !s.Isolated:
		return s.cell(review.Open, "on, not isolated", asked, "Nothing stands in for the permission checks.")
	case external != nil:
		return s.cell(review.Partial, "on, isolation asserted", external, "Isolation is asserted, not enforced:", external.Text)
	}
	return s.cell(review.Partial, "on, isolated", asked, listed("Only inside", s.Source.Targets.Strings())...)
}

func (s subject) autoMode() review.Cell {
	if lock := resolve.AutoLock(s.Managed); lock != nil {
		return s.cell(review.Closed, "off", lock, "No classifier approves calls.")
	}
	const caveat = "A model approves the calls that no rule decides. Its rules are prose, and no guarantee."
	if mode := s.setting("permissions.defaultMode"); mode.Str() == string(permission.Auto) {
		return s.cell(review.Partial, "default", mode, "Sessions start in auto mode.", caveat)
	}
	return s.cell(review.Partial, "available", nil, "A person can switch to auto mode.", caveat)
}

// sandboxGap is a way round the sandbox, with the value that opens it if one does.
type sandboxGap struct {
	name, consequence string
	value             *tree.Node
}

func (s subject) sandboxGaps() (gaps []sandboxGap) {
	note := func(key string, opens func(*tree.Node) bool, name, consequence string) {
		if value := s.setting("sandbox." + key); opens(value) {
			gaps = append(gaps, sandboxGap{name, consequence, value})
		}
	}
	isTrue := (*tree.Node).IsTrue
	notTrue := func(n *tree.Node) bool { return !n.IsTrue() }
	present := func(n *tree.Node) bool { return n != nil }
	note("failIfUnavailable", notTrue, "fails open", "Where it cannot start, commands run unconfined.")
	note("allowUnsandboxedCommands", func(n *tree.Node) bool { return !n.IsFalse() }, "escapable", "The model can ask to run a command outside it.")
	note("enabledPlatforms", present, "some platforms", "It is off on the platforms that enabledPlatforms leaves out.")
	note("filesystem.disabled", isTrue, "network only", "It does not confine files.")
	note("limits", func(n *tree.Node) bool { return n.Str() == "network" }, "network only", "It limits only the network.")
	note("excludedCommands", func(n *tree.Node) bool { return len(n.Entries()) > 0 }, "with exclusions",
		strings.Join(listed("These run unconfined", s.setting("sandbox.excludedCommands").Strings()), ""))
	note("network.allowAllUnixSockets", isTrue, "weakened", "Commands reach every Unix socket.")
	note("allowAppleEvents", isTrue, "weakened", "Commands can drive other applications on macOS.")
	note("enableWeakerNestedSandbox", isTrue, "weakened", "It runs in its weaker, nested form.")
	note("enableWeakerNetworkIsolation", isTrue, "weakened", "Its network isolation is the weaker kind.")
	note("allowManagedExcludedCommandsOnly", notTrue, "people can exempt", "A person's own settings can exempt commands.")
	return gaps
}

func (s subject) sandbox() review.Cell {
	enabled := s.setting("sandbox.enabled")
	switch gaps := s.sandboxGaps(); {
	case !enabled.IsTrue() && s.confined():
		return s.cell(review.Closed, "whole client", s.Source.Targets, "The client's own sandbox is off, and a boundary is around all of it.")
	case !enabled.IsTrue():
		return s.cell(review.Open, "off", enabled, "Shell commands run unconfined.")
	case len(gaps) > 0:
		var consequences []string
		for _, gap := range gaps {
			consequences = append(consequences, gap.consequence)
		}
		return s.cell(review.Partial, "on, "+gaps[0].name, cmp.Or(gaps[0].value, enabled), consequences...)
	}
	return s.cell(review.Closed, "on", enabled, "It confines shell commands, and not file tools, hooks or MCP servers.")
}

// confined reports whether every use of the profile is inside a boundary that the build itself sets up.
func (s subject) confined() bool { return s.Isolated && s.Isolation.Get("external") == nil }

func (s subject) egress() review.Cell {
	if hosts := s.Egress(); s.confined() {
		return s.cell(review.Closed, text.Count(len(hosts.Entries()), "host"), hosts, append(listed("Hosts", hosts.Strings()), "The whole client reaches no other.")...)
	}
	if external := s.Isolation.Get("external"); external != nil {
		return s.cell(review.Partial, "asserted", external, "Isolation is asserted, not enforced:", external.Text)
	}
	if !s.setting("sandbox.enabled").IsTrue() {
		return s.cell(review.Open, "any host", nil, "Nothing limits where commands connect.")
	}
	// The client adds the hosts of WebFetch allow rules to the sandbox's.
	domains := s.setting("sandbox.network.allowedDomains")
	hosts, everything := domains.Strings(), domains.Find("*")
	for _, entry := range s.setting("permissions.allow").Entries() {
		if !strings.HasPrefix(entry.Str(), "WebFetch(") {
			continue
		}
		if r := permission.ParseRule(entry.Text, permission.Allow); r.Kind == permission.Domain && !slices.Contains(hosts, r.Host()) {
			if hosts = append(hosts, r.Host()); r.Host() == "*" {
				everything = entry
			}
		}
	}
	if everything != nil {
		return s.cell(review.Open, "any host", everything, "The sandbox admits every host.")
	}
	value, sentences := "shell: "+text.Count(len(hosts), "host"), append(listed("Hosts", hosts), "This binds sandboxed commands, and not WebFetch, hooks or MCP servers.")
	if more := s.setting("sandbox.network.allow"); len(more.Entries()) > 0 {
		sentences = append(sentences, "sandbox.network.allow admits more.")
	}
	if !s.setting("sandbox.network.allowManagedDomainsOnly").IsTrue() {
		value, sentences = value+", unlocked", append(sentences, "A person can add others.")
	}
	return s.cell(review.Partial, value, cmp.Or(domains, s.setting("sandbox.enabled")), sentences...)
}

// secrets counts what the agent may not read, whether protect or the settings themselves name it.
func (s subject) secrets() review.Cell {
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
	for _, entry := range s.setting("permissions.deny").Entries() {
		if entry.Derived != "" || !strings.HasPrefix(entry.Str(), "Read(") {
			continue
		}
		switch r := permission.ParseRule(entry.Text, permission.Deny); {
		case r.Kind != permission.Path || r.Fault != nil:
		case r.Negated:
			cancelled = append(cancelled, r.Spec)
		default:
			add(&paths, r.Spec, entry)
		}
	}
	sandboxed := s.setting("sandbox.enabled").IsTrue()
	for _, entry := range s.setting("sandbox.credentials.envVars").Entries() {
		if sandboxed {
			add(&variables, entry.Get("name").Str(), entry)
		}
	}
	for _, name := range s.Protect.Get("env").Entries() {
		if s.confined() {
			add(&variables, name.Text, name)
		}
	}
	if first == nil {
		return s.cell(review.Open, "none", nil, "No rule keeps a file from the agent, and nothing a variable.")
	}
	value := text.Count(len(paths), "path")
	if len(variables) > 0 {
		value += ", " + text.Count(len(variables), "variable")
	}
	sentences := slices.Concat(listed("Paths", paths), listed("Exempt", cancelled), listed("Variables", variables))
	switch {
	case !sandboxed || s.setting("sandbox.filesystem.disabled").IsTrue() || s.setting("sandbox.limits").Str() == "network":
		return s.cell(review.Partial, value+", rules only", first, append(sentences, "A script that opens a file itself gets past a rule.")...)
	case len(s.sandboxGaps()) > 0 || !s.setting("sandbox.filesystem.allowManagedReadPathsOnly").IsTrue():
		return s.cell(review.Partial, value, first, append(sentences, "The sandbox holds them too, but has a gap, or lets people reopen paths.")...)
	}
	return s.cell(review.Closed, value, first, append(sentences, "The sandbox holds them too.")...)
}

func (s subject) guard() review.Cell {
	hooks := guard.Find(s.Managed)
	if len(hooks) == 0 {
		return s.cell(review.Open, "off", s.setting("disableAllHooks"), "No hook judges shell commands.")
	}
	var blocks, asks []string
	for _, hook := range hooks {
		blocks, asks = append(blocks, hook.Block...), append(asks, hook.Ask...)
	}
	level, value := review.Closed, fmt.Sprintf("blocks %d", len(blocks))
	if len(asks) > 0 {
		value += fmt.Sprintf(", asks %d", len(asks))
	}
	sentences := append(listed("Blocks", blocks), listed("Asks", asks)...)
	if !s.setting("allowManagedHooksOnly").IsTrue() {
		level, value, sentences = review.Partial, value+", unlocked", append(sentences, "A person's own hook can rewrite a call after the guard has seen it.")
	}
	return s.cell(level, value, hooks[0].Node, sentences...)
}

// lockKeys are the settings that shut people's own files out, by what each locks.
var lockKeys = [][2]string{
	{"rules", "allowManagedPermissionRulesOnly"},
	{"hooks", "allowManagedHooksOnly"},
	{"MCP", "allowManagedMcpServersOnly"},
	{"hosts", "sandbox.network.allowManagedDomainsOnly"},
	{"reads", "sandbox.filesystem.allowManagedReadPathsOnly"},
	{"exclusions", "sandbox.allowManagedExcludedCommandsOnly"},
}

func (s subject) locks() review.Cell {
	var names, on, off []string
	var first *tree.Node
	for _, lock := range lockKeys {
		if value := s.setting(lock[1]); value.IsTrue() {
			names, on, first = append(names, lock[0]), append(on, lock[1]+" at "+value.Pos.String()), cmp.Or(first, value)
		} else {
			off = append(off, lock[0])
		}
	}
	sentences := append(listed("Set", on), listed("People's own settings still count for", off)...)
	switch {
	case len(on) == 0:
		return s.cell(review.Open, "none", nil, sentences...)
	case len(off) == 0:
		return s.cell(review.Closed, "all", first, sentences...)
	}
	return s.cell(review.Partial, strings.Join(names, ", "), first, sentences...)
}
