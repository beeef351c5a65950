package resolve

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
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
