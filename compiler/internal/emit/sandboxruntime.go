package emit

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func init() { targets[resolve.TargetSandboxRuntime] = sandboxRuntime }

func sandboxRuntime(o *output) {
	p := o.profile
	b, ok := o.boundary()
	if !ok {
		return
	}
	o.refuseEnvScrub()
	if enabled := clientSandbox(p); enabled != nil {
		o.refuse(enabled.Pos, "the client's own sandbox cannot start inside sandbox-runtime").Key("sandbox.enabled").
			Detail("Every shell command would fail. Leave it off for this profile: sandbox-runtime confines the whole client.")
	}
	for _, mount := range b.Mounts {
		if mount.Source != mount.Target {
			o.refuse(mount.Entry.Pos, "sandbox-runtime cannot move %s to another path", mount.Source).
				Detail("It shows the host's files where they are. Leave out the target.")
		}
	}
	kept := slices.Concat(p.PassedEnv(), resolve.SessionEnv)
	for _, name := range resolve.ProxyEnv {
		kept = append(kept, name, strings.ToLower(name))
	}
	for _, file := range b.Policy {
		o.write("sandbox-runtime/"+file.Name, file.Data)
	}
	o.write("sandbox-runtime/srt-settings.json", srtSettings(p, o.target.Origin).JSON())
	o.writeLauncher("sandbox-runtime/run", renderBoundary("launch", struct {
		boundary
		KeptEnv     []string
		ProviderEnv map[string]string
	}{b, kept, p.ProviderEnv()}))
}

func srtSettings(p *resolve.Profile, origin tree.Origin) *tree.Node {
	var denyRead []string
	denyWrite := []string{"~/.claude/settings.json"}
	for _, name := range clientSettings {
		denyWrite = append(denyWrite, "./"+name)
	}
	for _, protected := range resolve.ProtectedPaths(p.Protect) {
		denyWrite = append(denyWrite, protected.SandboxWritePaths()...)
		if protected.Read {
			denyRead = append(denyRead, protected.SandboxPath())
		}
	}
	list := func(texts ...string) *tree.Node {
		node := tree.NewList(origin)
		for _, text := range texts {
			node.Items = append(node.Items, tree.NewString(text, origin))
		}
		return node
	}
	config := tree.NewObject(origin).With(p.Egress(), "network", "allowedDomains").With(list(), "network", "deniedDomains").
		With(list(denyRead...), "filesystem", "denyRead").With(list(denyWrite...), "filesystem", "denyWrite").
		With(list(".", "~/.claude", "~/.claude.json", "/tmp"), "filesystem", "allowWrite")
	// The launcher passes none of these. This is for whoever gives the file to srt directly.
	withheld := list()
	for _, name := range p.Protect.Get("env").Entries() {
		withheld.Items = append(withheld.Items, tree.NewObject(origin, tree.Member("name", name), tree.Member("mode", tree.NewString("deny", origin))))
	}
	if len(withheld.Items) > 0 {
		config = config.With(withheld, "credentials", "envVars")
	}
	return config
}
