package permission

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/client"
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
	// Instead is the rule that was surely meant, if there is one.
	Instead string
	// NeedsEditing is set if Instead holds a placeholder.
	NeedsEditing bool
}

func fault(problem Problem, why, fix string, args ...any) *Fault {
	return &Fault{Problem: problem, Why: why, Fix: fmt.Sprintf(fix, args...)}
}

// typo is a fault whose repair is certain.
func typo(problem Problem, why, instead string) *Fault {
	return &Fault{Problem: problem, Why: why, Fix: "Write " + instead + ".", Instead: instead}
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
		return fault(Invalid, "a tool's name starts with a capital letter", "%s", text.Suggest(r.Tool, Tools()))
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
	if name, spec, spaced := strings.Cut(strings.TrimSpace(r.Text), " "); spaced && tools.has(name) && !strings.ContainsAny(spec, "()") {
		return name + "(" + spec + ")"
	}
	for tool := range tools {
		if strings.EqualFold(tool, strings.TrimSpace(r.Tool)) {
			return tool + strings.TrimPrefix(r.Text, r.Tool)
		}
	}
	return ""
}

// hostTypo offers the host that a faulty WebFetch rule was meant to name.
func hostTypo(problem Problem, why, spec string) *Fault {
	host := strings.TrimPrefix(spec, "domain:")
	if _, rest, found := strings.Cut(host, "://"); found {
		host = rest
	}
	if end := strings.IndexAny(host, "/:"); end >= 0 {
		host = host[:end]
	}
	host = strings.TrimSpace(host)
	f := typo(problem, why, "WebFetch(domain:"+cmp.Or(host, "HOST")+")")
	f.NeedsEditing = host == ""
	return f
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

// dead returns the reason for which a rule that loads does not match what it seems to.
func (r *Rule) dead() *Fault {
	name, value, hasColon := strings.Cut(r.Spec, ":")
	switch {
	case r.Kind == Inert && pathRuleFor(r.Tool) != "":
		return typo(IgnoredSpec, "the client applies path rules only under Read and Edit",
			pathRuleFor(r.Tool)+strings.TrimPrefix(r.Text, r.Tool))
	case isMCP(r.Tool) && strings.ContainsAny(r.Tool, ". "):
		return typo(DeadPattern, "the client spells a dot or space in an MCP name as an underscore",
			client.ServerName(r.Tool)+strings.TrimPrefix(r.Text, r.Tool))
	case !tools.has(r.Tool) && r.respelt() != "":
		return typo(UnknownTool, fmt.Sprintf("no tool is named %q", r.Tool), r.respelt())
	case !tools.has(r.Tool) && !isMCP(r.Tool) && !strings.Contains(r.Tool, "*"):
		return fault(UnknownTool, fmt.Sprintf("no tool is named %q", r.Tool), "%s", text.Suggest(strings.TrimSpace(r.Tool), Tools()))
	case r.Kind == Inert:
		return fault(IgnoredSpec, "the client matches no such pattern for "+r.Tool, "Write %s for the whole tool.", r.Tool)
	case hasColon && slices.Contains(tools[r.Tool], name) && value != "*":
		return typo(IgnoredSpec, "a parameter rule cannot test "+name, r.Tool+"("+strings.TrimSpace(value)+")")
	case hasColon && r.List == Allow && slices.Contains(parameters[r.Tool], name) && value != "*":
		return fault(IgnoredSpec, "parameter rules work only in deny and ask", "Remove it.")
	}
	switch r.Kind {
	case Command:
		return r.deadCommand()
	case Path:
		return r.deadPath()
	case Domain:
		if host := r.Host(); host == "" || strings.ContainsAny(host, "/: ") && !strings.HasPrefix(host, "[") {
			return hostTypo(DeadPattern, "only the host is compared, with no port, path or space", r.Spec)
		}
	case Name:
		if r.List == Ask {
			return fault(NoPromptForName, "an ask rule that names one agent or skill never prompts",
				"Deny it, or ask for all of %s.", r.Tool)
		}
		if strings.Contains(r.Spec, "*") && !r.matchesName(r.Spec[:len(r.Spec)-1]) {
			return fault(DeadPattern, "the name is compared as written, star included", "Write a rule for each name.")
		}
	}
	return nil
}

func (r *Rule) deadCommand() *Fault {
	prefix, isPrefix := strings.CutSuffix(r.Spec, ":*")
	switch {
	case isPrefix && strings.Contains(prefix, "*"):
		return typo(DeadPattern, `before a final ":*" any other star is a literal character`,
			r.Tool+"("+strings.ReplaceAll(prefix, ":* ", " * ")+"*)")
	case strings.Contains(prefix, ":* "):
		return typo(DeadPattern, `":*" means any arguments only at the end, and elsewhere the colon is literal`,
			r.Tool+"("+strings.ReplaceAll(prefix, ":* ", " * ")+")")
	case strings.Contains(prefix, ":*"):
		return fault(Misleading, `":*" means any arguments only at the end, and here it needs a literal colon`,
			"Write %s(%s) if the colon is not meant.", r.Tool, strings.ReplaceAll(prefix, ":*", "*"))
	case r.Tool == "Bash" && r.operatorFault() != nil:
		return r.operatorFault()
	case isPrefix && strings.TrimSpace(prefix) != prefix:
		return typo(DeadPattern, "the prefix starts or ends with a space", r.Tool+"("+strings.TrimSpace(prefix)+" *)")
	case r.command.exact() && strings.TrimSpace(r.Spec) != r.Spec:
		return typo(DeadPattern,
			"commands are trimmed, and the pattern starts or ends with a space", r.Tool+"("+strings.TrimSpace(r.Spec)+")")
	}
	return nil
}

var (
	redirection = regexp.MustCompile(`(^|\s)\d?>>?(\s|/|$)`)
	operator    = regexp.MustCompile(`&&|\||;\s`)
)

func (r *Rule) operatorFault() *Fault {
	if !strings.ContainsAny(r.Spec, ">&|;") {
		return nil
	}
	switch bare := quotedText.ReplaceAllString(r.Spec, "x"); {
	case r.List == Allow && (r.command.exact() || !operator.MatchString(bare)): // it can match a whole line, or one command
	case r.List == Allow:
		return fault(DeadPattern, "each command of a line is approved on its own, so a wildcard never spans an operator",
			"Write a rule for each command.")
	case redirection.MatchString(bare):
		return fault(DeadPattern, "redirections are taken out before rules see a command", "Write Edit(path), which binds redirections.")
	case operator.MatchString(bare) && !strings.HasPrefix(bare, "*"):
		return fault(Misleading, "it sees only a line that starts so: cd src && in front gets past it",
			"Deny one command of the line, or use the guard, which has pipe-to-shell.")
	}
	return nil
}

func (r *Rule) deadPath() *Fault {
	spec := strings.TrimPrefix(r.Spec, "!")
	switch {
	case len(r.path.names) == 0 || slices.ContainsFunc(r.path.names, func(n namePattern) bool { return n.text == ".." || n.text == "." }):
		return fault(DeadPattern, `paths are compared below the pattern's anchor, with "." and ".." resolved`,
			"Write //path from the root, ~/path from home, or ** for everything.")
	case strings.HasPrefix(spec, "$") || strings.HasPrefix(spec, "%") && strings.Count(spec, "%") > 1:
		return fault(DeadPattern, "variables are not expanded", "Write ~/ for the home directory and / for the project.")
	case r.Negated && (strings.HasPrefix(spec, "~/") || strings.HasPrefix(spec, "//")):
		return fault(DeadPattern, `"!" cancels only relative patterns`, "Narrow the earlier rule instead.")
	case spec == "~" || r.Anchor == AtWorkingDirectory && strings.HasPrefix(spec, "~") && strings.Contains(spec, "/"):
		return fault(DeadPattern, `only "~/" means a home directory`, "Write ~/path, or //path from the root.")
	case strings.Contains(spec, "{") && strings.Contains(spec, ",") && strings.Contains(spec, "}"):
		return fault(DeadPattern, "braces are part of the name, not a list", "Write a rule for each name.")
	}
	return nil
}
