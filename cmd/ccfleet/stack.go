package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/catalog"
)

const (
	managedFileName = "managed-settings.json"
	dropInDirName   = "managed-settings.d"
)

// stackFlags name the settings files that one client reads together.
type stackFlags struct {
	managed              []string
	user, project, local string
}

func (f *stackFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.managed, "managed", nil, "managed settings: a `file` or its directory, with the drop-ins beside it (repeat to add drop-ins)")
	cmd.Flags().StringVar(&f.user, "user", "", "user settings `file`, as ~/.claude/settings.json")
	cmd.Flags().StringVar(&f.project, "project", "", "project settings `file`, as .claude/settings.json")
	cmd.Flags().StringVar(&f.local, "local", "", "local settings `file`, as .claude/settings.local.json")
}

// given reports whether any of the flags was used.
func (f *stackFlags) given() bool { return len(f.managed) > 0 || f.user+f.project+f.local != "" }

func (f *stackFlags) read() ([]compiler.SettingsFile, error) {
	files, err := f.files()
	if err != nil {
		return nil, err
	}
	return files, readSettings(files)
}

// files returns the files, yet to be read, each managed one followed by its drop-ins.
func (f *stackFlags) files() ([]compiler.SettingsFile, error) {
	var files []compiler.SettingsFile
	seen := map[string]bool{}
	for _, named := range f.managed {
		paths, err := managedPaths(named)
		if err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s holds neither %s nor drop-ins", named, managedFileName)
		}
		for _, path := range paths {
			if !seen[path] {
				seen[path], files = true, append(files, settingsAt(path, "managed"))
			}
		}
	}
	for _, file := range []compiler.SettingsFile{settingsAt(f.user, "user"), settingsAt(f.project, "project"), settingsAt(f.local, "local")} {
		if file.Path != "" {
			files = append(files, file)
		}
	}
	return files, nil
}

// settingsAt returns a file that is yet to be read.
func settingsAt(path, scope string) compiler.SettingsFile {
	return compiler.SettingsFile{Source: compiler.Source{Path: path}, Scope: scope}
}

// readSettings fills in the files' contents.
func readSettings(files []compiler.SettingsFile) (err error) {
	for i := 0; i < len(files) && err == nil; i++ {
		files[i].Source, err = readSource(files[i].Path)
	}
	return err
}

// sourcesOf returns the files without their scopes, for printing findings.
func sourcesOf(files []compiler.SettingsFile) []compiler.Source {
	sources := make([]compiler.Source, len(files))
	for i, file := range files {
		sources[i] = file.Source
	}
	return sources
}

// managedPaths returns the files that the client merges for a managed file or directory, in its order.
func managedPaths(path string) ([]string, error) {
	path = filepath.Clean(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case filepath.Base(path) == managedFileName, filepath.Base(path) == dropInDirName:
		path = filepath.Dir(path)
	case !info.IsDir():
		return []string{path}, nil
	}
	var paths []string
	if base := filepath.Join(path, managedFileName); exists(base) {
		paths = append(paths, base)
	}
	entries, err := os.ReadDir(filepath.Join(path, dropInDirName)) // sorted by bytes, as the client sorts them
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() && catalog.IsDropInName(entry.Name()) {
			paths = append(paths, filepath.Join(path, dropInDirName, entry.Name()))
		}
	}
	return paths, nil
}

// exists also holds for a file that cannot be reached, so that reading it says why.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
