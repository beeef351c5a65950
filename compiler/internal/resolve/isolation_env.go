package resolve

import (
	"slices"
	"strings"
)

var (
	// ProxyEnv are the variables, in either case, by which a target sends traffic to its proxy.
	ProxyEnv = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
	// SessionEnv are the variables that the targets set or keep whatever the profile says.
	SessionEnv = []string{"HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LC_ALL", "TZ", "TMPDIR"}
)

// PassedEnv returns the names of the variables that cross the boundary, sorted:
// the provider's credentials and those in env, less the protected ones.
func (p *Profile) PassedEnv() []string {
	names := slices.Concat(p.provider().Credentials, p.Isolation.Get("env").Strings())
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.Protect.Get("env").Find(name) != nil })
}

// onlyIsolated reports whether every target of the profile isolates, so that commands get no variable but PassedEnv.
func (p *Profile) onlyIsolated() bool {
	targets := p.Source.Targets.Strings()
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(target string) bool { return !Isolates(target) })
}

func (p *Profile) setByTarget(name string) bool {
	return slices.Contains(ProxyEnv, strings.ToUpper(name)) || slices.Contains(SessionEnv, name) ||
		strings.HasPrefix(name, "CCFLEET_") || p.ProviderEnv()[name] != ""
}

func (p *Profile) checkEnv() {
	protected := p.Protect.Get("env")
	for _, name := range p.Isolation.Get("env").Entries() {
		switch protection := protected.Find(name.Text); {
		case !IsEnvName(name.Text):
			// The entry is not quoted: it may well be NAME=secret.
			p.final.Add(invalidIsolation, name.Pos, "this entry of env is not the name of a variable").
				Detail("env passes variables by name, so that no value is written to a file. Put a value that is no secret in the managed env.")
		case p.setByTarget(name.Text):
			p.final.Add(invalidIsolation, name.Pos, "%s is set inside the boundary, and cannot be passed in", name.Text).Detail("Remove it from env.")
		case protection != nil:
			p.final.Add(isolationExposes, name.Pos, "env passes in %s, which is protected", name.Text).
				Detail("Every command could read it. Remove it, or ask for an exception that drops it from protect.").See(protection.Pos, "protected here")
		}
	}
	if !p.onlyIsolated() {
		return
	}
	settings := p.Joined().Get("env")
	for _, name := range protected.Entries() {
		switch {
		case settings.Get(name.Text) != nil && !p.Managed.Lookup("sandbox.enabled").IsTrue():
			p.final.Add(protectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).See(settings.Get(name.Text).Pos, "set here").
				Detail("The boundary keeps out the host's value, but the settings give the client this one. Remove it from them.")
		case p.setByTarget(name.Text) && !p.Managed.Lookup("sandbox.enabled").IsTrue():
			p.final.Add(protectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).Detail("The client needs it, so the target sets it. Remove it from protect.")
		case slices.Contains(p.provider().Credentials, name.Text):
			p.final.Add(credentialWithheld, name.Pos, "the client cannot sign in with %s, which is protected", name.Text).
				Detail("The boundary is around the whole client, so what its commands may not have, it does not get. Sign in another way, or drop the name from protect.")
		}
	}
}
