package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
)

// listName lists what a folder was written with, so that the next run may replace it.
const listName = ".ccfleet-package"

// writeFile writes to out or, if that is a directory, to name in it.
func writeFile(out, name string, data []byte) (string, error) {
	if info, err := os.Stat(out); err == nil && info.IsDir() || os.IsPathSeparator(out[len(out)-1]) {
		out = filepath.Join(out, name)
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return "", err
	}
	return out, atomicfile.Write(out, data, 0o644)
}

// writeTree sets every mode, since a packager copies them and the umask could keep the policy from its readers.
func writeTree(dir string, files []result.File) error {
	for _, file := range files {
		name := filepath.Join(dir, file.Path)
		err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Data, 0o600), os.Chmod(name, file.Mode()))
		for parent := path.Dir(file.Path); parent != "." && err == nil; parent = path.Dir(parent) {
			err = os.Chmod(filepath.Join(dir, parent), 0o755)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFolder makes out hold just those files. It refuses a folder with anything that an earlier run did not write.
func writeFolder(out string, files []result.File) error {
	list, _ := os.ReadFile(filepath.Join(out, listName))
	earlier := append(strings.Split(string(list), "\n"), listName)
	var top []string
	err := fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(earlier, name) {
			return fmt.Errorf("it holds %s, which ccfleet did not write there; move that, or choose another folder", name)
		}
		if name != "." && path.Dir(name) == "." && name != listName {
			top = append(top, name)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be the package's folder: %w", out, err)
	}
	for _, name := range top {
		if err := os.RemoveAll(filepath.Join(out, name)); err != nil {
			return err
		}
	}
	list = nil
	for _, file := range files {
		list = append(list, file.Path+"\n"...)
	}
	return writeTree(out, append([]result.File{{Path: listName, Data: list}}, files...))
}
