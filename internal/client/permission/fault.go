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

var (
	retired       = readTable("retired")
	looksLikePath = regexp.MustCompile(`^[~./*][^ ]*$|^[\w.-]+/[^ ]*$`)
	quotedRule    = regexp.MustCompile("^[\"'`][A-Z]\\w+\\(.+\\)[\"'`]$")
	// otherBrackets finds a tool and its pattern with something other than parentheses between them.
	otherBrackets = regexp.MustCompile(`^(\w+)(?:[:=] ?(.+)|[\[{<](.+)[\]}>])$`)
	// toolGlob is a wildcard that some tool's name could match.
	toolGlob   = regexp.MustCompile(`^[\w-]*\*[\w*-]*$`)
	shellNames = []string{"shell", "sh", "zsh", "run", "exec", "execute", "command", "terminal"}
	program    = regexp.MustCompile(`^[a-z][a-z\d.-]*( |$)`)
)

// namesNoTool advises on a rule that starts with something other than a tool: often a bare command or path.
func (r *Rule) namesNoTool(problem Problem) *Fault {
	const bare = "a rule starts with the name of a tool"
	name := strings.TrimSpace(r.Tool)
	command := strings.TrimSpace(strings.TrimRight(name+" "+r.Spec, ":* "))
	nearest := text.Nearest(name, Tools())
	unknown := fmt.Sprintf("no tool is named %q", r.Tool)
	switch parts := otherBrackets.FindStringSubmatch(r.Text); {
	case retired.has(name):
		return fault(problem, "the client no longer has that tool", "Remove it.")
	case parts != nil && tools.has(parts[1]):
		return fault(problem, "a tool's pattern goes in parentheses", "Write %s(%s).", parts[1], parts[2]+parts[3])
	case r.Spec != "" && slices.Contains(shellNames, strings.ToLower(name)):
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

// ignoredPath is the fault of a path under a file tool other than Read and Edit.
func (r *Rule) ignoredPath() *Fault {
	f := typo(IgnoredSpec, "the client applies path rules only under Read and Edit", r.UnderItsTool())
	if r.Tool != "Write" && r.Tool != "MultiEdit" {
		f.Instead = nil // a rule on searches or notebooks would become one on every read or edit
	}
	return f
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
	host, whole := client.HostOf(strings.TrimPrefix(spec, "domain:"))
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

// dead returns the reason for which a rule that loads does not match what it seems to.
func (r *Rule) dead() *Fault {
	name, value, hasColon := strings.Cut(r.Spec, ":")
	switch {
	case r.Tool == "Cd": // it binds a person's /cd, and no call
		return nil
	case r.Kind == Inert && pathRuleFor(r.Tool) != "":
		return r.ignoredPath()
	case isMCP(r.Tool) && strings.ContainsAny(r.Tool, ". "):
		return typo(DeadPattern, "the client spells a dot or space in an MCP name as an underscore",
			client.ServerName(r.Tool)+strings.TrimPrefix(r.Text, r.Tool))
	case !tools.has(r.Tool) && r.respelt() != "":
		return typo(UnknownTool, "it does not have the form Tool or Tool(pattern), with the tool's exact name", r.respelt())
	case !tools.has(r.Tool) && !isMCP(r.Tool) && !toolGlob.MatchString(r.Tool):
		return r.namesNoTool(UnknownTool)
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
	colonInside := strings.Contains(prefix, ":*")
	switch {
	case isPrefix && strings.Contains(prefix, "*"):
		return r.starBeforePrefix(prefix)
	case colonInside && prefixInside.MatchString(prefix):
		return typo(DeadPattern, `":*" means any arguments only at the end, and elsewhere the colon is literal`,
			r.Tool+"("+prefixInside.ReplaceAllString(prefix, "$1 * ")+")")
	case colonInside && colonAfterWord.MatchString(prefix):
		return fault(Misleading, `":*" means any arguments only at the end, and here it needs a literal colon`,
			"Write %s(%s) if the colon is not meant.", r.Tool, strings.ReplaceAll(prefix, ":*", "*"))
	case r.Tool == "Bash" && r.operatorFault() != nil:
		return r.operatorFault()
	case isPrefix && strings.HasSuffix(prefix, " "):
		return fault(DeadPattern, `a final ":*" makes the rest a prefix, and this one ends with a space`,
			"Write %[1]s(%[2]s*) for any arguments, or %[1]s(%[2]s:**) for one that starts with a colon.", r.Tool, prefix)
	case isPrefix && strings.TrimSpace(prefix) != prefix:
		return typo(DeadPattern, "the prefix starts with a space", r.Tool+"("+strings.TrimSpace(prefix)+" *)")
	case r.command.exact() && strings.TrimSpace(r.Spec) != r.Spec:
		return typo(DeadPattern,
			"commands are trimmed, and the pattern starts or ends with a space", r.Tool+"("+strings.TrimSpace(r.Spec)+")")
	}
	return nil
}

// In these a colon follows a plain word. After a blank, a star, a host or a path it is likelier meant as itself.
var (
	prefixInside   = regexp.MustCompile(`^([\w -]*\w):\* `)
	colonAfterWord = regexp.MustCompile(`^[\w -]*\w:\*[^/]`)
	endsInWord     = regexp.MustCompile(`^[^:]* (-[\w-]+|[a-z][a-z-]*)$`)
)

func (r *Rule) starBeforePrefix(prefix string) *Fault {
	const why = `before a final ":*" any other star is a literal character`
	switch rule := r.Tool + "(" + prefix; {
	case endsInWord.MatchString(prefix) && !strings.HasSuffix(prefix, "localhost"):
		return typo(DeadPattern, why, rule+")", rule+" *)")
	case strings.HasSuffix(prefix, "*"):
		return fault(DeadPattern, why, "Write %[1]s), or %[1]s:**) if the colon is meant.", rule)
	default:
		return fault(DeadPattern, why, "Write %[1]s:**) if the colon is meant, or %[1]s*) for any text in its place.", rule)
	}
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
			"Deny one command of the line, or run ccfleet-guard as a hook, which has pipe-to-shell.")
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
