package adopt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// directory returns the managed directory in which the client would read the file, or "" if its path does not say.
func (f File) directory() string {
	switch dir, name := path.Dir(f.Path), path.Base(f.Path); {
	case f.Scope != catalog.Managed:
	case path.Base(dir) == catalog.DropInDir:
		return path.Dir(dir)
	case name == catalog.ManagedFile || name == catalog.ServersFile:
		return dir
	}
	return ""
}

// TakeServers moves the content of a managed-mcp.json from Settings to Servers, and reports what else the file holds.
// Under a name that the client does not read, as from a pipe, such a file is known by having only servers.
func (f *File) TakeServers() (findings diag.List) {
	others := lists.Filter(f.Settings.Fields, func(field tree.Field) bool {
		return field.Name != catalog.ServersKey && field.Name != "$schema" && !catalog.IsCommentKey(field.Name)
	})
	servers := f.Settings.Get(catalog.ServersKey)
	onlyServers := f.Scope == catalog.Managed && f.directory() == "" && servers != nil && len(others) == 0
	if path.Base(f.Path) != catalog.ServersFile && !onlyServers {
		return nil
	}
	for _, field := range others {
		findings.Add(check.UnknownKey, field.At, "this file takes only %s, so %q is left out", catalog.ServersKey, field.Name).
			Detail("If it is a server, move it into %s.", catalog.ServersKey)
	}
	if servers == nil || servers.Kind == tree.Null {
		servers = tree.NewObject(f.Settings.Origin) // the file still shuts out every other server
	}
	f.Scope, f.Settings, f.Servers = catalog.Managed, nil, servers
	return findings
}

// nullFree returns the file as a profile can hold it. A null becomes what the client reads in its place, which is
// mostly nothing, and a remark says so.
func (f File) nullFree() File {
	read, _ := catalog.Read(f.Scope, f.Settings)
	f.Settings, f.Servers = f.withoutNulls(f.Settings, read, ""), f.withoutNulls(f.Servers, nil, "")
	slices.SortStableFunc(f.Remarks, func(a, b tree.Remark) int { return cmp.Compare(a.At.Line, b.At.Line) })
	return f
}

func (f *File) withoutNulls(node, read *tree.Node, key string) *tree.Node {
	if node == nil {
		return nil
	}
	if node.Kind == tree.Null {
		f.Remarks = append(f.Remarks, tree.Remark{At: node.Pos, Text: "// The source has a null in " + key + "."})
		if read == nil || read.Kind == tree.Null {
			return nil
		}
		node = read
	}
	kept := *node
	kept.Items = lists.Collect(node.Items, func(item *tree.Node) *tree.Node { return f.withoutNulls(item, nil, key) })
	kept.Fields = node.MapMembers(func(field tree.Field) *tree.Node {
		return f.withoutNulls(field.Value, read.Get(field.Name), tree.JoinKey(key, field.Name))
	})
	return &kept
}

// Machines groups the files that one client reads together, each group in the order in which it merges them.
// Servers with no settings beside them go with the only managed settings, if there are just those.
func Machines(files []File) (groups [][]File) {
	index := map[string]int{}
	for _, file := range files {
		if i, found := index[file.directory()]; found && file.directory() != "" {
			groups[i] = append(groups[i], file)
		} else {
			index[file.directory()], groups = len(groups), append(groups, []File{file})
		}
	}
	isLone := func(group []File) bool { return len(group) == 1 && group[0].Servers != nil }
	lacksServers := func(group []File) bool {
		return !slices.ContainsFunc(group, func(f File) bool { return f.Servers != nil || f.Scope != catalog.Managed })
	}
	if len(groups) == 2 && slices.ContainsFunc(groups, isLone) && slices.ContainsFunc(groups, lacksServers) {
		groups = [][]File{slices.Concat(groups...)}
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b File) int { return strings.Compare(a.rank(), b.rank()) })
	}
	return groups
}

// rank sorts the base file first, then the drop-ins by name, and then the servers.
func (f File) rank() string {
	switch {
	case f.Servers != nil:
		return "c"
	case path.Base(path.Dir(f.Path)) == catalog.DropInDir:
		return "b" + path.Base(f.Path)
	}
	return "a"
}

// Join returns one of the groups of Machines as a single file, which has the first one's path.
func Join(group []File) File {
	joined := group[0].nullFree()
	for _, next := range group[1:] {
		next = next.nullFree()
		joined.Settings, joined.Servers = catalog.Root().Merge(joined.Settings, next.Settings), cmp.Or(joined.Servers, next.Servers)
		joined.ExtraKeys, joined.Remarks = slices.Concat(joined.ExtraKeys, next.ExtraKeys), slices.Concat(joined.Remarks, next.Remarks)
		joined.others = append(joined.others, path.Base(next.Path))
	}
	return joined
}
