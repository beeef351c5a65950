package settingsfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// Found is a settings file that is yet to be read.
type Found struct {
	Path  string
	Scope catalog.Scope
}

var (
	scopeInName = regexp.MustCompile(`(?:^|[.-])(managed|user|project|local)(?:-settings|-mcp)?\.json$`)
	homeLike    = regexp.MustCompile(`(/home/[^/]+|/Users/[^/]+|^/root)$`)
)

// ScopeOf returns the scope that a file's path implies, or "".
func ScopeOf(path string) catalog.Scope {
	path, _ = filepath.Abs(path) // without a working directory, the name alone decides
	dir, name := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	home, _ := os.UserHomeDir()
	inDotClaude := filepath.Base(dir) == ".claude"
	inHome := filepath.Dir(dir) == home || homeLike.MatchString(filepath.ToSlash(filepath.Dir(dir)))
	switch named := scopeInName.FindStringSubmatch(name); {
	case filepath.Base(dir) == catalog.DropInDir, !IsJSON(text.File{Path: name}):
		return catalog.Managed
	case named != nil:
		return catalog.Scope(named[1])
	case name != "settings.json":
		return ""
	case dir == os.Getenv(configDirVariable), inDotClaude && inHome:
		return catalog.User
	case inDotClaude:
		return catalog.Project
	}
	return ""
}

// IsDropInName reports whether the client reads a file of that name in its drop-in directory.
func IsDropInName(name string) bool {
	return strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".")
}

// Finder gives the files that a person names their scope.
type Finder struct {
	// Scope, if set, is that of every file. Otherwise each path implies its own.
	Scope catalog.Scope
	// Assumed is told of each file that is taken for managed settings only because nothing says otherwise.
	Assumed func(path string)
	// PassedOver is told of each thing below a directory that might have been taken for settings, and is not.
	PassedOver func(path, why string)
}

// File returns one named file.
func (f Finder) File(path string) Found {
	scope := cmp.Or(f.Scope, ScopeOf(path))
	if scope == "" && (exists(path) || path == text.StandardInput) {
		f.Assumed(path)
	}
	return Found{path, cmp.Or(scope, catalog.Managed)}
}

// Stacks returns the named files, and those below named directories. Each is a stack by itself, except that
// managed settings and their drop-ins are one.
func (f Finder) Stacks(names []string) ([][]Found, error) {
	var paths []string
	for _, name := range names {
		found, err := f.below(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	// Base files go first, so that a drop-in that is named as well is checked on top of its own.
	slices.SortStableFunc(paths, func(a, b string) int {
		return strings.Count(a, catalog.DropInDir) - strings.Count(b, catalog.DropInDir)
	})
	var stacks [][]Found
	seen := map[string]bool{}
	for _, path := range paths {
		if seen[path] {
			continue
		}
		stack := []Found{f.File(path)}
		if filepath.Base(path) == catalog.ManagedFile && stack[0].Scope == catalog.Managed {
			var err error
			if stack, err = managedFiles(path); err != nil {
				return nil, err
			}
		}
		for _, member := range stack {
			seen[member.Path] = true
		}
		stacks = append(stacks, stack)
	}
	return stacks, nil
}

// Beside returns the named files, each once. A managed-settings.json or a directory brings all that the client reads there.
// PassedOver is told of the instructions and the like that lie there, and of unnamed servers beside any other managed file.
func (f Finder) Beside(names []string) (all []Found, err error) {
	var left []Found
	for _, name := range names {
		info, statErr := os.Stat(name)
		isDir, dir := statErr == nil && info.IsDir(), filepath.Dir(filepath.Clean(name))
		if isDir && filepath.Base(name) != catalog.DropInDir {
			dir = name
		}
		var files, servers []Found
		if path := filepath.Join(dir, catalog.ServersFile); exists(path) {
			servers = []Found{{path, catalog.Managed}}
		}
		if !isDir && filepath.Base(name) != catalog.ManagedFile || cmp.Or(f.Scope, catalog.Managed) != catalog.Managed {
			if files = []Found{f.File(filepath.Clean(name))}; files[0].Scope == catalog.Managed && !text.IsStream(name) {
				left = append(left, servers...)
			}
		} else if files, err = managedFiles(name); err != nil {
			return nil, err
		} else if files = append(files, servers...); len(files) == 0 {
			return nil, fmt.Errorf("%s holds no %s, drop-ins or %s", name, catalog.ManagedFile, catalog.ServersFile)
		} else {
			f.passOverShipped(dir)
		}
		all = append(all, files...)
	}
	for _, servers := range slices.Compact(left) {
		if !slices.Contains(all, servers) {
			f.PassedOver(servers.Path, "name it too, if the same machines have it")
		}
	}
	return lists.Unique(all), nil
}

func (f Finder) passOverShipped(dir string) {
	for _, place := range catalog.Places {
		if path := filepath.Join(dir, place.Below); exists(path) {
			f.PassedOver(path, "it holds no settings; to deliver it, write a file block")
		}
	}
}

// Managed returns the named managed files or directories as one stack, each file followed by its drop-ins.
func Managed(names []string) ([]Found, error) {
	var stack []Found
	for _, name := range names {
		files, err := managedFiles(name)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("%s holds neither %s nor drop-ins", name, catalog.ManagedFile)
		}
		stack = append(stack, files...)
	}
	return lists.Unique(stack), nil
}

// WithServers adds the list of MCP servers that lies beside a stack's managed settings, if there is one.
func WithServers(stack []Found) []Found {
	for _, file := range stack {
		servers := Found{filepath.Join(filepath.Dir(file.Path), catalog.ServersFile), catalog.Managed}
		if filepath.Base(file.Path) == catalog.ManagedFile && exists(servers.Path) && !slices.Contains(stack, servers) {
			return append(slices.Clip(stack), servers)
		}
	}
	return stack
}

// managedFiles returns the files that the client merges for a managed file or directory, in its order.
func managedFiles(path string) ([]Found, error) {
	path = filepath.Clean(path)
	info, err := os.Stat(path)
	switch {
	case text.IsStream(path):
		return []Found{{path, catalog.Managed}}, nil
	case err != nil:
		return nil, err
	case filepath.Base(path) == catalog.ManagedFile, filepath.Base(path) == catalog.DropInDir:
		path = filepath.Dir(path)
	case !info.IsDir():
		return []Found{{path, catalog.Managed}}, nil
	}
	var files []Found
	if base := filepath.Join(path, catalog.ManagedFile); exists(base) {
		files = append(files, Found{base, catalog.Managed})
	}
	entries, err := os.ReadDir(filepath.Join(path, catalog.DropInDir)) // sorted by bytes, as the client sorts them
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() && IsDropInName(entry.Name()) {
			files = append(files, Found{filepath.Join(path, catalog.DropInDir, entry.Name()), catalog.Managed})
		}
	}
	return files, nil
}

// exists is also true for a file that cannot be reached, so that the attempt to read it reports why.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
