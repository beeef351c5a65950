package settingsfile

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// below returns a file itself, or the settings files below a directory: with a Scope, every JSON file.
func (f Finder) below(root string) ([]string, error) {
	if text.IsStream(root) {
		return []string{filepath.Clean(root)}, nil
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	top, err := RealPath(root)
	if err != nil {
		return nil, err
	}
	s := search{Finder: f, top: top, entered: map[[2]string]bool{}, taken: map[Found]bool{}}
	if err = s.enter(root, top); err == nil && len(s.paths) == 0 {
		err = fmt.Errorf("%s holds no file named as settings are; name the files, or pass --scope to take every .json", root)
	}
	return s.paths, err
}

// RealPath returns the absolute path, free of symbolic links, of something that exists.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// search walks a directory, and the directories that it links to.
type search struct {
	Finder
	top   string
	paths []string
	// A directory is entered once under each name that it has, since a name such as .claude gives its files their scope.
	entered map[[2]string]bool
	taken   map[Found]bool // by real directory
}

func (s *search) enter(dir, resolved string) error {
	key := [2]string{resolved, filepath.Base(dir)}
	if s.entered[key] {
		return nil
	}
	s.entered[key] = true
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path, target := filepath.Join(dir, entry.Name()), filepath.Join(resolved, entry.Name())
		switch {
		case err != nil, entry.Name() == ".git", entry.Name() == "node_modules":
		case entry.IsDir():
			err = s.enter(path, target)
		case entry.Type()&os.ModeSymlink != 0:
			err = s.follow(path, target)
		default:
			s.consider(path, target)
		}
	}
	return err
}

func (s *search) follow(link, place string) error {
	info, err := os.Stat(link)
	if err != nil || !info.IsDir() {
		if !s.consider(link, place) && err != nil {
			s.PassedOver(link, "the link leads nowhere")
		}
		return nil
	}
	target, err := RealPath(link)
	if err != nil {
		return err
	}
	if down, err := filepath.Rel(target, s.top); err == nil && filepath.IsLocal(down) {
		s.PassedOver(link, "the link leads back to the directory that was named, or above it")
		return nil
	}
	return s.enter(link, target)
}

// consider takes a file if it is settings, and reports whether it is.
func (s *search) consider(path, place string) bool {
	name := filepath.Base(path)
	isJSON := IsJSON(text.File{Path: name})
	if strings.HasPrefix(name, ".") || isJSON && !IsDropInName(name) {
		return false
	}
	file := Found{place, cmp.Or(s.Scope, ScopeOf(path))}
	switch {
	case file.Scope == "":
		return false
	case !isJSON && !concernsClient(path):
		s.PassedOver(path, "it does not name Claude Code's registry key or preference domain")
		return false
	case !s.taken[file]:
		s.taken[file], s.paths = true, append(s.paths, path)
	}
	return true
}

// concernsClient reports whether a file for device management names the client, or cannot be read to tell.
func concernsClient(path string) bool {
	file, err := text.ReadFile(path)
	words := bytes.ToLower(append(text.Decode(file.Data), filepath.Base(path)...))
	return err != nil || bytes.Contains(words, []byte(catalog.PreferenceDomain)) ||
		bytes.Contains(words, []byte(strings.ToLower(catalog.RegistryKey)))
}
