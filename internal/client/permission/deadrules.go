package permission

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// ignoredPath is the fault of a path under a file tool other than Read and Edit.
func (r *Rule) ignoredPath() *Fault {
	f := typo(IgnoredSpec, "the client applies path rules only under Read and Edit", r.UnderItsTool())
	if r.Tool != "Write" && r.Tool != "MultiEdit" {
		f.Instead = nil // a rule on searches or notebooks would become one on every read or edit
	}
	return f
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
			catalog.ServerName(r.Tool)+strings.TrimPrefix(r.Text, r.Tool))
	case !tools.Defines(r.Tool) && r.respelt() != "":
		return typo(UnknownTool, "it does not have the form Tool or Tool(pattern), with the tool's exact name", r.respelt())
	case !tools.Defines(r.Tool) && !isMCP(r.Tool) && !toolGlob.MatchString(r.Tool):
		return r.namesNoTool(UnknownTool)
	case r.Kind == Inert:
		return fault(IgnoredSpec, "the client matches no such pattern for "+r.Tool, "Write %s for the whole tool.", r.Tool)
	case hasColon && slices.Contains(tools[r.Tool], name) && value != "*":
		return typo(IgnoredSpec, "a parameter rule cannot test "+name, r.Tool+"("+strings.TrimSpace(value)+")")
	case hasColon && (r.Kind == Path && label.MatchString(r.Spec) || r.Kind == Command && commandLabel.MatchString(r.Spec)):
		return r.withoutLabel(name, strings.TrimSpace(value))
	case hasColon && r.List == Allow && slices.Contains(parameters[r.Tool], name) && value != "*":
		return fault(IgnoredSpec, "parameter rules work only in deny and ask", "Remove it.")
	}
	switch r.Kind {
	case Command:
		return cmp.Or(r.deadCommand(), r.strayColon())
	case Path:
		return r.deadPath()
	case Domain:
		if host := r.Host(); host == "" || strings.ContainsAny(host, `/: "'`) && !strings.HasPrefix(host, "[") {
			return hostTypo(DeadPattern, "only the host is compared, with no port, path, quote or space", r.Spec)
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

var (
	// label finds a word that says what kind of pattern follows, as "domain:" does for WebFetch. No other tool has one.
	label     = regexp.MustCompile(`^[A-Za-z_]{2,}: ?[^ ]`)
	pathLabel = regexp.MustCompile(`^(?i:(file_?)?paths?|files?|dir(ectory)?|folder|glob|pattern)$`)
	// Before a command, any other word is likelier its program.
	commandLabel = regexp.MustCompile(`^(?i:pattern|glob|regexp?|prefix|exact|cmd|contains): ?[^*]`)
	// joinedByColon captures the words on both sides of a colon that stands where a command has a space.
	joinedByColon = regexp.MustCompile(`^([a-z][\w-]+|git [a-z-]+):([a-z-][^/]*)$|^([a-z][\w -]*\w):(-.*)$`)
)

func (r *Rule) withoutLabel(word, pattern string) *Fault {
	f := typo(DeadPattern, `"`+word+`:" is no keyword, and is compared as text`, r.Tool+"("+pattern+")")
	if r.Kind == Command || !pathLabel.MatchString(word) {
		f.Fix, f.Instead = "Write the pattern alone, with * for any text.", nil
	}
	return f
}

func (r *Rule) strayColon() *Fault {
	if r.Tool != "Bash" || !strings.Contains(strings.TrimSuffix(r.Spec, ":*"), ":") || !joinedByColon.MatchString(r.Spec) {
		return nil
	}
	found := joinedByColon.FindStringSubmatch(r.Spec)
	return fault(DeadPattern, "a colon inside a pattern is literal, and does not separate words",
		"Write Bash(%s %s).", found[1]+found[3], found[2]+found[4])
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
