package check

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	sandboxNotEnabled = diag.Define("sandbox-not-enabled", diag.Warning)
	sandboxFailsOpen  = diag.Define("sandbox-fails-open", diag.Warning)
	escapeHatch       = diag.Define("sandbox-escape-hatch", diag.Warning)
	excludedCommand   = diag.Define("excluded-command", diag.Warning)
	sandboxGap        = diag.Define("sandbox-gap", diag.Warning)
	loopbackHost      = diag.Define("sandbox-loopback", diag.Note)
	invalidDomain     = diag.Define("invalid-domain", diag.Warning)
)

// OnlyForUnix is the advice for a value that needs the sandbox, on Windows.
const OnlyForUnix = `The client has no sandbox on Windows. In a profile, move this into a block on "macos" "linux" { }.`

func checkSandbox(r *run) {
	written := r.view.Written(catalog.KeySandbox)
	if len(written.Members()) == 0 {
		return
	}
	switch sandbox := r.view.Sandbox(); {
	case sandbox.Switch() == nil:
		advice := "It is off by default, so none of this confines anything. Set sandbox.enabled to true."
		if slices.Equal(r.Systems, []catalog.System{catalog.Windows}) {
			advice = OnlyForUnix
		}
		r.Add(sandboxNotEnabled, written.Pos, "the sandbox is configured, but not enabled").Key(catalog.KeySandboxEnabled).
			Detail("%s", advice)
	case sandbox.On():
		r.sandboxGaps(sandbox)
	}
	r.excludedCommands()
	r.domains()
	for _, layer := range r.Layers {
		r.sandboxPaths(layer)
	}
}

func (r *run) sandboxGaps(sandbox client.Sandbox) {
	at := func(key string) tree.Pos { return cmp.Or(r.view.Written(key), sandbox.Switch()).Pos }
	if !sandbox.Required() {
		r.Add(sandboxFailsOpen, at(catalog.KeySandboxRequired), "where the sandbox cannot start, commands run without it").
			Key(catalog.KeySandboxRequired).
			Detail("The client only prints a warning, as when bubblewrap is missing. Set sandbox.failIfUnavailable to true.")
	}
	if sandbox.MayLeave() && !stops(r.evaluator, "Bash", leavingSandbox) {
		r.Add(escapeHatch, at(catalog.KeySandboxEscape), "a command that the sandbox blocks can be retried outside it").
			Key(catalog.KeySandboxEscape).
			Detail("An allow rule or bypass approves the retry with no prompt. "+
				"Set sandbox.allowUnsandboxedCommands to false, or ask for Bash(%s).", leavingSandbox)
	}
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
		rule := commandRule(entry.Str())
		exact := rule.Kind == permission.Command && rule.Exact()
		switch escape := escapeBy(rule); {
		case strings.HasPrefix(entry.Str(), "Bash("):
			r.Add(excludedCommand, entry.Pos, "%s excludes nothing", entry).Key(key).
				Detail("An entry is a command's pattern, not a rule. Write it without Bash( and ).")
		case isInterpreter(rule):
			r.Add(excludedCommand, entry.Pos, "excluding %s lets any code run outside the sandbox", entry).Key(key).
				Detail("It then has all the person's rights. Exclude one script by its path, or grant the sandbox what the command needs.")
		case escape != nil:
			finding := r.Add(excludedCommand, entry.Pos, "excluding %s lets any code run outside the sandbox", entry).Key(key).
				Detail("%s Exclude one script by its path, which commands cannot write, "+
					"or grant the sandbox what the command needs.", escape.How)
			// This is a warning if it silently undoes the sandbox's deny lists. Otherwise it is a common trade-off, and a note.
			denied := len(r.view.Written(catalog.KeyDenyRead).Entries()) + len(r.view.Written(catalog.KeyDenyWrite).Entries())
			confirmed := slices.ContainsFunc(r.evaluator.Rules(permission.Ask), func(ask *permission.Rule) bool { return ask.Covers(rule) })
			finding.LowerIf(!escape.ByDesign || denied == 0 || confirmed, diag.Note)
		case exact:
			finding := r.Add(excludedCommand, entry.Pos, "%s excludes the command only with no further arguments", entry).Key(key).
				Detail(`With any, it still runs in the sandbox. Write "%s *" if that is not meant.`, entry.Text)
			if wider := escapeBy(commandRule(entry.Text + " *")); wider != nil {
				finding.Detail(`With any, it still runs in the sandbox. "%s *" would exclude those, and let any code out. %s`,
					entry.Text, wider.How)
			}
			finding.LowerIf(strings.Contains(entry.Text, " "), diag.Note)
		}
	}
}

// LetsAnyCodeOut reports whether an entry of the sandbox's excluded commands lets any code run outside it.
func LetsAnyCodeOut(entry string) bool {
	rule := commandRule(entry)
	return isInterpreter(rule) || escapeBy(rule) != nil
}

func isInterpreter(rule *permission.Rule) bool {
	return rule.SuspendedInAuto() || rule.Kind == permission.Command && rule.Exact() && commandRule(rule.Spec+" *").SuspendedInAuto()
}

// escapeBy returns a way to run any code that an excluded command leaves open, or nil.
func escapeBy(excluded *permission.Rule) *catalog.Escape {
	isExcluded := func(command string) bool {
		return strings.HasPrefix(command, excluded.Program()) && excluded.Covers(commandRule(command+" *"))
	}
	for _, escape := range catalog.Escapes() {
		if excluded.Kind == permission.Command && slices.ContainsFunc(escape.Commands, isExcluded) {
			return &escape
		}
	}
	return nil
}

func commandRule(spec string) *permission.Rule {
	return permission.ParseRule("Bash("+spec+")", permission.Allow)
}

func (r *run) domains() {
	for _, key := range []string{catalog.KeyAllowedDomains, catalog.KeyDeniedDomains} {
		for _, entry := range r.view.Written(key).Entries() {
			if !strings.ContainsAny(entry.Str(), "/ ,(") && !strings.HasPrefix(entry.Str(), "domain:") {
				r.host(entry, key)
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

// host notes a well-formed entry that opens or closes less than it seems to.
func (r *run) host(entry *tree.Node, key string) {
	name, port := catalog.SplitHost(entry.Str())
	switch other := otherHalf(name); {
	case entry.Derived != nil || port != "":
	case key == catalog.KeyAllowedDomains && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, name):
		r.Add(loopbackHost, entry.Pos, "on Linux, %s does not let commands reach this machine directly", entry).Key(key).
			Detail(`They have a loopback of their own, whatever allowLocalBinding says. Only a request that is sent to the proxy, ` +
				`as by curl --noproxy "", gets out, and then to every port. Name the port, as in "localhost:3000".`)
	case key == catalog.KeyDeniedDomains && other != "" && !r.view.Sandbox().Refuses(other):
		r.Add(narrowRule, entry.Pos, "denying %s does not deny %s", entry, other).Key(key).Severity(diag.Note).
			Detail("A domain and its subdomains are separate. To deny both, add %q.", other)
	}
}

// otherHalf returns "*.example.com" for "example.com" and the reverse, and "" for any host that is no registered domain.
func otherHalf(host string) string {
	domain, below := strings.CutPrefix(host, "*.")
	if registered, err := publicsuffix.EffectiveTLDPlusOne(domain); err != nil || registered != domain || strings.Contains(domain, "*") {
		return ""
	} else if below {
		return domain
	}
	return "*." + domain
}
