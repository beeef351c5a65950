package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	singleSlash   = diag.Define("single-slash-path", diag.Warning)
	missesHome    = diag.Define("relative-glob-misses-home", diag.Note)
	deadDirectory = diag.Define("dead-directory", diag.Warning)
	deniesProject = diag.Define("denies-whole-project", diag.Warning)
)

var (
	systemRoots = strings.Fields("home Users root etc usr var opt private proc sys dev mnt srv run bin sbin lib lib64 boot " +
		"Library System Volumes Applications")
	// A project may well have directories of these names.
	alsoInProjects = strings.Fields("var private dev opt srv run sys bin sbin lib lib64 boot")
	inClientHome   = strings.Fields("settings.json settings.local.json CLAUDE.md " +
		"agents commands hooks plans plugins projects rules skills .credentials.json")
	windowsPath = regexp.MustCompile(`^(/*[A-Za-z]:[\\/]|[~.]\\)`)
	homeStores  = strings.Fields(".ssh .aws .gnupg .kube .azure .netrc")
)

// checkDirectories reports the additional directories that are written as a shell would take them.
func checkDirectories(r *run) {
	for _, entry := range r.view.Written(catalog.KeyDirectories).Entries() {
		if strings.Contains(entry.Str(), "*") || variableReference.MatchString(entry.Str()) {
			r.Add(deadDirectory, entry.Pos, "%s names no directory", entry).Key(catalog.KeyDirectories).
				Detail("The client expands no wildcard or variable here. Name the directory itself, with ~/ for home.")
		}
	}
}

func (r *run) pathRule(rule *permission.Rule, list *tree.Node) {
	switch {
	case rule.Negated:
		r.negation(rule)
	case r.deniesProject(rule):
	case strings.ContainsAny(rule.Spec, `:\`) && windowsPath.MatchString(rule.Spec):
		r.addRule(deadRule, rule, "%s is written as a Windows path", rule.Node).Severity(diag.Note).
			Detail(`The client is documented to compare paths in POSIX form, so it may match nothing. ` +
				`Write //c/Users for C:\Users, with slashes.`)
	case rule.Anchor == permission.AtSettings:
		r.singleSlash(rule, list)
	case rule.Anchor == permission.AtWorkingDirectory && rule.List == permission.Deny &&
		(rule.Scope == catalog.User || rule.Scope == catalog.Managed):
		pattern, anyDepth := strings.CutPrefix(rule.Spec, "**/")
		first, _, _ := strings.Cut(pattern, "/")
		if meantForHome := anyDepth && r.Existing || slices.Contains(homeStores, first); !meantForHome {
			return
		}
		if wider := rule.Tool + "(//**/" + pattern + ")"; list.Find(wider) == nil {
			r.addRule(missesHome, rule, "%s reaches only below the working directory", rule.Node).
				Detail("The same name in the home directory is not covered. Write %s to cover it everywhere.", wider)
		}
	}
}

func (r *run) singleSlash(rule *permission.Rule, list *tree.Node) {
	first, _, _ := strings.Cut(rule.Spec[1:], "/")
	maybeInProject := rule.Scope != catalog.User && slices.Contains(alsoInProjects, first)
	forEveryProject := rule.Scope == catalog.User || rule.Scope == catalog.Managed
	absolute := slices.Contains(systemRoots, first) && !maybeInProject || first == "tmp" && forEveryProject ||
		strings.HasPrefix(strings.ToLower(rule.Spec), "/c/users/")
	if !absolute && (rule.Scope != catalog.User || slices.Contains(inClientHome, first)) {
		return
	}
	anchor, instead := "the project", rule.Tool+"(/"+rule.Spec+")"
	if rule.Scope == catalog.User {
		anchor = "~/.claude"
	}
	if !absolute {
		instead = rule.Tool + "(." + rule.Spec + ")"
	}
	if list.Find(instead) != nil {
		return
	}
	finding := r.addRule(singleSlash, rule, "%s starts at %s, not at the root", rule.Node, anchor).
		Detail("In a rule an absolute path takes two slashes, and a path in the project none. Write %s.", instead)
	if rule.List != permission.Allow && absolute && otherNotation(rule) == "" {
		r.replace(finding, rule.Node, rule.Node, tree.NewString(instead, tree.Origin{}))
	}
}

// deniesProject reports a deny rule that leaves no file of the project to read.
func (r *run) deniesProject(rule *permission.Rule) bool {
	everything := rule.List == permission.Deny && rule.Tool == "Read" && strings.Trim(rule.Spec, "~./*") == ""
	reaches := rule.Anchor != permission.AtSettings || rule.Scope != catalog.User
	if !everything || !reaches || !r.evaluator.Matches(permission.Deny, "Read", "src/a") ||
		slices.ContainsFunc(r.evaluator.Rules(permission.Deny), func(other *permission.Rule) bool { return other.Negated }) {
		return false
	}
	place := "the project"
	if rule.Anchor == permission.AtHome {
		place = "a project in the home directory"
	}
	// With nothing allowed, a client that touches no files may be what is wanted.
	allowsFiles := slices.ContainsFunc(r.evaluator.Rules(permission.Allow), func(allow *permission.Rule) bool {
		return allow.Tool == "Read" || allow.Tool == "Edit" || allow.Tool == "Write"
	})
	r.addRule(deniesProject, rule, "denying %s leaves no file of %s to read or edit", rule.Node, place).LowerIf(!allowsFiles, diag.Note).
		Detail("No allow rule makes an exception, and a Read deny stops Edit and Write too. Name the files to hide; "+
			"or, to keep reads inside the project, set %s to true.", catalog.KeyBlockReads)
	return true
}

// negation reports a "!" rule that cancels nothing.
func (r *run) negation(rule *permission.Rule) {
	kept := r.evaluator.Rules(rule.List)
	index := slices.IndexFunc(kept, func(other *permission.Rule) bool { return other.Node == rule.Node })
	if index < 0 {
		return // a lock discards it
	}
	canCancel := func(other *permission.Rule) bool {
		relative := other.Kind == permission.Path && other.Anchor == permission.AtWorkingDirectory && !other.Negated
		return relative && other.Tool == rule.Tool && other.Scope == rule.Scope
	}
	why := `It cancels only relative rules that come before it, in the same list. Move it after the rule that it excepts.`
	if slices.ContainsFunc(kept[:index], canCancel) {
		if pattern.HasWildcard(rule.Spec) || !r.evaluator.Matches(rule.List, rule.Tool, strings.Trim(rule.Spec, "!/")) {
			return
		}
		why = `Another rule still matches. It cannot undo a later rule, another scope's, one with // or ~/, or a match on a parent: ` +
			`it works after dir/*, not dir/**.`
	}
	r.addRule(deadRule, rule, "the %s rule %s cancels nothing", rule.List, rule.Node).Detail("%s", why)
}
