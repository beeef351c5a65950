package isolation

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var credentialWithheld = diag.Define("credential-withheld", diag.Warning)

// SessionEnv are the variables that the targets set or keep whatever the profile says.
var SessionEnv = []string{"HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LC_ALL", "TZ", "TMPDIR"}

func (r *reader) setByTarget(name string) bool {
	return slices.Contains(catalog.ProxyVariables, strings.ToUpper(name)) || slices.Contains(SessionEnv, name) ||
		strings.HasPrefix(name, "CCFLEET_") || r.ProviderEnv[name] != "" || r.CA.PEM != nil && slices.Contains(TrustEnv, name)
}

func (r *reader) readEnv() {
	protected := r.profile.Protect.Get("env")
	names := lists.SortedSet(slices.Concat(r.used.Credentials, r.block.Get("env").Strings()))
	r.PassedEnv = slices.DeleteFunc(names, func(name string) bool { return protected.Find(name) != nil })
	for _, provider := range catalog.Providers() {
		if slices.Contains(r.PassedEnv, provider.CredentialFile) {
			r.FileEnv = append(r.FileEnv, provider.CredentialFile)
		}
	}
	for _, name := range r.block.Get("env").Entries() {
		switch protection := protected.Find(name.Text); {
		case !resolve.IsEnvName(name.Text):
			// The entry is not quoted: it may well be NAME=secret.
			r.Add(invalidIsolation, name.Pos, "this entry of env is not the name of a variable").
				Detail("env passes variables by name, so that no value is written to a file. " +
					"Put a value that is no secret in the managed env.")
		case r.setByTarget(name.Text):
			r.Add(invalidIsolation, name.Pos, "%s is set inside the boundary, and cannot be passed in", name.Text).
				Detail("Remove it from env.")
		case protection != nil:
			r.Add(isolationExposes, name.Pos, "env passes in %s, which is protected", name.Text).
				Detail("Every command could read it. Remove it, or ask for an exception that drops it from protect.").
				See(protection.Pos, "protected here")
		}
	}
	if r.profile.OnlyIsolated() {
		r.checkProtectedEnv(protected)
	}
}

// checkProtectedEnv warns of protected variables that commands can still read, or that the client needs.
// It is for a profile that always runs inside a boundary, which lets in only PassedEnv.
func (r *reader) checkProtectedEnv(protected *tree.Node) {
	settings, sandboxed := r.profile.View(catalog.AnySystem, resolve.Snippets...).Env(), r.view.Sandbox().On()
	for _, name := range protected.Entries() {
		switch {
		case settings.Get(name.Text) != nil && !sandboxed:
			r.Add(resolve.ProtectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).
				See(settings.Get(name.Text).Pos, "set here").
				Detail("The boundary keeps out the host's value, but the settings give the client this one. Remove it from them.")
		case r.setByTarget(name.Text) && !sandboxed:
			r.Add(resolve.ProtectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).
				Detail("The client needs it, so the target sets it. Remove it from protect.")
		case slices.Contains(r.used.Credentials, name.Text):
			r.Add(credentialWithheld, name.Pos, "the client cannot sign in with %s, which is protected", name.Text).
				Detail("The boundary is around the whole client, so the client gets no variable that is kept from its commands. " +
					"Sign in another way, or drop the name from protect.")
		}
	}
}
