package resolve

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidProtect   = diag.Define("invalid-protect", diag.Error)
	protectRulesOnly = diag.Define("protect-rules-only", diag.Note)
	// ProtectUnenforced is a protected variable that commands can still read.
	ProtectUnenforced = diag.Define("protect-unenforced", diag.Warning)
)

// ProtectedPath is one entry of protect's read or write list.
type ProtectedPath struct {
	Entry *tree.Node
	Read  bool // reads are denied as well as writes
}

// ProtectedPaths returns the valid paths of a protect block.
func ProtectedPaths(protect *tree.Node) []ProtectedPath {
	var paths []ProtectedPath
	for _, kind := range []string{"read", "write"} {
		for _, entry := range protect.Get(kind).Entries() {
			if pathFault(entry.Text) == "" {
				paths = append(paths, ProtectedPath{entry, kind == "read"})
			}
		}
	}
	return paths
}

// Protecting returns the origin of the values that are derived from an entry of a protect block.
func Protecting(entry *tree.Node) tree.Origin {
	origin := entry.Because("protect " + entry.String())
	origin.Derived.From, origin.Derived.Entry = "protect", entry.String()
	return origin
}

// spell returns the path as a permission rule and as the sandbox must write it.
func (p ProtectedPath) spell() (rule, sandbox string) {
	written := p.Entry.Text
	clean := path.Clean(written)
	switch {
	case clean == "/" || clean == "~" || clean == ".":
		return map[string]string{"/": "//**", "~": "~/**", ".": "/**"}[clean], clean
	case clean[0] == '/':
		return "/" + clean, clean
	case strings.HasPrefix(clean, "~/"):
		return clean, clean
	case !strings.Contains(written, "/"):
		return clean, "./**/" + clean
	}
	// In managed settings one slash anchors a rule at the project.
	return "/" + clean, "./" + clean
}

// Rules returns the deny rules that protect the path.
func (p ProtectedPath) Rules() []string {
	spec, _ := p.spell()
	if p.Read {
		return []string{"Read(" + spec + ")", "Edit(" + spec + ")"}
	}
	return []string{"Edit(" + spec + ")"}
}

// SandboxPath returns the path as the sandbox and sandbox-runtime spell it.
func (p ProtectedPath) SandboxPath() string {
	_, sandbox := p.spell()
	return strings.TrimSuffix(sandbox, "/**")
}

// SandboxWritePaths returns the entries for a denyWrite list. Linux skips write entries that
// have a wildcard, so a name that matches at any depth is also listed for the project's top level.
func (p ProtectedPath) SandboxWritePaths() []string {
	sandbox := p.SandboxPath()
	if name, anyDepth := strings.CutPrefix(sandbox, "./**/"); anyDepth && !pattern.HasWildcard(name) {
		return []string{sandbox, "./" + name}
	}
	return []string{sandbox}
}

var (
	windowsPath = regexp.MustCompile(`^[A-Za-z]:|\\`)
	braces      = regexp.MustCompile(`\{.*,.*\}`)
	envName     = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// IsEnvName reports whether the text can name an environment variable.
func IsEnvName(name string) bool { return envName.MatchString(name) }

// pathFault says why no layer would match the path, or returns "".
func pathFault(written string) string {
	switch {
	case written == "" || written != strings.TrimSpace(written) || strings.ContainsFunc(written, unicode.IsControl):
		return "It is empty, or has a stray space or a control character."
	case written[0] == '!':
		return "protect has no negation. List only the paths to protect."
	case slices.Contains(strings.Split(written, "/"), ".."):
		return `A rule cannot leave the directory that it starts in with "..". Write an absolute path, or one under "~/".`
	case written[0] == '$', written[0] == '%', written[0] == '~' && !pattern.Within(written, "~"):
		return `Nothing is expanded but "~/". Write that for the home directory.`
	case windowsPath.MatchString(written):
		return `Use forward slashes, and write C:\x as /c/x.`
	case braces.MatchString(written):
		return "Rules do not expand braces. List each path."
	case strings.HasPrefix(written, "Read(") || strings.HasPrefix(written, "Edit("):
		return "Write the bare path; the rules are derived from it."
	}
	return ""
}

func checkProtect(protect *tree.Node, faults *diag.List) {
	for _, entry := range slices.Concat(protect.Get("read").Entries(), protect.Get("write").Entries()) {
		if fault := pathFault(entry.Text); fault != "" {
			faults.Add(invalidProtect, entry.Pos, "%s would protect nothing", entry).Detail("%s", fault)
		}
	}
	for _, name := range protect.Get("env").Entries() {
		if !IsEnvName(name.Text) {
			faults.Add(invalidProtect, name.Pos, "%s is not the name of a variable", name).
				Detail(`Write one exact name, with no "$" and no wildcard.`)
		}
	}
}

// protection is the cache key for the settings derived from a protect block. Profiles that inherit the block share them.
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
		advice := "Set sandbox.enabled = true, or keep the variable out of the client's environment."
		if p.System == catalog.Windows {
			advice = check.OnlyForUnix
		}
		for _, name := range p.Protect.Get("env").Entries() {
			p.derived.Add(ProtectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).
				Detail("Only a sandbox can withhold a variable. %s", advice)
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

// noteWeakProtection notes where only permission rules protect a path, so that a script could still open it.
func (p *Profile) noteWeakProtection() {
	paths := p.Fleet.protectedPaths.Get(p.Protect, func() []ProtectedPath { return ProtectedPaths(p.Protect) })
	if len(paths) == 0 {
		return
	}
	unsandboxed := slices.ContainsFunc(p.Systems(), func(system catalog.System) bool { return !p.View(system).Sandbox().On() })
	switch {
	case unsandboxed && !p.OnlyIsolated():
		remedy := "Set sandbox.enabled = true to have the operating system enforce them."
		if p.System == catalog.Windows {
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
