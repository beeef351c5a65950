package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	sandboxOnlyDeny = diag.Define("sandbox-deny-without-rule", diag.Warning)
	sandboxPath     = diag.Define("sandbox-path", diag.Warning)
)

// sandboxPaths checks each path in one document's lists, as an entry of the plain list that has the same effect.
func (r *run) sandboxPaths(layer client.Layer) {
	for _, list := range [][2]string{
		{catalog.KeyAllowRead, catalog.KeyAllowRead}, {catalog.KeyAllowWrite, catalog.KeyAllowWrite},
		{catalog.KeyAllowPaths, catalog.KeyAllowWrite}, {catalog.KeyDenyWrite, catalog.KeyDenyWrite},
		{catalog.KeyDenyRead, catalog.KeyDenyRead}, {catalog.KeyDenyPaths, catalog.KeyDenyRead},
		{catalog.KeyCredentialFiles, catalog.KeyDenyRead},
	} {
		for _, entry := range layer.Settings.Lookup(list[0]).Entries() {
			path, like := cmp.Or(entry.Get("path"), entry), list[1]
			if entry.Get("access") != nil {
				like = catalog.KeyDenyWrite
			}
			for _, each := range append([]*tree.Node{path}, path.Items...) {
				if each.Kind == tree.String && entry.Derived == nil && !catalog.MasksCredential(entry) {
					r.sandboxPath(each, list[0], like, layer.Scope)
				}
			}
		}
	}
}

// within reports whether one path of the sandbox's lists lies in another.
func within(path, directory string) bool {
	place := permission.Place{Home: "/home/the person", Project: "/home/the person/the project"} // which no entry spells out
	return pattern.Within(place.Resolve(path), place.Resolve(strings.TrimSuffix(directory, "**")))
}

func (r *run) sandboxPath(entry *tree.Node, key, like string, scope catalog.Scope) {
	written := strings.TrimSuffix(strings.TrimSuffix(entry.Text, "/**"), "/")
	add := func(summary, detail string) {
		r.Add(sandboxPath, entry.Pos, "%s %s", entry, summary).Key(key).Detail("%s", detail)
	}
	switch anchored := strings.HasPrefix(entry.Text, "/") || strings.HasPrefix(entry.Text, "~"); {
	case strings.HasPrefix(written, "Read(") || strings.HasPrefix(written, "Edit(") || strings.HasPrefix(written, "Write("):
		add("is a rule, not a path", "The sandbox takes it for a file's name. Write the path alone.")
	case strings.HasPrefix(written, "$"):
		add("is not expanded", "Write ~/ for the home directory.")
	case scope == catalog.User && !anchored:
		add("starts at ~/.claude, not at the project",
			"That is how a user file's relative paths are read. Put it in the project's settings, or give an absolute path.")
	case like == catalog.KeyDenyWrite && pattern.HasWildcard(written) && r.view.Written(catalog.KeyDenyRead).Find(entry.Text) != nil:
		r.Add(sandboxPath, entry.Pos, "%s does not stop new files on Linux", entry).Key(key).Severity(diag.Note).
			Detail("There the sandbox's write lists take no wildcards. The same entry in denyRead only stops reads of files that exist.")
	case strings.HasSuffix(like, "Write") && pattern.HasWildcard(written):
		add("does nothing on Linux", "There the sandbox's write lists take no wildcards. Name each file or directory.")
	case like == catalog.KeyAllowWrite:
		r.openedPath(entry, key)
	case like == catalog.KeyDenyRead && r.hidesShell(entry.Text):
		add("hides the shell itself", "No shell command can start. Hide only the paths that hold secrets, or set "+
			catalog.KeyBlockReads+" to true.")
	case like == catalog.KeyDenyRead:
		r.sandboxOnlyDeny(entry, key, "Read", written)
	case like == catalog.KeyDenyWrite:
		r.sandboxOnlyDeny(entry, key, "Edit", written)
	}
}

// hidesShell reports whether a denied path holds the system's programs or libraries, and allowRead reopens neither.
func (r *run) hidesShell(denied string) bool {
	holdsThem := func(path string) bool { return within("/usr", path) || within("/bin", path) || within("/lib", path) }
	return holdsThem(denied) && !slices.ContainsFunc(r.view.Written(catalog.KeyAllowRead).Strings(), holdsThem)
}

// openedPath reports a path that stays read-only, although it is listed as writable.
func (r *run) openedPath(entry *tree.Node, key string) {
	const mostCompared = 1000
	holdsIt := func(directory string) bool { return within(entry.Text, directory) }
	denied := r.view.Written(catalog.KeyDenyWrite).Entries()
	if i := slices.IndexFunc(catalog.ProtectedPaths(), holdsIt); i >= 0 {
		r.Add(sandboxPath, entry.Pos, "%s stays read-only", entry).Key(key).
			Detail("The sandbox protects %s by itself, and no entry reopens it. Keep those files elsewhere.", catalog.ProtectedPaths()[i])
	} else if i := slices.IndexFunc(denied[:min(len(denied), mostCompared)], func(d *tree.Node) bool { return holdsIt(d.Text) }); i >= 0 {
		sameDirectory := within(denied[i].Text, entry.Text) // which is how a descendant takes back what it inherits
		r.Add(sandboxPath, entry.Pos, "%s stays read-only", entry).Key(key).See(denied[i].Pos, "this wins").
			Detail("No entry reopens a part of denyWrite. Narrow that entry, or remove this one.").LowerIf(sameDirectory, diag.Note)
	}
}

func (r *run) sandboxOnlyDeny(entry *tree.Node, key, tool, written string) {
	if strings.HasPrefix(entry.Text, "/") {
		written = "//" + strings.TrimLeft(written, "/")
	}
	if written == "~" || written == "//" || written == "." {
		written = strings.TrimSuffix(written, "/") + "/**"
	}
	rule := permission.ParseRule(tool+"("+written+")", permission.Deny)
	examples := rule.Examples(permission.ExamplePlace)
	// The path may be a file or a directory, so either example will do.
	if len(examples) == 0 || slices.ContainsFunc(examples, func(call permission.Call) bool {
		return r.evaluator.Decide(call, catalog.Default).Verdict == permission.Deny
	}) {
		return
	}
	remedy := "Add " + rule.Text + " to permissions.deny"
	// A rule on a directory that holds the home directories would close the project too.
	switch holdsProjects := within("~", entry.Text) || within("/Users", entry.Text); {
	case holdsProjects && tool == "Edit":
		r.Add(sandboxPath, entry.Pos, "%s makes a project below it read-only for commands", entry).Key(key).
			Detail("No entry reopens a part of denyWrite. Remove it: commands write only in the working directories anyway.")
		return
	case holdsProjects && r.view.Written(catalog.KeyBlockReads).IsTrue():
		return
	case holdsProjects:
		remedy = "Set " + catalog.KeyBlockReads + " to true, since a deny rule would close the project too"
	case !r.Existing:
		remedy += ", or list the path in protect, which writes both"
	}
	r.Add(sandboxOnlyDeny, entry.Pos, "%s is closed to shell commands, but not to the %s tool", entry, tool).Key(key).
		Detail("File tools run outside the sandbox. %s.", remedy)
}
