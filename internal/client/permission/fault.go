package permission

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Problem is a kind of fault in a rule.
type Problem uint8

// With Invalid the client skips the rule, and its doctor says so. With the others the rule loads.
const (
	Invalid         Problem = iota + 1
	UnknownTool             // no built-in tool has that name
	IgnoredSpec             // Write(path), Bash(command:x): the client never consults the parentheses
	DeadPattern             // the pattern cannot match what it seems to
	Misleading              // the pattern matches, but less than it seems to
	NoPromptForName         // Agent(name) and Skill(name) under ask
)

// Fault says what is wrong with a rule.
type Fault struct {
	Problem Problem
	Why     string // a clause, such as "the parentheses are empty"
	Fix     string // a sentence
	// Instead holds the rules that say what was surely meant, and no more. It is empty where they would be a guess.
	Instead []string
}

func fault(problem Problem, why, fix string, args ...any) *Fault {
	return &Fault{Problem: problem, Why: why, Fix: fmt.Sprintf(fix, args...)}
}

// typo is a fault whose repair is certain.
func typo(problem Problem, why string, instead ...string) *Fault {
	return &Fault{Problem: problem, Why: why, Fix: "Write " + text.Series(instead, "and") + ".", Instead: instead}
}

// invalid returns the reason for which the client skips the rule.
func (r *Rule) invalid() *Fault {
	first, _ := utf8.DecodeRuneInString(r.Tool)
	server, _, named := strings.Cut(strings.TrimPrefix(r.Tool, mcpPrefix), "__")
	parentheses := strings.HasSuffix(r.Text, ")")
	ofOneServer := isMCP(r.Tool) && named && !strings.Contains(server, "*")
	testsParameter := r.List != Allow && named && strings.Contains(r.Spec, ":")
	switch {
	case strings.TrimSpace(r.Text) == "":
		return fault(Invalid, "it is empty", "Remove it.")
	case !unicode.IsLetter(first) && quotedRule.MatchString(r.Text):
		return typo(Invalid, "quotes round a rule are part of it", r.Text[1:len(r.Text)-1])
	case strings.Count(r.Tool, "(") == 1 && !strings.Contains(r.Tool, ")") && !strings.HasSuffix(r.Tool, "("):
		return typo(Invalid, "it has no closing parenthesis", r.Text+")")
	case strings.ContainsAny(r.Tool, "()"):
		return fault(Invalid, "it does not have the form Tool or Tool(pattern)", "End the rule at its closing parenthesis.")
	case parentheses && r.Spec == "":
		return fault(Invalid, "the parentheses are empty", "Write %s for the whole tool, or give a pattern.", r.Tool)
	case r.List == Allow && strings.Contains(r.Tool, "*") && !ofOneServer:
		return fault(Invalid, "an allow rule takes a wildcard in a tool's name only after mcp__SERVER__", "Name each tool or server.")
	case isMCP(r.Tool) && parentheses && !testsParameter:
		return fault(Invalid, "an MCP rule takes parentheses only as tool(parameter:value), in deny and ask", "Write %s.", r.Tool)
	case unicode.IsLower(first) && !strings.Contains(r.Tool, "_") && r.respelt() != "":
		return typo(Invalid, "a tool's name starts with a capital letter", r.respelt())
	case unicode.IsLower(first) && !strings.Contains(r.Tool, "_"):
		return r.namesNoTool(Invalid)
	case r.Spec == "" || r.Spec == "*": // it names the whole tool
	case r.Tool == "Bash" && r.Spec == ":*":
		return fault(Invalid, `nothing precedes ":*"`, "Write Bash for every command.")
	case r.Tool == "WebFetch" && (!strings.HasPrefix(r.Spec, "domain:") || strings.Contains(r.Spec, "://")):
		return hostTypo(Invalid, `WebFetch takes "domain:" and a host, not a URL`, r.Spec)
	case r.Tool == "WebSearch" && strings.ContainsAny(r.Spec, "*?"):
		return fault(Invalid, "WebSearch takes no wildcards", "Write WebSearch for every search.")
	case pathRuleFor(r.Tool) != "" && strings.Contains(r.Spec, ":*"):
		return fault(Invalid, `":*" is only for Bash rules`, "Use * or ** in a path.")
	}
	return nil
}

// respelt returns the rule under the tool that it names but for case and blanks, or "".
func (r *Rule) respelt() string {
	name, spec, spaced := strings.Cut(strings.TrimSpace(r.Text), " ")
	if spaced && tools.Defines(name) && !strings.ContainsAny(spec, "()") {
		return name + "(" + spec + ")"
	}
	for tool := range tools {
		if strings.EqualFold(tool, strings.TrimSpace(r.Tool)) {
			return tool + strings.TrimPrefix(r.Text, r.Tool)
		}
	}
	return ""
}

var (
	retired       = readTable("retired")
	looksLikePath = regexp.MustCompile(`^[~./*][^ ]*$|^[\w.-]+/[^ ]*$`)
	quotedRule    = regexp.MustCompile("^[\"'`][A-Z]\\w+\\(.+\\)[\"'`]$")
	// otherBrackets finds a tool and its pattern with something other than parentheses between them.
	otherBrackets = regexp.MustCompile(`^(\w+)(?:[:=] ?(.+)|[\[{<](.+)[\]}>])$`)
	// toolGlob is a wildcard that some tool's name could match.
	toolGlob = regexp.MustCompile(`^[\w-]*\*[\w*-]*$`)
	program  = regexp.MustCompile(`^[a-z][a-z\d.-]*( |$)`)
)

// namesNoTool advises on a rule that starts with something other than a tool: often a bare command or path.
func (r *Rule) namesNoTool(problem Problem) *Fault {
	const bare = "a rule starts with the name of a tool"
	name := strings.TrimSpace(r.Tool)
	command := strings.TrimSpace(strings.TrimRight(name+" "+r.Spec, ":* "))
	nearest := text.Nearest(name, Tools())
	unknown := fmt.Sprintf("no tool is named %q", r.Tool)
	switch parts := otherBrackets.FindStringSubmatch(r.Text); {
	case retired.Defines(name):
		return fault(problem, "the client no longer has that tool", "Remove it.")
	case parts != nil && tools.Defines(parts[1]):
		return fault(problem, "a tool's pattern goes in parentheses", "Write %s(%s).", parts[1], parts[2]+parts[3])
	case r.Spec != "" && listed("shell-names", strings.ToLower(name)):
		return fault(problem, unknown, "Write Bash(%s).", r.Spec)
	case strings.HasPrefix(strings.ToLower(name), "mcp"):
		return fault(problem, unknown, "Write mcp__SERVER for a whole server, or mcp__SERVER__TOOL.")
	case looksLikePath.MatchString(r.Text):
		return fault(problem, bare, "Write Read(%[1]s) or Edit(%[1]s).", r.Text)
	case program.MatchString(command) && (r.Spec == "" || !text.OneSlip(name, nearest)):
		return fault(problem, bare, "For the command, write Bash(%s *).", command)
	}
	return fault(problem, unknown, "%s", text.Suggest(name, Tools()))
}

// UnderItsTool returns a rule on a file tool as it is written under Read or Edit, and any other rule as it is.
func (r *Rule) UnderItsTool() string {
	if tool := pathRuleFor(r.Tool); tool != "" {
		return tool + strings.TrimPrefix(r.Text, r.Tool)
	}
	return r.Text
}

// hostTypo offers the host that a faulty WebFetch rule was meant to name.
func hostTypo(problem Problem, why, spec string) *Fault {
	host, whole := catalog.HostOf(strings.TrimPrefix(spec, "domain:"))
	rule := "WebFetch(domain:" + cmp.Or(host, "HOST") + ")"
	if !whole {
		return fault(problem, why, "Write %s, if all of that host is meant.", rule)
	}
	return typo(problem, why, rule)
}

// pathRuleFor returns the name under which path rules govern a file tool, or "".
func pathRuleFor(tool string) string {
	switch tool {
	case "Read", "Grep", "Glob":
		return "Read"
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		return "Edit"
	}
	return ""
}

// Remedy returns the rule's fault with a repair that has no fault of its own: one repair can uncover the next.
// If they end in no working rule, it has the advice for the last, and no repair.
func (r *Rule) Remedy() *Fault {
	const mostRepairs = 5
	f := r.Fault
	for range mostRepairs {
		if len(f.Instead) == 0 {
			break
		}
		next := ParseRule(f.Instead[0], r.List).Fault
		if next == nil || next.Problem == Misleading {
			break
		}
		if len(f.Instead) > 1 { // the others would be lost
			next.Instead = nil
		}
		f = &Fault{Problem: f.Problem, Why: f.Why + "; and " + next.Why, Fix: next.Fix, Instead: next.Instead}
	}
	return f
}
