package emit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func sandboxRuntime(o *output) {
	b, ok := o.boundary()
	if !ok {
		return
	}
	o.refuseEnvScrub()
	if sandbox := o.view(resolve.Snippets...).Sandbox(); sandbox.On() {
		o.refuse(sandbox.Switch().Pos, "the client's own sandbox cannot start inside sandbox-runtime").Key(catalog.KeySandboxEnabled).
			Detail("Every shell command would fail. Leave it off for this profile: sandbox-runtime confines the whole client.")
	}
	for _, mount := range b.Mounts {
		if mount.Source != mount.Target {
			o.refuse(mount.Entry.Pos, "sandbox-runtime cannot move %s to another path", mount.Source).
				Detail("It shows the host's files where they are. Leave out the target.")
		}
	}
	kept := slices.Concat(b.PassedEnv, isolation.SessionEnv)
	for _, name := range catalog.ProxyVariables {
		kept = append(kept, name, strings.ToLower(name))
	}
	o.writeBelow("sandbox-runtime", b.contents()...)
	o.write("sandbox-runtime/srt-settings.json", o.srtSettings().JSON())
	script := render("launch", struct {
		boundary
		KeptEnv, Settings []string
		OwnHosts          string
	}{b, kept, clientSettings, ownHosts})
	o.writeBelow("sandbox-runtime", result.File{Path: "run", Data: script, Executable: true})
}

func (o *output) srtSettings() *tree.Node {
	p, origin := o.profile, o.target.Entry.Origin
	var denyRead []string
	denyWrite := append([]string{"~/.claude/settings.json"}, lists.Map(clientSettings, func(name string) string { return "./" + name })...)
	for _, protected := range resolve.ProtectedPaths(p.Protect) {
		denyWrite = append(denyWrite, protected.SandboxWritePaths()...)
		if protected.Read {
			denyRead = append(denyRead, protected.SandboxPath())
		}
	}
	list := func(texts ...string) *tree.Node { return tree.NewStrings(origin, texts...) }
	config := tree.NewObject(origin).With(o.isolation.Egress, "network", "allowedDomains").
		With(tree.NewList(origin, p.BannedHosts...), "network", "deniedDomains").
		With(list(denyRead...), "filesystem", "denyRead").With(list(denyWrite...), "filesystem", "denyWrite").
		With(list(".", "~/.claude", "~/.claude.json", "/tmp"), "filesystem", "allowWrite")
	if company := o.isolation.Proxy; company != nil {
		// What is left out here, sandbox-runtime takes from the environment.
		fields := map[string]string{"http": company.URL(), "https": company.URL(), "noProxy": strings.Join(company.Direct, ",")}
		for name, value := range fields {
			config = config.With(tree.NewString(value, origin), "network", "parentProxy", name)
		}
	}
	// The launcher passes none of these. This is for whoever gives the file to srt directly.
	if names := p.Protect.Get("env").Strings(); len(names) > 0 {
		withheld := lists.Map(names, func(name string) *tree.Node { return catalog.DenyVariable(name, origin) })
		config = config.With(tree.NewList(origin, withheld...), "credentials", "envVars")
	}
	return config
}
