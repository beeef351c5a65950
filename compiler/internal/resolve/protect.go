package resolve

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidProtect    = diag.Define("invalid-protect", diag.Error)
	protectRulesOnly  = diag.Define("protect-rules-only", diag.Note)
	protectUnenforced = diag.Define("protect-unenforced", diag.Warning)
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
		return `Rules cannot reach above their anchor with "..". Write an absolute path, or one under "~/".`
	case written[0] == '$' || written[0] == '%' || written[0] == '~' && written != "~" && written[1] != '/':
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
			faults.Add(invalidProtect, name.Pos, "%s is not the name of a variable", name).Detail(`Write one exact name, with no "$" and no wildcard.`)
		}
	}
}

// deriveProtection writes protect into the rules, and into the sandbox where it is on.
// The rules go last, where no "!" rule can cancel them.
func (p *Profile) deriveProtection() {
	if p.Protect == nil {
		return
	}
	sandboxed := p.Managed.Lookup("sandbox.enabled").IsTrue()
	lists := map[string][]*tree.Node{}
	add := func(key string, from *tree.Node, texts ...string) {
		for _, text := range texts {
			lists[key] = append(lists[key], tree.NewString(text, from.Because("protect "+from.String())))
		}
	}
	deny := func(key, field, value string, from *tree.Node) {
		origin := from.Because("protect " + from.String())
		lists[key] = append(lists[key], tree.NewObject(origin,
			tree.Member(field, tree.NewString(value, origin)), tree.Member("mode", tree.NewString("deny", origin))))
	}
	for _, protected := range ProtectedPaths(p.Protect) {
		entry, sandboxPath := protected.Entry, protected.SandboxPath()
		add("permissions.deny", entry, protected.Rules()...)
		p.noteWeakProtection(protected, sandboxed)
		if !sandboxed {
			continue
		}
		add("sandbox.filesystem.denyWrite", entry, protected.SandboxWritePaths()...)
		if protected.Read {
			add("sandbox.filesystem.denyRead", entry, sandboxPath)
		}
		if protected.Read && sandboxPath[0] != '.' && !pattern.HasWildcard(sandboxPath) {
			deny("sandbox.credentials.files", "path", sandboxPath, entry)
		}
	}
	for _, name := range p.Protect.Get("env").Entries() {
		if sandboxed {
			deny("sandbox.credentials.envVars", "name", name.Text, name)
		} else if !p.onlyIsolated() {
			p.final.Add(protectUnenforced, name.Pos, "nothing hides %s from commands", name.Text).
				Detail("Only a sandbox can withhold a variable. Set sandbox.enabled = true, or keep the variable out of the client's environment.")
		}
	}
	var derived *tree.Node
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		derived = derived.With(tree.NewList(lists[key][0].Origin, lists[key]...), strings.Split(key, ".")...)
	}
	p.Managed = client.Root().Merge(p.Managed, derived)
}

func (p *Profile) noteWeakProtection(protected ProtectedPath, sandboxed bool) {
	entry := protected.Entry
	switch {
	case !sandboxed && p.onlyIsolated() && !p.onlyTarget(TargetSandboxRuntime):
		p.noteProtectionInImage(protected)
	case !sandboxed && !p.onlyIsolated():
		p.final.Add(protectRulesOnly, p.Protect.Pos, "protected paths are held by permission rules alone").
			Detail("Rules stop the file tools and plain commands such as cat, but not a script that opens the file. Set sandbox.enabled = true to have the operating system enforce them.")
	case !protected.Read && pattern.HasWildcard(protected.SandboxPath()):
		p.final.Add(protectRulesOnly, entry.Pos, "on Linux, writes to what %s matches are held by permission rules alone", entry).
			Detail("The Linux sandbox takes no wildcards in its write list, and a bare name only at the project's top level. Name the directory to have it enforced there.")
	}
}
