package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/catalog"
	"github.com/ccfleet/ccfleet/internal/platform"
	"github.com/ccfleet/ccfleet/internal/render"
)

var (
	scopeInName = regexp.MustCompile(`(?:^|[.-])(managed|user|project|local)(?:-settings|-mcp)?\.json$`)
	homeLike    = regexp.MustCompile(`(/home/[^/]+|/Users/[^/]+|^/root)$`)
)

// scopeOf returns the scope that a file's path implies, or "".
func scopeOf(path string) string {
	path, _ = filepath.Abs(path) // without a working directory, the name alone decides
	dir, name := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	home, _ := os.UserHomeDir()
	switch named := scopeInName.FindStringSubmatch(name); {
	case filepath.Base(dir) == dropInDirName, slices.Contains([]string{".plist", ".mobileconfig", ".reg"}, filepath.Ext(name)):
		return "managed"
	case named != nil:
		return named[1]
	case name != "settings.json":
	case dir == os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Dir(dir) == home && filepath.Base(dir) == ".claude":
		return "user"
	case filepath.Base(dir) == ".claude" && homeLike.MatchString(filepath.ToSlash(filepath.Dir(dir))):
		return "user"
	case filepath.Base(dir) == ".claude":
		return "project"
	}
	return ""
}

// scopeFlag gives named files their scope.
type scopeFlag struct{ choice }

func (f *scopeFlag) register(cmd *cobra.Command) {
	f.choice.register(cmd, "scope", "", "the files' scope (default: what each path implies)", "managed", "user", "project", "local")
}

func (f *scopeFlag) of(cmd *cobra.Command, path string) compiler.SettingsFile {
	scope := cmp.Or(f.value, scopeOf(path))
	if scope == "" && exists(path) {
		cmd.PrintErrf("Reading %s as managed settings; --scope says otherwise.\n", render.Printable(path))
	}
	return settingsAt(path, cmp.Or(scope, "managed"))
}

// stacks returns the files that the arguments name, yet to be read. Each is a stack by itself, except that
// managed settings and their drop-ins are one.
func (f *scopeFlag) stacks(cmd *cobra.Command, args []string) ([][]compiler.SettingsFile, error) {
	var stacks [][]compiler.SettingsFile
	var paths []string
	for _, arg := range args {
		found, err := f.find(arg)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	seen := map[string]bool{}
	// Base files go first, so that a drop-in that is named as well is checked on top of its own.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, dropInDirName) - strings.Count(b, dropInDirName) })
	for _, path := range paths {
		if seen[path] {
			continue
		}
		file, members := f.of(cmd, path), []string{path}
		if filepath.Base(path) == managedFileName && file.Scope == "managed" {
			var err error
			if members, err = managedPaths(path); err != nil {
				return nil, err
			}
		}
		var stack []compiler.SettingsFile
		for _, member := range members {
			seen[member], stack = true, append(stack, settingsAt(member, file.Scope))
		}
		stacks = append(stacks, stack)
	}
	return stacks, nil
}

// find returns a file itself, or the settings files below a directory: with --scope, every JSON file.
func (f *scopeFlag) find(root string) (paths []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	// The final separator makes the walk follow a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && catalog.IsDropInName(entry.Name()) && cmp.Or(f.value, scopeOf(path)) != "":
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no file named as settings are; name the files, or pass --scope to take every .json", root)
	}
	return paths, err
}

// thisSystem returns the running system, as package platform spells it.
func thisSystem() string { return strings.Replace(runtime.GOOS, "darwin", platform.MacOS, 1) }

// ownStack returns the files that a client started in this directory would read, yet to be read.
func ownStack() ([]compiler.SettingsFile, error) {
	managed, err := managedPaths(os.Getenv("SystemDrive") + "/" + platform.ManagedDirectory[thisSystem()])
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	home, _ := os.UserHomeDir() // without one, there is no user file
	user := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
	files := []compiler.SettingsFile{settingsAt(user, "user"), settingsAt(".claude/settings.local.json", "local")}
	if project, _ := filepath.Abs(".claude/settings.json"); project != user {
		files = append(files, settingsAt(".claude/settings.json", "project"))
	}
	for _, path := range managed {
		files = append(files, settingsAt(path, "managed"))
	}
	if files = slices.DeleteFunc(files, func(file compiler.SettingsFile) bool { return !exists(file.Path) }); len(files) == 0 {
		return nil, errors.New("this machine has no settings files; name the ones to check")
	}
	return files, nil
}
