package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	sandboxNotEnabled = diag.Define("sandbox-not-enabled", diag.Warning)
	sandboxFailsOpen  = diag.Define("sandbox-fails-open", diag.Warning)
	escapeHatch       = diag.Define("sandbox-escape-hatch", diag.Warning)
	excludedCommand   = diag.Define("excluded-command", diag.Warning)
	sandboxGap        = diag.Define("sandbox-gap", diag.Warning)
	sandboxOnlyDeny   = diag.Define("sandbox-deny-without-rule", diag.Warning)
	sandboxPath       = diag.Define("sandbox-path", diag.Warning)
	invalidDomain     = diag.Define("invalid-domain", diag.Warning)
	sandboxCannotNest = diag.Define("nested-sandbox-env-scrub", diag.Warning)
)

func checkSandbox(r *run) {
	written := r.view.Written(catalog.KeySandbox)
	if len(written.Members()) == 0 {
		return
	}
	switch sandbox := r.view.Sandbox(); {
	case sandbox.Switch() == nil:
		r.Add(sandboxNotEnabled, written.Pos, "the sandbox is configured, but not enabled").Key(catalog.KeySandboxEnabled).
			Detail("It is off by default, so none of this confines anything. Set sandbox.enabled to true.")
	case sandbox.On():
		r.sandboxExits(sandbox)
		r.sandboxGaps(sandbox)
	}
	r.excludedCommands()
	r.domains()
	for _, layer := range r.Layers {
		for _, list := range layer.Settings.Lookup(catalog.KeyFilesystem).Members() {
			for _, entry := range list.Value.Entries() {
				if entry.Kind == tree.String && entry.Derived == nil {
					r.sandboxPath(entry, tree.JoinKey(catalog.KeyFilesystem, list.Name), layer.Scope)
				}
			}
		}
	}
}

// escapeHatchClosed reports whether a setting, or a deny or ask rule, stands before a retry outside the sandbox.
func (r *run) escapeHatchClosed() bool {
	stopsRetry := func(rule *permission.Rule) bool { return rule.Kind == permission.Parameter && rule.Covers(leavingRule) }
	return !r.view.Sandbox().MayLeave() ||
		slices.ContainsFunc(r.evaluator.Rules(permission.Deny), stopsRetry) ||
		slices.ContainsFunc(r.evaluator.Rules(permission.Ask), stopsRetry)
}

var leavingRule = permission.ParseRule("Bash(dangerouslyDisableSandbox:true)", permission.Ask)

func (r *run) sandboxExits(sandbox client.Sandbox) {
	at := func(key string) tree.Pos { return cmp.Or(r.view.Written(key), sandbox.Switch()).Pos }
	if !sandbox.Required() {
		r.Add(sandboxFailsOpen, at(catalog.KeySandboxRequired), "where the sandbox cannot start, commands run without it").
			Key(catalog.KeySandboxRequired).
			Detail("The client only prints a warning, as when bubblewrap is missing. Set sandbox.failIfUnavailable to true.")
	}
	if !r.escapeHatchClosed() {
		r.Add(escapeHatch, at(catalog.KeySandboxEscape), "a command that the sandbox blocks can be retried outside it").
			Key(catalog.KeySandboxEscape).
			Detail("An allow rule or bypass approves the retry with no prompt. "+
				"Set sandbox.allowUnsandboxedCommands to false, or ask for %s.", leavingRule.Text)
	}
	if scrub := r.view.SwitchedOn(catalog.EnvScrub); scrub != nil && sandbox.Nesting() != nil {
		r.Add(sandboxCannotNest, scrub.Pos, "%s cancels enableWeakerNestedSandbox", catalog.EnvScrub).Key(catalog.EnvKey(catalog.EnvScrub)).
			See(sandbox.Nesting().Pos, "cancelled").
			Detail("In an unprivileged container every shell command then fails. " +
				"Remove the variable, and hide credentials with sandbox.credentials.envVars.")
	}
}

func (r *run) sandboxGaps(sandbox client.Sandbox) {
	for _, gap := range sandbox.Gaps() {
		if gap.Warning != "" {
			r.Add(sandboxGap, gap.Value.Pos, "%s opens the sandbox", gap.Key).Key(gap.Key).
				Detail("%s Remove it, or narrow it to what is needed.", gap.Warning)
		}
	}
}

func (r *run) excludedCommands() {
	const key = catalog.KeyExcludedCommands
	for _, entry := range r.view.Sandbox().Excluded().Entries() {
		rule := permission.ParseRule("Bash("+entry.Str()+")", permission.Allow)
		exact := rule.Kind == permission.Command && rule.Exact()
		switch escape := escapeBy(rule); {
		case strings.HasPrefix(entry.Str(), "Bash("):
			r.Add(excludedCommand, entry.Pos, "%s excludes nothing", entry).Key(key).
				Detail("An entry is a command's pattern, not a rule. Write it without Bash( and ).")
		case rule.SuspendedInAuto(), exact && permission.ParseRule("Bash("+entry.Text+" *)", permission.Allow).SuspendedInAuto():
			r.Add(excludedCommand, entry.Pos, "excluding %s lets any code run outside the sandbox", entry).Key(key).
				Detail("It then has all the person's rights. Exclude one script by its path, or grant the sandbox what the command needs.")
		case escape != nil:
			finding := r.Add(excludedCommand, entry.Pos, "excluding %s lets any code run outside the sandbox", entry).Key(key).
				Detail("%s Exclude one script by its path, which commands cannot write, "+
					"or grant the sandbox what the command needs.", escape.How)
			// This is a warning if it silently undoes the sandbox's deny lists. Otherwise it is a common trade-off, and a note.
			denied := len(r.view.Written(catalog.KeyDenyRead).Entries()) + len(r.view.Written(catalog.KeyDenyWrite).Entries())
			confirmed := slices.ContainsFunc(r.evaluator.Rules(permission.Ask), func(ask *permission.Rule) bool { return ask.Covers(rule) })
			if !escape.ByDesign || denied == 0 || confirmed {
				finding.Severity(diag.Note)
			}
		case exact:
			finding := r.Add(excludedCommand, entry.Pos, "%s excludes the command only with no further arguments", entry).Key(key).
				Detail(`With any, it still runs in the sandbox. Write "%s *" if that is not meant.`, entry.Text)
			if wider := escapeBy(permission.ParseRule("Bash("+entry.Text+" *)", permission.Allow)); wider != nil {
				finding.Detail(`With any, it still runs in the sandbox. "%s *" would exclude those, and let any code out. %s`,
					entry.Text, wider.How)
			}
			if strings.Contains(entry.Text, " ") {
				finding.Severity(diag.Note)
			}
		}
	}
}

// escapeBy returns a way to run any code that an excluded command leaves open, or nil.
func escapeBy(excluded *permission.Rule) *catalog.Escape {
	for _, escape := range catalog.Escapes() {
		if excluded.Kind == permission.Command && strings.HasPrefix(escape.Command, excluded.Program()) &&
			excluded.Covers(permission.ParseRule("Bash("+escape.Command+" *)", permission.Allow)) {
			return &escape
		}
	}
	return nil
}

func (r *run) domains() {
	for _, key := range []string{catalog.KeyAllowedDomains, catalog.KeyDeniedDomains} {
		for _, entry := range r.view.Written(key).Entries() {
			if !strings.ContainsAny(entry.Str(), "/ ,(") && !strings.HasPrefix(entry.Str(), "domain:") {
				continue
			}
			finding := r.Add(invalidDomain, entry.Pos, "%s is not a host name", entry).Key(key).
				Detail(`The sandbox compares hosts only, so the entry matches nothing. Write "example.com" or "*.example.com".`)
			switch host, whole := catalog.HostOf(entry.Text); {
			case whole:
				finding.Detail("The sandbox compares hosts only, so the entry matches nothing. Write %q.", host)
				if key == catalog.KeyDeniedDomains {
					r.replace(finding, entry, tree.NewString(host, entry.Origin))
				}
			case strings.Contains(entry.Text, "://") && host != "":
				finding.Detail("The sandbox compares hosts only, so the entry matches nothing. "+
					"Write %q, if all of that host is meant.", host)
			}
		}
	}
}

func (r *run) sandboxPath(entry *tree.Node, key string, scope catalog.Scope) {
	written := strings.TrimSuffix(strings.TrimSuffix(entry.Text, "/**"), "/")
	add := func(summary, detail string) {
		r.Add(sandboxPath, entry.Pos, "%s %s", entry, summary).Key(key).Detail("%s", detail)
	}
	switch anchored := strings.HasPrefix(entry.Text, "/") || strings.HasPrefix(entry.Text, "~"); {
	case strings.HasPrefix(written, "Read(") || strings.HasPrefix(written, "Edit(") || strings.HasPrefix(written, "Write("):
		add("is a rule, not a path", "The sandbox takes it for a file's name. Write the path alone.")
	case strings.HasPrefix(written, "$"):
		add("is not expanded", "Write ~/ for the home directory.")
	case scope == catalog.User && !anchored:
		add("starts at ~/.claude, not at the project",
			"That is how a user file's relative paths are read. Put it in the project's settings, or give an absolute path.")
	case key == catalog.KeyDenyWrite && pattern.HasWildcard(written) && r.view.Written(catalog.KeyDenyRead).Find(entry.Text) != nil:
		r.Add(sandboxPath, entry.Pos, "%s does not stop new files on Linux", entry).Key(key).Severity(diag.Note).
			Detail("There the sandbox's write lists take no wildcards. The same entry in denyRead only stops reads of files that exist.")
	case strings.HasSuffix(key, "Write") && pattern.HasWildcard(written):
		add("does nothing on Linux", "There the sandbox's write lists take no wildcards. Name each file or directory.")
	case key == catalog.KeyDenyRead:
		r.sandboxOnlyDeny(entry, key, "Read", written)
	case key == catalog.KeyDenyWrite:
		r.sandboxOnlyDeny(entry, key, "Edit", written)
	}
}

func (r *run) sandboxOnlyDeny(entry *tree.Node, key, tool, written string) {
	if strings.HasPrefix(entry.Text, "/") {
		written = "//" + strings.TrimLeft(written, "/")
	}
	if written == "~" || written == "//" {
		written = strings.TrimSuffix(written, "/") + "/**"
	}
	rule := permission.ParseRule(tool+"("+written+")", permission.Deny)
	examples := rule.Examples(permission.ExamplePlace)
	// The path may be a file or a directory, so either example will do.
	if len(examples) == 0 || slices.ContainsFunc(examples, func(call permission.Call) bool {
		return r.evaluator.Decide(call, catalog.Default).Verdict == permission.Deny
	}) {
		return
	}
	remedy := "Add " + rule.Text + " to permissions.deny"
	if !r.Existing {
		remedy += ", or list the path in protect, which writes both"
	}
	r.Add(sandboxOnlyDeny, entry.Pos, "%s is closed to shell commands, but not to the %s tool", entry, tool).Key(key).
		Detail("File tools run outside the sandbox. %s.", remedy)
}
