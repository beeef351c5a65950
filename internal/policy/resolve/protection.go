package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// protection is all that the values derived from a protect block depend on. Profiles that inherit the block share them.
type protection struct {
	block     *tree.Node
	sandboxed bool
}

// deriveProtection writes protect into the rules, and into the sandbox where it is on.
// The rules go last, where no "!" rule can cancel them.
func (p *Profile) deriveProtection() {
	if p.Protect == nil {
		return
	}
	wanted := protection{p.Protect, p.View(catalog.AnySystem).Sandbox().On()}
	p.noteWeakProtection()
	if !wanted.sandboxed && !p.OnlyIsolated() {
		for _, name := range p.Protect.Get("env").Entries() {
			p.derived.Add(ProtectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).
				Detail("Only a sandbox can withhold a variable. " +
					"Set sandbox.enabled = true, or keep the variable out of the client's environment.")
		}
	}
	p.Managed = catalog.Root().Merge(p.Managed, p.Fleet.protections.Get(wanted, wanted.settings))
}

func (p protection) settings() (derived *tree.Node) {
	lists := map[string][]*tree.Node{}
	add := func(key string, entries ...*tree.Node) { lists[key] = append(lists[key], entries...) }
	for _, protected := range ProtectedPaths(p.block) {
		origin, sandboxPath := Protecting(protected.Entry), protected.SandboxPath()
		add(catalog.KeyDeny, tree.NewStrings(origin, protected.Rules()...).Items...)
		if !p.sandboxed {
			continue
		}
		add(catalog.KeyDenyWrite, tree.NewStrings(origin, protected.SandboxWritePaths()...).Items...)
		if protected.Read {
			add(catalog.KeyDenyRead, tree.NewString(sandboxPath, origin))
		}
		if protected.Read && !protected.inProject() && !pattern.HasWildcard(sandboxPath) {
			add(catalog.KeyCredentialFiles, catalog.DenyFile(sandboxPath, origin))
		}
	}
	if p.sandboxed {
		for _, name := range p.block.Get("env").Entries() {
			add(catalog.KeyCredentialEnv, catalog.DenyVariable(name.Text, Protecting(name)))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		derived = derived.Set(key, tree.NewList(lists[key][0].Origin, lists[key]...))
	}
	return derived
}

func (p ProtectedPath) inProject() bool { return strings.HasPrefix(p.SandboxPath(), ".") }

// noteWeakProtection says where nothing but permission rules holds a path.
func (p *Profile) noteWeakProtection() {
	paths := p.Fleet.protectedPaths.Get(p.Protect, func() []ProtectedPath { return ProtectedPaths(p.Protect) })
	if len(paths) == 0 {
		return
	}
	unsandboxed := slices.ContainsFunc(p.Systems(), func(system catalog.System) bool { return !p.View(system).Sandbox().On() })
	switch {
	case unsandboxed && !p.OnlyIsolated():
		remedy := "Set sandbox.enabled = true to have the operating system enforce them."
		if slices.Equal(p.Systems(), []catalog.System{catalog.Windows}) {
			remedy = "The client has no sandbox on Windows. It has one in WSL 2."
		}
		p.derived.Add(protectRulesOnly, p.Protect.Pos, "protected paths are guarded only by permission rules").
			Detail("Rules stop the file tools and plain commands such as cat, but not a script that opens the file. %s", remedy)
	case unsandboxed && p.InImage():
		// The host's own files never enter a container.
		if slices.ContainsFunc(paths, ProtectedPath.inProject) {
			p.derived.Add(protectRulesOnly, p.Protect.Pos,
				"in a pod or a dev container, protected paths of the project are guarded only by permission rules").
				Detail("Only the container's run script hides them, and only if they exist when it starts. " +
					"So keep secrets out of the workspace.")
		}
	default:
		for _, protected := range paths {
			if entry := protected.Entry; !protected.Read && pattern.HasWildcard(protected.SandboxPath()) {
				p.derived.Add(protectRulesOnly, entry.Pos, "on Linux, only permission rules stop writes to what %s matches", entry).
					Detail("The Linux sandbox takes no wildcards in its write list, and a bare name only at the project's top level. " +
						"Name the directory to have it enforced there.")
			}
		}
	}
}
