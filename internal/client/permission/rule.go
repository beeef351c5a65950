package permission

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	tools      = readTable("tools")
	aliases    = readTable("aliases")
	parameters = readTable("parameters")
)

// Tools returns the names of the client's built-in tools, sorted.
func Tools() []string { return slices.Sorted(maps.Keys(tools)) }

// IsTool reports whether a name is that of one of the client's tools, or of an MCP server's.
func IsTool(name string) bool { return isMCP(name) || tools.Defines(canonical(name)) }

// Kind says what a rule tests.
type Kind uint8

// The kinds of rule.
const (
	Inert     Kind = iota // nothing; Fault says why
	WholeTool             // Bash, Bash(*), Web*, mcp__server
	Command               // Bash(git push *)
	Path                  // Read(.env), Edit(src/**)
	Domain                // WebFetch(domain:example.com)
	Name                  // Agent(Explore), Skill(deploy)
	Parameter             // Agent(model:opus)
)

// Rule is one entry of permissions.deny, ask or allow.
type Rule struct {
	Text string
	List Verdict
	Tool string // with an alias replaced; it may hold "*"
	Spec string // what the parentheses hold; empty for none
	Kind Kind
	// Fault is set if the client skips the rule, or if the rule cannot match what it seems to.
	Fault *Fault
	// Anchor and Negated describe a Path rule.
	Anchor  Anchor
	Negated bool
	// Parameter is the input that a rule of that kind tests.
	Parameter string
	// Scope and Node say where a policy's rule was written. ParseRule sets the scope to managed.
	Scope catalog.Scope
	Node  *tree.Node
	// Checked is set by a checker that found nothing to report, to spare the profiles that share the rule.
	Checked atomic.Bool

	next    atomic.Pointer[Rule] // the rule that followed this one when a Cache last met it
	sampled atomic.Pointer[[]sample]
	command commandPattern
	folded  *commandPattern // of a PowerShell rule, whose case and aliases do not count
	path    pathPattern
	value   pattern.Stars // of a Parameter rule, or the names of a WholeTool rule
}

// ParseRule reads an entry of the Deny, Ask or Allow list. It never fails: see Rule.Fault.
func ParseRule(text string, list Verdict) *Rule {
	r := &Rule{Text: text, List: list, Tool: text, Scope: catalog.Managed}
	open := strings.IndexByte(text, '(')
	if open >= 0 && strings.HasSuffix(text, ")") {
		r.Tool, r.Spec = text[:open], text[open+1:len(text)-1]
		if strings.Contains(r.Spec, `\`) {
			r.Spec = specEscapes.Replace(r.Spec)
		}
	}
	r.Tool = canonical(r.Tool)
	if r.Fault = r.invalid(); r.Fault == nil {
		r.classify()
		r.Fault = r.dead()
	}
	return r
}

var specEscapes = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`)

func (r *Rule) classify() {
	name, value, hasColon := strings.Cut(r.Spec, ":")
	name = strings.TrimSpace(name)
	namesParameter := hasColon && (isMCP(r.Tool) || slices.Contains(parameters[r.Tool], name))
	switch {
	case r.Spec == "" || r.Spec == "*":
		r.Kind, r.value = WholeTool, pattern.SplitStars(r.Tool)
		if server, found := strings.CutPrefix(r.Tool, mcpPrefix); found && !strings.Contains(server, "__") && len(r.value) == 1 {
			r.value = pattern.Stars{r.Tool + "__", ""}
		}
	case namesParameter && r.List != Allow && r.Spec != "timeout:*": // that one is the prefix of the timeout command
		r.Kind, r.Parameter, r.value = Parameter, name, pattern.SplitStars(strings.TrimSpace(value))
	case r.Tool == "Bash":
		r.Kind, r.command = Command, parseCommandPattern(r.Spec)
	case r.Tool == "PowerShell":
		folded := parseCommandPattern(foldPowerShell(r.Spec))
		r.Kind, r.command, r.folded = Command, parseCommandPattern(r.Spec), &folded
	case r.Tool == "Read" || r.Tool == "Edit":
		var pattern string
		r.Anchor, pattern = cutAnchor(r.Spec)
		pattern, r.Negated = strings.CutPrefix(pattern, "!")
		r.Kind, r.path = Path, parsePathPattern(pattern, r.List == Allow && !r.Negated)
	case r.Tool == "WebFetch":
		r.Kind = Domain
	case r.Tool == "Agent" || r.Tool == "Skill":
		r.Kind = Name
	}
}

// Program returns the text that every command matched by a Command rule starts with, up to a blank or a star.
func (r *Rule) Program() string { return r.command.lead }

// Exact reports whether a Command rule has no wildcard.
func (r *Rule) Exact() bool { return r.command.exact() }

const mcpPrefix = "mcp__"

func isMCP(tool string) bool { return strings.HasPrefix(tool, mcpPrefix) }

// Host returns a Domain rule's pattern, in lower case and without a final dot.
func (r *Rule) Host() string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(r.Spec, "domain:")), ".")
}

// matchesHost compares label by label; only a leading "*." and a lone "*" span labels.
func (r *Rule) matchesHost(host string) bool {
	listed := r.Host()
	if listed == "*" || !strings.Contains(listed, "*") {
		return listed == "*" || listed == host
	}
	wanted, labels := strings.Split(listed, "."), strings.Split(host, ".")
	if wanted[0] == "*" && len(labels) > len(wanted) {
		labels = labels[len(labels)-len(wanted):]
	}
	return slices.EqualFunc(wanted, labels, func(w, label string) bool { return pattern.MatchStars(w, label) })
}

// matchesName tests an agent's type or a skill's name.
func (r *Rule) matchesName(name string) bool {
	if r.Tool == "Agent" {
		return r.Spec == name
	}
	spec := strings.TrimPrefix(r.Spec, "/")
	if strings.HasSuffix(spec, " *") || strings.HasSuffix(spec, ":*") {
		return strings.HasPrefix(name, spec[:len(spec)-2])
	}
	return spec == name
}

// Covers reports whether r matches every call that other does, each as an entry of its own
// list and scope. It errs towards false, and knows nothing of "!" rules nearby.
func (r *Rule) Covers(other *Rule) bool {
	// Most rules are for another program, which this tells at once.
	return r.command.leadBytes&^other.command.leadBytes == 0 && r.covers(other)
}

func (r *Rule) covers(other *Rule) bool {
	switch {
	case r.Kind == Inert || other.Kind == Inert || r.Negated || other.Negated:
		return false
	case r.Kind == WholeTool && other.Kind == WholeTool:
		return starsCover(r.value, other.value)
	case r.Kind == WholeTool:
		// A path rule also governs other tools and shell commands, which the tool's bare name does not.
		return r.value.Matches(other.Tool) && (other.Kind != Path || r.Tool == "*")
	case r.Kind != other.Kind || r.Tool != other.Tool:
		return false
	}
	switch r.Kind {
	case Command:
		return r.command.covers(&other.command)
	case Path:
		return r.coversPath(other)
	case Domain:
		host := other.Host()
		spansMoreLabels := host == "*" || strings.HasPrefix(host, "*.") && !strings.HasPrefix(r.Host(), "*.")
		return r.Host() == "*" || !spansMoreLabels && r.matchesHost(strings.ReplaceAll(host, "*", anyText))
	case Name:
		return r.Spec == other.Spec || r.matchesName(other.Spec)
	}
	return r.Parameter == other.Parameter && starsCover(r.value, other.value)
}

func (r *Rule) coversPath(other *Rule) bool {
	if r.Anchor == AtRoot && other.Anchor != AtRoot {
		anywhere := other.path
		anywhere.names = append([]namePattern{anyDepth}, anywhere.names...)
		return r.path.covers(anywhere)
	}
	// A relative deny or ask rule also holds in additional directories.
	reachesFurther := other.Anchor == AtWorkingDirectory && other.List != Allow && r.Anchor == AtSettings
	return r.base(ExamplePlace) == other.base(ExamplePlace) && !reachesFurther && r.path.covers(other.path)
}

// base returns the directory of a Path rule's anchor.
func (r *Rule) base(place Place) string {
	switch {
	case r.Anchor == AtRoot:
		return "/"
	case r.Anchor == AtHome:
		return place.Home
	case r.Anchor == AtSettings && r.Scope == catalog.User:
		return place.Home + "/.claude"
	case r.Anchor == AtWorkingDirectory:
		return place.cwd()
	}
	return place.Project
}
