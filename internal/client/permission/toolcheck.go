package permission

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

const noRuleApproves = "no rule approves it"

// toolCheck applies the checks that belong to the call's tool.
func (s *session) toolCheck() finding {
	switch tool := s.call.Tool; {
	case tool == "Bash" || tool == "Monitor":
		return s.bash()
	case tool == "PowerShell":
		return s.powerShell()
	case pathRuleFor(tool) == "Read":
		return s.readFile()
	case pathRuleFor(tool) == "Edit":
		return s.writeFile()
	case tool == "WebFetch":
		return s.webFetch()
	case tool == "Agent":
		return s.agent()
	case tool == "Skill":
		return s.skill()
	case isMCP(tool):
		return s.mcp()
	}
	return s.builtIn()
}

// builtIn decides a tool whose input does not matter.
func (s *session) builtIn() finding {
	switch tool := s.call.Tool; {
	case listed("prompting-tools", tool), listed("classified-tools", tool) && s.classifies:
		return because(unapproved, noRuleApproves)
	case listed("scheduling-tools", tool) && s.classifies:
		return because(protected, "no rule approves scheduling a prompt")
	case listed("dialog-tools", tool):
		return because(needsPerson, "the tool puts a question to a person")
	case listed("free-tools", tool), listed("classified-tools", tool), listed("scheduling-tools", tool),
		listed("unmeasured-in-auto", tool) && !s.classifies:
		return because(approved, "the tool needs no rule")
	}
	return because(notModelled, "the tool's own checks are not modelled")
}

// find returns the first rule of the list that is of that kind and tool, and matches.
func (s *session) find(list Verdict, kind Kind, tool string, matches func(*Rule) bool) *Rule {
	rules := s.rules[list]
	if kind == Command && tool == "Bash" {
		rules = s.bashRules
	}
	return s.met(lists.Find(rules, func(r *Rule) bool {
		return r.Kind == kind && r.Tool == tool && r.List == list && matches(r) && (list != Allow || !s.suspended(r))
	}))
}

// findIn is find for each of the lists in turn.
func (s *session) findIn(order []Verdict, kind Kind, tool string, matches func(*Rule) bool) *Rule {
	return lists.FirstResult(order, func(list Verdict) *Rule { return s.find(list, kind, tool, matches) })
}

func (s *session) webFetch() finding {
	host := s.call.Host()
	if r := s.findIn(Lists, Domain, "WebFetch", func(r *Rule) bool { return r.matchesHost(host) }); r != nil {
		return byRule(r)
	}
	if address, err := url.Parse(s.subject); err == nil && slices.ContainsFunc(sets.Of("approved-sites"), func(site string) bool {
		return strings.HasPrefix(address.Hostname()+address.Path+"/", site+"/")
	}) {
		return because(approved, "the client approves this documentation site by itself")
	}
	return because(unapproved, noRuleApproves)
}

// BuiltInAgent returns the client's own agent that a name, in any case, resolves to, or "".
func BuiltInAgent(name string) string {
	return lists.Find(sets.Of("agents"), func(builtIn string) bool { return strings.EqualFold(name, builtIn) })
}

func (s *session) agent() finding {
	name := cmp.Or(BuiltInAgent(s.subject), s.subject, "general-purpose")
	if r := s.find(Deny, Name, "Agent", func(r *Rule) bool { return r.matchesName(name) }); r != nil {
		return byRule(r)
	}
	if s.classifies {
		return because(unapproved, "no rule denies this agent")
	}
	return because(approved, "an agent needs no rule; each of its own calls is decided in turn")
}

func (s *session) skill() finding {
	name := strings.TrimPrefix(s.subject, "/")
	if r := s.findIn([]Verdict{Deny, Allow}, Name, "Skill", func(r *Rule) bool { return r.matchesName(name) }); r != nil {
		return byRule(r)
	}
	return because(approved, "a plain skill needs no rule; one that declares allowed-tools prompts")
}

func (s *session) mcp() finding {
	server, _ := s.call.Server()
	if setting := s.ServerBlock(server); setting != nil {
		return bySetting(denied, setting, "the server is not admitted, so its tools are absent")
	}
	if s.mode == catalog.Plan {
		return because(notModelled, "in plan mode it depends on whether the server calls the tool read-only")
	}
	return because(unapproved, noRuleApproves)
}
