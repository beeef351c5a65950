package floor

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// reopensPath refuses a sandbox allow entry that overlaps a path that the holder, or an approved fragment, denies or protects.
func (c *check) reopensPath(a addition) (*tree.Node, string) {
	held := c.holder.Reopened.Get(a.value, func() *tree.Node {
		return c.reopenedBy(a, c.holder.HandedDown().Managed, c.holder.Source.Protect)
	})
	for _, fragment := range c.taken {
		held = cmp.Or(held, c.reopenedBy(a, fragment.Managed, fragment.Protect))
	}
	if held == nil {
		return nil, ""
	}
	return held, "reopens " + held.String() + " with " + a.value.String()
}

func (c *check) reopenedBy(a addition, settings, protect *tree.Node) *tree.Node {
	opened := catalog.OpenedPaths(a.value)
	reopens := func(denied string) bool {
		return slices.ContainsFunc(opened, func(allowed string) bool { return sandboxPathsMeet(allowed, denied) })
	}
	opensWrites := a.key == catalog.KeyAllowPaths
	keys := []string{catalog.KeyDenyRead, catalog.KeyDenyPaths, catalog.KeyCredentialFiles}
	if opensWrites {
		keys = append(keys, catalog.KeyDenyWrite)
	}
	for _, key := range keys {
		for _, denied := range settings.Lookup(key).Entries() {
			if slices.ContainsFunc(catalog.OpenedPaths(denied), reopens) {
				return denied
			}
		}
	}
	for _, deny := range c.subject.Fleet.Rules.Append(nil, settings.Lookup(catalog.KeyDeny), permission.Deny, catalog.Managed) {
		if hidden := deny.HiddenPath(); hidden != "" && reopens(hidden) {
			return deny.Node
		}
	}
	for _, p := range resolve.ProtectedPaths(protect) {
		if (p.Read || opensWrites) && reopens(p.SandboxPath()) {
			return p.Entry
		}
	}
	return nil
}

// reopensPreset reports whether a path to read overlaps one that the sandbox hides by itself.
func reopensPreset(allowed string) bool {
	return reopening.Get(allowed, func() bool {
		return slices.ContainsFunc(catalog.PresetPaths(), func(hidden string) bool { return sandboxPathsMeet(allowed, hidden) })
	})
}

var (
	reopening parallel.Memo[string, bool]

	homes = []string{"/home/*", "/Users/*", "/root"}
	// No project lives below these, so opening them cannot open a project's files.
	systemDirectories = []string{"/etc", "/usr", "/bin", "/sbin", "/lib", "/nix", "/opt", "/var", "/Library", "/System", "/Applications"}
)

// sandboxPathsMeet reports whether two of the sandbox's paths may be the same, or one inside the other,
// on any machine.
func sandboxPathsMeet(allowed, denied string) bool {
	deniedLocations := locations(denied)
	return slices.ContainsFunc(locations(allowed), func(a string) bool {
		return slices.ContainsFunc(deniedLocations, func(d string) bool { return pathsMeet(a, d) })
	})
}

func pathsMeet(allowed, denied string) bool {
	switch {
	case strings.HasPrefix(allowed, ".."):
		return true // it leaves the project, for anywhere
	case path.IsAbs(allowed) == path.IsAbs(denied):
		return pattern.Overlap(strings.TrimPrefix(allowed+"/**", "./"), strings.TrimPrefix(denied+"/**", "./"))
	case path.IsAbs(allowed):
		// The denied path is in the project, which may lie anywhere but in a hidden or a system directory.
		inSystem := slices.ContainsFunc(systemDirectories, func(dir string) bool { return pattern.Within(allowed, dir) })
		mayHoldProject := !inSystem && !strings.Contains(allowed, "/.")
		return mayHoldProject || pattern.Overlap(path.Base(allowed), path.Base(denied))
	}
	return false
}

// locations returns the clean spellings of a sandbox path, one for each place where home can be.
func locations(sandboxPath string) []string {
	rest, underHome := strings.CutPrefix(sandboxPath+"/", "~/")
	if !underHome {
		return []string{path.Clean(sandboxPath)}
	}
	return lists.Map(homes, func(home string) string { return path.Join(home, rest) })
}
