package verify

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	policyUnreadable = diag.Define("policy-unreadable", diag.Error)
	loosePermissions = diag.Define("loose-permissions", diag.Error)
	danglingLink     = diag.Define("dangling-link", diag.Error)
)

const (
	mostLinks = 40

	othersRead, othersRun, notOwnerWrite fs.FileMode = 0o004, 0o001, 0o022
)

// entry is a file or directory, by a name that has no links in it.
type entry struct {
	name string
	fs.FileInfo
}

// resolve follows name as the host's own kernel would, so that an absolute link stays inside the tree.
// It also returns the directories that it went through, the root aside, even if it fails.
func (h *host) resolve(name string) (found entry, through []entry, err error) {
	found.name = "."
	for rest, links := strings.Split(name, "/"), 0; len(rest) > 0; {
		if found.name != "." && found.IsDir() {
			through = append(through, found)
		}
		next := entry{name: path.Clean("." + path.Join("/", found.name, rest[0]))}
		if next.FileInfo, err = fs.Lstat(h.Host, next.name); err != nil {
			return entry{}, through, text.WithoutPath(err)
		}
		if rest = rest[1:]; next.Mode()&fs.ModeSymlink == 0 {
			found = next
			continue
		}
		target, err := fs.ReadLink(h.Host, next.name)
		if links++; err != nil || links > mostLinks {
			return entry{}, through, errors.New("its symbolic links lead nowhere")
		}
		if rest = append(strings.Split(target, "/"), rest...); path.IsAbs(target) {
			found = entry{name: "."}
		}
	}
	return found, through, nil
}

func (h *host) has(name string) bool {
	_, _, err := h.resolve(name)
	return err == nil
}

// at returns the position of a whole file, as findings show it.
func (h *host) at(name string) tree.Pos { return tree.Pos{File: path.Join(h.Root, name)} }

// open refuses a pipe or a device, which could keep the caller waiting.
func (h *host) open(name string) (fs.File, error) {
	found, _, err := h.resolve(name)
	if err != nil {
		return nil, err
	}
	if !found.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := h.Host.Open(found.name)
	return file, text.WithoutPath(err)
}

func (h *host) read(name string) ([]byte, error) {
	file, err := h.open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, text.MaxRead))
	return data, errors.Join(err, file.Close())
}

// list returns the paths of a directory's entries, sorted by bytes as the client sorts them.
func (h *host) list(dir string) ([]string, error) {
	found, _, err := h.resolve(dir)
	if err != nil {
		return nil, err
	}
	if !found.IsDir() {
		return nil, fs.ErrNotExist
	}
	entries, err := fs.ReadDir(h.Host, found.name)
	return lists.Map(entries, func(entry fs.DirEntry) string { return path.Join(dir, entry.Name()) }), text.WithoutPath(err)
}

// glob returns the paths that match a pattern below any of some directories.
func (h *host) glob(dirs []string, pattern string) []string {
	for part := range strings.SplitSeq(pattern, "/") {
		var below []string
		for _, dir := range dirs {
			names := []string{path.Join(dir, part)}
			if strings.Contains(part, "*") {
				names, _ = h.list(dir)
			}
			for _, name := range names {
				if matches, _ := path.Match(part, path.Base(name)); matches && h.has(name) {
					below = append(below, name)
				}
			}
		}
		dirs = below
	}
	return dirs
}

// homeDirs returns the accounts' homes, as far as the caller may list them.
func (h *host) homeDirs() []string {
	return lists.FlatMap(h.homes, func(pattern string) []string { return h.glob([]string{"."}, pattern) })
}

// hasModes reports whether the host's files have Unix modes and owners.
func (h *host) hasModes() bool { return h.System != catalog.Windows }

// checkWriters reports each of those entries that someone other than root can change, and returns whether there is none.
func (h *host) checkWriters(steps ...entry) (closed bool) {
	const remedy = "Whoever can write there can switch the policy off. " +
		"Give it to root, with mode 644 for settings and 755 for the guard and for directories."
	before := len(h.List)
	rootOwner, _, _ := atomicfile.OwnerOf(h.root)
	for _, step := range steps {
		if isHome, _ := path.Match(h.homes[0], step.name); isHome {
			h.Add(loosePermissions, h.at(step.name), "a link among the managed files leads into this home").Detail("Remove the link.")
			break
		}
		// The owner of a scratch tree stands in for root: they could replace all of it anyway.
		if owner, _, known := atomicfile.OwnerOf(step); h.hasModes() && known && owner != 0 && owner != rootOwner {
			h.Add(loosePermissions, h.at(step.name), "the owner is user %d, and not root", owner).Detail(remedy)
		}
		if h.hasModes() && step.Mode()&notOwnerWrite != 0 {
			h.Add(loosePermissions, h.at(step.name), "mode %o lets others than the owner write", step.Mode().Perm()).Detail(remedy)
		}
	}
	return len(h.List) == before
}

// checkDirectories reports each place, on the way to name or below it, where someone other than root could add a managed file.
// Who could make the target of a dangling link cannot be told: a home or a mount may appear later.
func (h *host) checkDirectories(name string, seen map[string]bool) {
	found, through, err := h.resolve(name)
	if err != nil {
		if dir, _, err := h.resolve(path.Dir(name)); err == nil {
			if target, err := fs.ReadLink(h.Host, path.Join(dir.name, path.Base(name))); err == nil {
				h.Add(danglingLink, h.at(name), "the link leads to %s, which cannot be reached", target).
					Detail("Whoever creates that can add to the policy. Remove the link.")
			}
		}
	} else if h.checkWriters(through...) && found.IsDir() && !seen[found.name] && h.checkWriters(found) {
		seen[found.name] = true
		names, _ := h.list(name)
		for _, inner := range names {
			h.checkDirectories(inner, seen)
		}
	}
}

// checkAccess reports each part of a path that someone other than root can change.
// It returns the first part whose mode denies other accounts the rights in need, if there is one.
// It reads modes instead of trying the access, since the caller is usually root and the client is not.
func (h *host) checkAccess(name string, need fs.FileMode) (closed entry) {
	found, through, err := h.resolve(name)
	if err == nil {
		through = append(through, found)
	}
	if h.checkWriters(through...); !h.hasModes() {
		return entry{}
	}
	for _, step := range through {
		needed := othersRun
		if step.name == found.name {
			needed = need
		}
		if closed.name == "" && step.Mode()&needed != needed {
			closed = step
		}
	}
	return closed
}

// checkReadable is checkAccess for something that the client must read.
func (h *host) checkReadable(name string, need fs.FileMode) {
	if closed := h.checkAccess(name, need); closed.name != "" {
		h.Add(policyUnreadable, h.at(closed.name), "mode %o keeps other accounts from reading", closed.Mode().Perm()).
			Detail(unreadableDetail)
	}
}

const unreadableDetail = "The client starts without the settings that it cannot read. Give files mode 644 and directories 755."

func (h *host) cannotRead(name string, err error) {
	h.Add(policyUnreadable, h.at(name), "it cannot be read: %v", err).Detail(unreadableDetail)
}
