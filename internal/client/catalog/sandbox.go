package catalog

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// SandboxLocks are the keys whose strict values keep commands inside the sandbox, and its denied paths shut.
var SandboxLocks = []string{
	KeySandboxRequired, KeySandboxEscape, "sandbox.allowManagedExcludedCommandsOnly", "sandbox.filesystem.allowManagedReadPathsOnly",
}

// SandboxTools are the programs that the sandbox needs on Linux.
var SandboxTools = []string{"bwrap", "socat"}

// OpenedPaths returns the paths in an entry of any of the sandbox's lists of them.
func OpenedPaths(entry *tree.Node) []string {
	if paths := entry.Get("path"); paths != nil {
		entry = paths
	}
	return slices.DeleteFunc(append(entry.Strings(), entry.Str()), func(path string) bool { return path == "" })
}

// PresetPaths returns the paths that the sandbox's standard preset of credentials hides.
var PresetPaths = sync.OnceValue(func() []string { return strings.Fields(readData("preset.txt")) })

// ProtectedPaths returns the paths that sandboxed commands cannot write, whatever the settings open.
var ProtectedPaths = sync.OnceValue(func() []string { return strings.Fields(readData("sandbox-protects.txt")) })

// DenyFile returns the entry of KeyCredentialFiles that hides a path.
func DenyFile(path string, origin tree.Origin) *tree.Node { return denial("path", path, origin) }

// DenyVariable returns the entry of KeyCredentialEnv that hides a variable.
func DenyVariable(name string, origin tree.Origin) *tree.Node { return denial("name", name, origin) }

func denial(field, value string, origin tree.Origin) *tree.Node {
	return tree.NewObject(origin, tree.Member(field, tree.NewString(value, origin)), tree.Member("mode", tree.NewString("deny", origin)))
}

// CredentialVariable returns the variable in an entry of KeyCredentialEnv.
func CredentialVariable(entry *tree.Node) string { return entry.Get("name").Str() }

// MasksCredential reports whether an entry hides a credential from commands, and yet sends it to the hosts that it names.
func MasksCredential(entry *tree.Node) bool { return entry.Get("mode").Str() == "mask" }

// GapKind is a way round the sandbox that settings can open. It is a line of data/sandbox-gaps.tsv.
type GapKind struct {
	// Path is the dotted key. If it ends in "[]", each entry of the list is tested by itself.
	Path string
	// Opens tests a value, which may be nil. WholeList is set if any entry at all opens the gap.
	Opens     func(*tree.Node) bool
	WholeList bool
	// Exit is set if a command can use it to act with the person's own rights.
	Exit bool
	// Label and Report are what the report shows, or empty. For a whole list, Report introduces the entries.
	Label, Report string
	// Warning is what the check sandbox-gap says, or empty.
	Warning string
}

// gapTests are the words of the table's "when" column.
var gapTests = map[string]func(*tree.Node) bool{
	"true":      (*tree.Node).IsTrue,
	"not true":  func(value *tree.Node) bool { return !value.IsTrue() },
	"not false": func(value *tree.Node) bool { return !value.IsFalse() },
	"set":       func(value *tree.Node) bool { return value != nil },
	"not empty": func(value *tree.Node) bool { return len(value.Entries()) > 0 },
	"network":   func(value *tree.Node) bool { return value.Str() == "network" },
	"any host":  func(entry *tree.Node) bool { return entry.Str() == "*" },
	"engine socket": func(entry *tree.Node) bool {
		return slices.Contains([]string{"docker.sock", "podman.sock", "containerd.sock"}, path.Base(entry.Text))
	},
	"root or home": func(entry *tree.Node) bool {
		return slices.ContainsFunc(OpenedPaths(entry), func(opened string) bool {
			return slices.Contains([]string{"", "~", "/home", "/Users"}, strings.TrimRight(opened, "/*"))
		})
	},
}

// GapKinds returns them in the table's order. The caller must not change them.
var GapKinds = table("sandbox-gaps.tsv", func(cell []string) GapKind {
	return GapKind{cell[0], gapTests[cell[1]], cell[1] == "not empty", cell[2] == "yes", cell[3], cell[4], cell[5]}
})

// Escape is a kind of command that is no interpreter, and still runs any code once the sandbox excludes it.
type Escape struct {
	Commands []string
	// ByDesign is set if that is the command's job, and not a side effect of building a project.
	ByDesign bool
	How      string // a sentence
}

// Escapes returns the lines of data/escapes.tsv.
var Escapes = table("escapes.tsv", func(cell []string) Escape { return Escape{split(cell[0], ","), cell[1] != "", cell[2]} })
