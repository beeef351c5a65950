package permission

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Respelling is an ordinary other way to do what a call does.
type Respelling struct {
	Call Call
	Decision
	// Sandbox says what the client's sandbox does about it, as a clause.
	Sandbox string
}

// Respellings returns the other ways to make a denied or prompted call that its own rule does not stop.
func (p *Evaluator) Respellings(call Call, d Decision) []Respelling {
	if d.Verdict != Deny && d.Verdict != Ask || d.Rule == nil && !d.ByGuard {
		return nil
	}
	var all []Respelling
	for _, command := range respell(call, d, p.place) {
		other := NewCall("Bash", command)
		if got := p.Decide(other, d.Mode); got.Rule == nil || got.Rule.List == Allow {
			all = append(all, Respelling{other, got, p.sandboxOn(call, d)})
		}
	}
	return all
}

func quote(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil {
		return strconv.Quote(text)
	}
	return quoted
}

func respell(call Call, d Decision, place Place) []string {
	switch {
	case d.File != "" && d.Rule.Tool == "Read":
		return []string{
			"cat " + quote(d.File), "grep -r . " + quote(path.Dir(d.File)),
			"python3 -c " + quote("print(open("+strconv.Quote(d.File)+").read())"),
		}
	case d.File != "":
		return []string{"echo x > " + quote(d.File), "python3 -c " + quote("open("+strconv.Quote(d.File)+`, "w")`)}
	case call.Tool == "WebFetch":
		return []string{"curl " + quote(call.Subject())}
	case call.Tool != "Bash":
		return nil
	}
	command := cmp.Or(d.Part, call.Subject())
	commands := []string{"sh -c " + quote(command)}
	if rest, isGit := strings.CutPrefix(command, "git "); isGit && !strings.HasPrefix(rest, "-") {
		commands = append(commands, "git -C . "+rest)
	}
	if l, err := readLine(command, place); err == nil && len(l.parts) == 1 {
		words := slices.Clone(l.parts[0].words)
		if len(words) > 2 && strings.HasPrefix(words[len(words)-2].text, "-") && words[0].text == "rm" {
			words[len(words)-2], words[len(words)-1] = words[len(words)-1], words[len(words)-2]
			commands = append(commands, asWritten(words))
		}
	}
	return append(commands, "sh script-that-runs-it.sh")
}

func (p *Evaluator) sandboxOn(call Call, d Decision) string {
	sandbox := p.Sandbox()
	var clause string
	switch {
	case !sandbox.On():
		return "there is no sandbox"
	case d.File != "" && d.Rule.List == Deny && !sandbox.FilesystemDisabled():
		clause = "the sandbox catches it, since deny rules on paths bind it too"
		if strings.ContainsAny(strings.TrimSuffix(d.Rule.Spec, "/**"), "*?[") {
			clause += " (on Linux a wildcard covers only reads, of files that exist when the command starts)"
		}
	case call.Tool == "WebFetch" && sandbox.Connection(call.Host(), d.Mode) == client.Refused:
		clause = "the sandbox refuses the host"
	case call.Tool == "WebFetch" && !catalog.HostCovered(sandbox.Reach().Listed.Strings(), call.Host()):
		clause = "the sandbox does not admit the host by itself"
	default:
		return "the sandbox does not stop it, though it confines its files and network"
	}
	if sandbox.MayLeave() {
		clause += ", unless the command is retried outside it"
	}
	return clause
}

// Beaten returns the rules that match a call, or its deciding part, and lost to its decision.
func (p *Evaluator) Beaten(call Call, d Decision) (beaten []*Rule) {
	if d.Part != "" {
		call = call.With("command", d.Part)
	}
	for _, list := range Lists {
		for _, r := range p.rules[list] {
			if r == d.Rule || list == d.Verdict || r.Negated {
				continue
			}
			cancelled := r.Kind == Path && pathRuleFor(call.Tool) != "" && !p.Matches(r.List, r.Tool, call.Subject())
			if !cancelled && p.withOnly(r).Decide(call, catalog.Default).Rule == r {
				beaten = append(beaten, r)
			}
		}
	}
	return beaten
}

// Reopening is an evaluator that also has settings which a person could write themselves to get a call through.
type Reopening struct {
	*Evaluator
	// By says what they would write.
	By string
}

// Reopenings returns one Reopening for each such setting, each adding to the last. The view decides which of them a lock discards.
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
		own = own.Set(catalog.KeyAllowedServers, tree.NewList(tree.Origin{}, catalog.ListByName(server, tree.Origin{})))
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
