package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	controlCharacter = diag.Define("control-character", diag.Error)
	invalidRule      = diag.Define("invalid-rule", diag.Error)
	deadRule         = diag.Define("dead-rule", diag.Warning)
	narrowRule       = diag.Define("narrow-rule", diag.Warning)
	broadAllow       = diag.Define("broad-allow", diag.Warning)
)

const maxRuleLength = 10_000

func keyOf(rule *permission.Rule) string { return catalog.RulesKey(rule.List) }

func (r *run) addRule(check *diag.Check, rule *permission.Rule, summary string, args ...any) diag.Draft {
	return r.Add(check, rule.Node.Pos, summary, args...).Key(keyOf(rule))
}

func checkRules(r *run, layer client.Layer) {
	for _, list := range permission.Lists {
		entries := catalog.RulesIn(layer.Settings, list)
		for _, rule := range r.Rules.Append(nil, entries, list, layer.Scope) {
			if rule.Node.Kind == tree.String {
				r.ruleAlone(rule)
				r.ruleInList(rule, entries)
			}
		}
	}
}

// ruleAlone reports the faults that depend only on the rule. A clean rule is checked once, however many profiles inherit it.
func (r *run) ruleAlone(rule *permission.Rule) {
	if rule.Checked.Load() {
		return
	}
	before, entry, narrow := len(r.List), rule.Node, false
	switch {
	case len(rule.Text) > maxRuleLength:
		r.addRule(diag.OverLimit, rule, "the rule is longer than %d bytes", maxRuleLength).Detail("Use a wildcard.")
		return
	case strings.ContainsFunc(rule.Text, unicode.IsControl):
		r.addRule(controlCharacter, rule, "the rule %s holds a control character", entry).
			Detail(`It will not match what it seems to. In a string, \t and \n are a tab and a line end: write a backslash as \\.`)
	case r.pastedRule(rule):
	case entry.Derived == nil && otherNotation(rule) != "":
		r.addRule(deadRule, rule, "the %s rule %s does not match what it seems to", rule.List, entry).
			Detail("%s", otherNotation(rule))
	case rule.Fault != nil && entry.Derived == nil:
		r.faultyRule(rule)
	case rule.Kind == permission.Command:
		narrow = r.narrowCommand(rule)
		narrow = r.bundledFlags(rule) || narrow
	case rule.Kind == permission.Domain && rule.List == permission.Deny && entry.Derived == nil:
		narrow = r.narrowDomain(rule)
	}
	r.secretIn(entry, keyOf(rule))
	// Another rule may cover a narrow rule's gap in this stack and not in the next, so such a rule is checked again.
	rule.Checked.Store(len(r.List) == before && rule.Fault == nil && !narrow)
}

func (r *run) faultyRule(rule *permission.Rule) {
	fault, check, effect := rule.Remedy(), deadRule, "matches nothing"
	switch fault.Problem {
	case permission.Invalid:
		check, effect = invalidRule, "is skipped by the client"
	case permission.Misleading:
		check, effect = narrowRule, "matches less than it seems to"
		if rule.List != permission.Allow && r.decidedAs(rule, "cd src && "+strings.NewReplacer(":*", "x", "*", "x").Replace(rule.Spec)) {
			return
		}
	case permission.DeadPattern:
		effect = "does not match what it seems to"
	}
	finding := r.addRule(check, rule, "the %s rule %s %s", rule.List, rule.Node, effect)
	why := strings.ToUpper(fault.Why[:1]) + fault.Why[1:]
	if twin := rule.UnderItsTool(); check == deadRule && twin != rule.Text && r.view.Written(keyOf(rule)).Find(twin) != nil &&
		permission.ParseRule(twin, rule.List).Fault == nil {
		finding.Severity(diag.Note).Detail("%s. %s does its work, so remove it.", why, twin)
		return
	}
	finding.Detail("%s. %s", why, fault.Fix)
	r.respell(finding, rule, fault.Instead)
}

// respell offers to put other rules in the place of a deny or ask rule, if they work as they are or once they are repaired too.
func (r *run) respell(finding diag.Draft, rule *permission.Rule, instead []string) {
	if !r.Existing || rule.List == permission.Allow || len(instead) == 0 {
		return
	}
	var working []string
	for _, text := range instead {
		meant, texts := permission.ParseRule(text, rule.List), []string{text}
		if meant.Fault != nil && meant.Fault.Problem != permission.Misleading {
			if texts = meant.Remedy().Instead; texts == nil {
				return
			}
			meant = permission.ParseRule(texts[0], rule.List)
		}
		// A deny of Write beside an allow of Edit is meant to stop new files alone, which no rule can.
		isForNewFiles := rule.UnderItsTool() != rule.Text && slices.ContainsFunc(r.evaluator.Rules(permission.Allow), meant.Covers)
		if isForNewFiles || strings.Contains(meant.Text, "(!") || otherNotation(meant) != "" {
			return
		}
		working = append(working, texts...)
	}
	r.replace(finding, rule.Node, tree.NewStrings(rule.Node.Origin, working...).Items...)
}

// decidedAs reports whether some rule treats a command as this one would have, or more strictly.
func (r *run) decidedAs(rule *permission.Rule, command string) bool {
	other := r.evaluator.Decide(permission.NewCall(rule.Tool, command), catalog.Default).Rule
	return other != nil && slices.Index(permission.Lists[:], other.List) <= slices.Index(permission.Lists[:], rule.List)
}

var (
	scriptPrefix = regexp.MustCompile(`^(npm|pnpm|yarn|bun) run [^\s:]+:\*$`)
	lastFlags    = []string{"--help", "--version"}
)

// narrowCommand notes a pattern that works, but misses the commonest form of its command, unless another rule takes that form.
// It reports whether the pattern has such a gap.
func (r *run) narrowCommand(rule *permission.Rule) bool {
	var missed, example, why, instead string
	words := strings.Fields(rule.Spec)
	switch last := len(words) - 1; {
	case last < 1: // a lone program has no form to miss
	case last == 2 && scriptPrefix.MatchString(rule.Spec):
		missed, instead = strings.TrimSuffix(rule.Spec, "*")+"NAME", strings.TrimSuffix(rule.Spec, ":*")+"*"
		example, why = missed, `A final ":*" stands for further arguments, not for the rest of a word`
	case rule.List == permission.Allow: // an allow rule that misses a form is safe
	case rule.Exact() && strings.HasPrefix(words[last], "-") && !slices.Contains(lastFlags, words[last]):
		missed, instead = "the command with any more arguments", rule.Spec+" *"
		example, why = rule.Spec+" x y", "With no wildcard a rule matches only the whole command"
	case words[last] == "*" && strings.Count(rule.Spec, "*") > 1 && strings.HasPrefix(words[last-1], "-"):
		missed, instead = "a command that ends at "+words[last-1], strings.TrimSuffix(rule.Spec, " *")
		example, why = strings.ReplaceAll(instead, "*", "x"), `After another wildcard, a final " *" needs an argument`
	}
	if missed != "" && !r.decidedAs(rule, example) {
		r.addRule(narrowRule, rule, "the %s rule %s misses %s", rule.List, rule.Node, missed).Severity(diag.Note).
			Detail("%s. To match that too, add %s(%s).", why, rule.Tool, instead)
	}
	return missed != ""
}

// bundle finds two or three one-letter flags written as one, for the programs that take them in any order.
var bundle = regexp.MustCompile(`^((?:sudo )?(?:rm|cp|mv|ln|chmod|chown|git|docker|podman|rsync) (?:[^-]* )?-)` +
	`([A-Za-z])([A-Za-z]{1,2})($|[ :*].*)`)

// bundledFlags notes a rule that another order of its flags gets past, and reports whether the rule has such flags.
func (r *run) bundledFlags(rule *permission.Rule) bool {
	found := bundle.FindStringSubmatch(rule.Spec)
	if found == nil || rule.List == permission.Allow || rule.Tool != "Bash" || rule.Node.Derived != nil {
		return false
	}
	flags := found[3] + found[2]
	example := strings.NewReplacer(":*", " x", "*", "x").Replace(found[1] + flags + found[4])
	if len(r.view.Guards()) == 0 && !r.decidedAs(rule, example) {
		r.addRule(narrowRule, rule, "the %s rule %s misses -%s", rule.List, rule.Node, flags).Severity(diag.Note).
			Detail("A rule compares text, so flags in another order, apart or in their long form get past it. " +
				"Name the command without its flags, or run ccfleet-guard as a hook, which reads flags as the program does.")
	}
	return true
}

// narrowDomain notes a denied domain without its subdomains, or the reverse, and reports whether the rule names one of the two.
func (r *run) narrowDomain(rule *permission.Rule) bool {
	other := otherHalf(rule.Host())
	if other != "" && !r.decidedAs(rule, "https://"+strings.Replace(other, "*", "any", 1)) {
		r.addRule(narrowRule, rule, "the deny rule %s misses %s", rule.Node, other).Severity(diag.Note).
			Detail("A domain and its subdomains, www among them, are separate. To deny both, add WebFetch(domain:%s).", other)
	}
	return other != ""
}

func (r *run) ruleInList(rule *permission.Rule, list *tree.Node) {
	switch {
	case rule.Fault != nil || rule.Node.Derived != nil: // reported already, or not the author's
	case rule.Kind == permission.Path:
		r.pathRule(rule, list)
	case rule.List == permission.Allow:
		r.broadRule(rule)
	case rule.Kind == permission.WholeTool && rule.Tool == "Edit" &&
		cmp.Or(list.Find("Write"), list.Find("Write(*)"), list.Find("Edit(**)")) == nil:
		r.addRule(narrowRule, rule, "the %s rule %s leaves Write and shell redirections free", rule.List, rule.Node).
			Detail("Without a path it names the Edit tool alone. Add Edit(**), which covers them all inside the project.")
	}
}

// broadRule reports an allow that lets any code run, or reaches every file.
func (r *run) broadRule(rule *permission.Rule) {
	runsAnyCode := rule.Kind == permission.Command && rule.SuspendedInAuto() && rule.OpensShell() == ""
	switch {
	case runsAnyCode:
		mode, _ := r.view.DefaultMode()
		auto := mode == catalog.Auto
		if r.Isolated && !auto {
			return
		}
		_, way := wayOut(r.evaluator, "Bash")
		r.addRule(broadAllow, rule, "allowing %s lets any code run unprompted, and auto mode suspends it", rule.Node).
			Detail("In auto mode these commands go to the classifier as if the rule were not there. "+
				"Allow the exact commands that you need, such as %s(npm run build).", rule.Tool).LowerIf(!auto && way == "", diag.Note)
	case r.Isolated: // the boundary makes up for what follows
	case rule.Kind == permission.Command && rule.Tool == "Bash" && strings.HasPrefix(rule.Spec, rule.Program()+" * "):
		r.addRule(broadAllow, rule, "%s also approves any options in the wildcard's place", rule.Node).Severity(diag.Note).
			Detail("Some, such as git -c, run other programs. Put the wildcard after the subcommand.")
	case rule.Text == "Write" || rule.Text == "Read":
		r.addRule(broadAllow, rule, "allowing %s reaches outside the working directories", rule.Node).Severity(diag.Note).
			Detail("With no path it covers every file. Give one, as in Read(~/docs/**) or Edit(src/**).")
	}
}

const oneAtATime = "A rule holds one pattern, with no lists or alternatives. Write a rule for each."

// notations are the ways of writing a pattern that other tools know, and that the client takes letter by letter.
// A command is tested without its quoted parts.
var notations = []struct {
	kind    permission.Kind
	pattern *regexp.Regexp
	detail  string
}{
	{permission.Command, regexp.MustCompile(`^[^(]*\)[\s,|]*[A-Z]\w+\(|\*\s*,\s*\w|\*, \*|(^| )\([\w-]+(\|[\w-]+)+\)`), oneAtATime},
	{permission.Path, regexp.MustCompile(`^[^(]*\)[\s,|]*[A-Z]\w+\(|^[^{]*(, [.*~/]|\*,)|\|`), oneAtATime},
	{permission.Command, regexp.MustCompile(`^\^|\\s[+*]|\w\.\*--?\w`), "A pattern is no regular expression. Write * for any text."},
	{permission.Path, regexp.MustCompile(`^\^|^\.\*.*\\\.|\\\.\w+\$$`), "A pattern is no regular expression. Write it as in .gitignore."},
	{permission.Path, regexp.MustCompile(`^(".*"|'.*'|\s.*)$`), "Quotes and blanks round a path are part of its name. Remove them."},
}

// otherNotation explains why a rule is written in a notation that the client lacks, or returns "".
func otherNotation(rule *permission.Rule) string {
	if strings.HasPrefix(rule.Tool, "mcp__") && strings.Contains(rule.Tool, ":") {
		return "No tool's name has a colon. Write mcp__SERVER for a whole server, or mcp__SERVER__TOOL."
	}
	spec := rule.Spec
	if !strings.ContainsAny(spec, `),|^\"'`) && !strings.Contains(spec, ".*") && !strings.HasPrefix(spec, " ") {
		return "" // as for nearly every rule
	}
	if rule.Kind == permission.Command {
		if inQuotes.FindString(spec) == spec && strings.Contains(spec, " ") && !strings.ContainsAny(spec, `/\`) {
			return "Quotes round a command are part of the pattern. Remove them."
		}
		// A bar is a pipe, unless the same program stands on both sides of it.
		if spec = inQuotes.ReplaceAllString(spec, "x"); rule.Program() != "" && strings.Contains(spec, "*|"+rule.Program()) {
			return oneAtATime
		}
	}
	for _, notation := range notations {
		if notation.kind == rule.Kind && notation.pattern.MatchString(spec) {
			return notation.detail
		}
	}
	return ""
}
