package emit

import (
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func init() { targets[resolve.TargetSandboxRuntime] = sandboxRuntime }

func sandboxRuntime(o *output) {
	p := o.profile
	egress := p.Isolation.Get("egress")
	if egress == nil {
		if !p.Bypass {
			o.refuse(p.Source.Pos, "sandbox-runtime needs an egress list").Detail("Add isolation { egress = [...] }; [] means no host.")
		}
		return
	}
	if enabled := p.Managed.Lookup("sandbox.enabled"); enabled.IsTrue() {
		o.refuse(enabled.Pos, "the client's own sandbox cannot start inside sandbox-runtime").Key("sandbox.enabled").
			Detail("Every shell command would fail. Leave it off for this profile: sandbox-runtime confines the whole client.")
	}
	denyRead := []string{}
	denyWrite := []string{"~/.claude/settings.json", "./.claude/settings.json", "./.claude/settings.local.json"}
	for _, protected := range resolve.ProtectedPaths(p.Protect) {
		denyWrite = append(denyWrite, protected.SandboxWritePaths()...)
		if protected.Read {
			denyRead = append(denyRead, protected.SandboxPath())
		}
	}
	list := func(texts ...string) *tree.Node {
		node := tree.NewList(o.target.Origin)
		for _, text := range texts {
			node.Items = append(node.Items, tree.NewString(text, o.target.Origin))
		}
		return node
	}
	var config *tree.Node
	config = config.With(egress, "network", "allowedDomains").With(list(), "network", "deniedDomains").
		With(list(denyRead...), "filesystem", "denyRead").With(list(denyWrite...), "filesystem", "denyWrite").
		With(list(".", "~/.claude", "~/.claude.json", "/tmp"), "filesystem", "allowWrite")
	o.write("sandbox-runtime/srt-settings.json", config.JSON())
}
