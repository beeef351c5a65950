package check

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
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
	sandbox := r.joined.Get("sandbox")
	if len(sandbox.Members()) == 0 {
		return
	}
	switch enabled := sandbox.Get("enabled"); {
	case enabled == nil:
		r.Add(sandboxNotEnabled, sandbox.Pos, "the sandbox is configured, but not enabled").Key("sandbox.enabled").
			Detail("It is off by default, so none of this confines anything. Set sandbox.enabled to true.")
	case enabled.IsTrue():
		r.sandboxExits(sandbox, enabled)
		r.sandboxGaps(sandbox)
	}
	r.excludedCommands(sandbox)
	r.domains(sandbox.Get("network"))
	for _, layer := range r.Layers {
		for _, list := range layer.Settings.Get("sandbox", "filesystem").Members() {
			for _, entry := range list.Value.Entries() {
				if entry.Kind == tree.String && entry.Derived == "" {
					r.sandboxPath(entry, list.Name, layer.Scope)
				}
			}
		}
	}
}

func (r *run) escapeHatchClosed() bool {
	return !r.policy.MayLeaveSandbox() || slices.ContainsFunc(slices.Concat(r.policy.Rules(permission.Deny), r.policy.Rules(permission.Ask)), func(rule *permission.Rule) bool {
		return rule.Kind == permission.Parameter && rule.Covers(leavingRule)
	})
}

var leavingRule = permission.ParseRule("Bash(dangerouslyDisableSandbox:true)", permission.Ask)

func (r *run) sandboxExits(sandbox, enabled *tree.Node) {
	if required := sandbox.Get("failIfUnavailable"); !required.IsTrue() {
		r.Add(sandboxFailsOpen, cmp.Or(required, enabled).Pos, "where the sandbox cannot start, commands run without it").Key("sandbox.failIfUnavailable").
			Detail("The client only prints a warning, as when bubblewrap is missing. Set sandbox.failIfUnavailable to true.")
	}
	if !r.escapeHatchClosed() {
		r.Add(escapeHatch, cmp.Or(sandbox.Get("allowUnsandboxedCommands"), enabled).Pos, "a command that the sandbox blocks can be retried outside it").Key("sandbox.allowUnsandboxedCommands").
			Detail("An allow rule or bypass approves the retry with no prompt. Set sandbox.allowUnsandboxedCommands to false, or ask for %s.", leavingRule.Text)
	}
	if scrub := r.joined.Get("env", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"); isOn(scrub) && sandbox.Get("enableWeakerNestedSandbox").IsTrue() {
		r.Add(sandboxCannotNest, scrub.Pos, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB cancels enableWeakerNestedSandbox").Key("env.CLAUDE_CODE_SUBPROCESS_ENV_SCRUB").
			See(sandbox.Get("enableWeakerNestedSandbox").Pos, "cancelled").
			Detail("In an unprivileged container every shell command then fails. Remove the variable, and hide credentials with sandbox.credentials.envVars.")
	}
}

func isOn(variable *tree.Node) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(variable.Str()))
}

func (r *run) sandboxGaps(sandbox *tree.Node) {
	gap := func(key string, at *tree.Node, what string) {
		r.Add(sandboxGap, at.Pos, "%s opens the sandbox", key).Key(key).Detail("%s Remove it, or narrow it to what is needed.", what)
	}
	if off := sandbox.Get("filesystem", "disabled"); off.IsTrue() {
		gap("sandbox.filesystem.disabled", off, "Commands can read and write whatever the person can.")
	}
	if all := sandbox.Get("network", "allowAllUnixSockets"); all.IsTrue() {
		gap("sandbox.network.allowAllUnixSockets", all, "Commands can reach a container engine or an SSH agent.")
	}
	for _, socket := range sandbox.Get("network", "allowUnixSockets").Entries() {
		if slices.Contains([]string{"docker.sock", "podman.sock", "containerd.sock"}, path.Base(socket.Text)) {
			gap("sandbox.network.allowUnixSockets", socket, "Whoever can use a container engine can mount the host.")
		}
	}
	for _, entry := range sandbox.Get("filesystem", "allowWrite").Entries() {
		if rest := strings.TrimRight(entry.Text, "/*"); entry.Text != "" && (rest == "" || rest == "~") {
			gap("sandbox.filesystem.allowWrite", entry, "Commands can write programs and settings that later run unconfined.")
		}
	}
	if everywhere := sandbox.Get("network", "allowedDomains").Find("*"); everywhere != nil {
		gap("sandbox.network.allowedDomains", everywhere, "Commands can send anything to any host.")
	}
}

func (r *run) excludedCommands(sandbox *tree.Node) {
	const key = "sandbox.excludedCommands"
	for _, entry := range sandbox.Get("excludedCommands").Entries() {
		switch rule := permission.ParseRule("Bash("+entry.Str()+")", permission.Allow); {
		case rule.SuspendedInAuto() || rule.Kind == permission.Command && rule.Exact() && permission.ParseRule("Bash("+entry.Text+" *)", permission.Allow).SuspendedInAuto():
			r.Add(excludedCommand, entry.Pos, "excluding %s lets any code run outside the sandbox", entry).Key(key).
				Detail("It then has all the person's rights. Exclude one script by its path, or grant the sandbox what the command needs.")
		case rule.Kind == permission.Command && rule.Exact():
			finding := r.Add(excludedCommand, entry.Pos, "%s excludes the command only with no further arguments", entry).Key(key).
				Detail(`With any, it still runs in the sandbox. Write "%s *" if that is not meant.`, entry.Text)
			if strings.Contains(entry.Text, " ") {
				finding.Severity(diag.Note)
			}
		}
	}
}

func (r *run) domains(network *tree.Node) {
	for _, name := range []string{"allowedDomains", "deniedDomains"} {
		for _, entry := range network.Get(name).Entries() {
			if !strings.ContainsAny(entry.Str(), "/ ,") {
				continue
			}
			finding := r.Add(invalidDomain, entry.Pos, "%s is not a host name", entry).Key("sandbox.network." + name).
				Detail(`The sandbox compares hosts only, so the entry matches nothing. Write "example.com" or "*.example.com".`)
			if address, err := url.Parse(entry.Text); err == nil && address.Hostname() != "" {
				if finding.Detail("The sandbox compares hosts only, so the entry matches nothing. Write %q.", address.Hostname()); name == "deniedDomains" {
					r.replace(finding, entry, tree.NewString(address.Hostname(), entry.Origin))
				}
			}
		}
	}
}

func (r *run) sandboxPath(entry *tree.Node, list string, scope client.Scope) {
	key, written := "sandbox.filesystem."+list, strings.TrimSuffix(strings.TrimSuffix(entry.Text, "/**"), "/")
	add := func(summary, detail string) {
		r.Add(sandboxPath, entry.Pos, "%s %s", entry, summary).Key(key).Detail("%s", detail)
	}
	switch anchored := strings.HasPrefix(entry.Text, "/") || strings.HasPrefix(entry.Text, "~"); {
	case strings.HasPrefix(written, "$"):
		add("is not expanded", "Write ~/ for the home directory.")
	case scope == client.User && !anchored:
		add("starts at ~/.claude, not at the project", "That is how a user file's relative paths are read. Put it in the project's settings, or give an absolute path.")
	case strings.HasSuffix(list, "Write") && pattern.HasWildcard(written):
		add("does nothing on Linux", "There the sandbox's write lists take no wildcards. Name each file or directory.")
	case list == "denyRead":
		r.sandboxOnlyDeny(entry, key, "Read", written)
	case list == "denyWrite":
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
		return r.policy.Decide(call, permission.Default).Verdict == permission.Deny
	}) {
		return
	}
	r.Add(sandboxOnlyDeny, entry.Pos, "%s is closed to shell commands, but not to the %s tool", entry, tool).Key(key).
		Detail("File tools run outside the sandbox. Add %s to permissions.deny; in a profile, protect writes both.", rule.Text)
}
