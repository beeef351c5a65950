package isolation

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var unsafeMount = diag.Define("unsafe-mount", diag.Error)

// AgentHome is the home directory inside the image.
const AgentHome = "/home/agent"

var (
	// A mount may not be or contain one of these.
	homeDirectories = []string{
		"~", "/root", "/home/*", "/Users/*", "/var/home/*", "/var/root", "/mnt/c/Users/*", "/System/Volumes/Data/Users/*",
	}
	// A mount may not be, contain or lie inside one of these. A socket takes requests even through a read-only mount.
	engines = []string{
		"/run", "/var/run", "/private/var/run", "/var/lib/docker", "/var/lib/containers", "/var/lib/containerd", "/var/lib/kubelet",
		"/var/lib/lxd", "/var/lib/incus", "/var/snap", "/mnt/wsl", "~/.docker/run",
		"~/.docker/desktop", "~/.colima", "~/.lima", "~/.orbstack",
		"~/.rd", "~/.local/share/containers", "~/Library/Containers",
	}
	kernelPaths = []string{"/proc", "/sys", "/dev"}
	// Nothing may be mounted on, over or in these: they hold the policy, the programs that enforce it, and the workspace.
	imagePaths = append([]string{
		"/" + catalog.Linux.ManagedDirectory(), "/etc/ld.so.preload", "/opt/ccfleet",
		"/usr/local/bin/claude", "/usr/bin", "/bin", "/workspace", AgentHome + "/.claude",
	}, kernelPaths...)
)

// Mount is one entry of mounts: a host path, shown read-only inside the boundary.
type Mount struct {
	Entry *tree.Node
	// Both are clean, and absolute or under "~".
	Source, Target string
}

// ImagePath returns where the mount appears in a container.
func (m Mount) ImagePath() string {
	if inHome, ok := strings.CutPrefix(m.Target, "~"); ok {
		return AgentHome + inHome
	}
	return m.Target
}

// parseMount reads SOURCE[:TARGET][:ro].
func parseMount(entry *tree.Node) (Mount, bool) {
	paths := strings.Split(strings.TrimSuffix(entry.Text, ":ro"), ":")
	for i, written := range paths {
		anchored := written == "~" || strings.HasPrefix(written, "~/") || path.IsAbs(written)
		if !anchored || i > 1 || slices.Contains(strings.Split(written, "/"), "..") || strings.ContainsFunc(written, unicode.IsControl) {
			return Mount{}, false
		}
		paths[i] = path.Clean(written)
	}
	return Mount{entry, paths[0], paths[len(paths)-1]}, true
}

// hostPatterns returns the patterns for a host path: as written, and by "~" if it lies in someone's home.
func hostPatterns(literal string) []string {
	quote := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	found := []string{quote(literal)}
	names := strings.Split(found[0], "/")
	for _, home := range homeDirectories[1:] {
		if depth := strings.Count(home, "/") + 1; len(names) > depth && pattern.Overlap(home, strings.Join(names[:depth], "/")) {
			found = append(found, "~/"+strings.Join(names[depth:], "/"))
		}
	}
	return found
}

// isOrHolds reports whether the path is, or is above, one that a pattern matches.
func isOrHolds(literal string, patterns ...string) bool {
	return slices.ContainsFunc(hostPatterns(literal), func(spelling string) bool {
		return slices.ContainsFunc(patterns, func(glob string) bool { return pattern.Overlap(spelling+"/**", glob) })
	})
}

// overlaps reports whether the path is, is above, or is below one that a pattern matches.
func overlaps(literal string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(glob string) bool { return isOrHolds(literal, glob+"/**") })
}

func (r *reader) readMounts() {
	targets := map[string]tree.Pos{}
	for _, entry := range r.block.Get("mounts").Entries() {
		mount, ok := parseMount(entry)
		if !ok {
			r.Add(unsafeMount, entry.Pos, "%s is not a read-only mount of a full path", entry).
				Detail(`Write "SOURCE" or "SOURCE:TARGET", each starting with "/" or "~/" and free of "..". ` +
					`Nothing is expanded, and only the workspace is writable.`)
			continue
		}
		r.Mounts = append(r.Mounts, mount)
		if what, why := mount.danger(); what != "" {
			r.Add(unsafeMount, entry.Pos, "%s mounts %s", entry, what).Detail("%s", why)
			continue
		}
		if first, repeated := targets[mount.ImagePath()]; repeated {
			r.Add(unsafeMount, entry.Pos, "two mounts have the target %s", mount.Target).Detail("Remove one.").See(first, "the other")
		}
		targets[mount.ImagePath()] = entry.Pos
		for _, protected := range resolve.ProtectedPaths(r.profile.Protect) {
			if protected.Read && mount.exposes(protected.SandboxPath()) {
				r.Add(isolationExposes, entry.Pos, "the mount %s brings in %s, which is protected", entry, protected.Entry).
					Detail("A script could read it there. Mount something narrower, or ask for an exception that drops it from protect.").
					See(protected.Entry.Pos, "protected here")
			}
		}
	}
}

func (m Mount) exposes(protected string) bool {
	if name, anyDepth := strings.CutPrefix(protected, "./**/"); anyDepth {
		return pattern.Overlap(hostPatterns(m.Source)[0], "**/"+name+"/**")
	}
	return !strings.HasPrefix(protected, ".") && overlaps(m.Source, protected)
}

func (m Mount) danger() (what, why string) {
	const narrower = " Mount only the directory that the agent needs."
	switch {
	case m.Source == "/":
		return "the whole host", "Every secret and socket on it would be in reach." + narrower
	case strings.HasSuffix(m.Source, ".sock") || strings.HasSuffix(m.Source, ".socket"):
		return "a socket", "A socket takes requests through a read-only mount, and an engine's gives root on the host. Remove it."
	case isOrHolds(m.Source, homeDirectories...):
		return "a home directory", "Its keys and tokens would be in reach." + narrower
	case overlaps(m.Source, engines...):
		return "a place where engines keep sockets or state",
			"A socket takes requests through a read-only mount, and an engine's gives root on the host." + narrower
	case overlaps(m.Source, kernelPaths...):
		return "the host's processes or devices", "They lead out of the boundary. Remove it."
	case overlaps(m.ImagePath(), imagePaths...) || m.Target == "/tmp":
		return "over part of the image that must stay as built",
			"It could replace the policy, the client, the guard or the workspace. Choose a target such as /mnt/NAME."
	}
	return "", ""
}
