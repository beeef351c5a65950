package pack

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/text"
)

// listName lists what a folder was written with, so that the next run may replace it.
const listName = ".ccfleet-package"

// Output is a package that is yet to be saved: one file, or a folder.
type Output struct {
	// Data is the file. It is nil for a folder.
	Data []byte
	// Name is the usual name of the file or the folder, and Next says how to finish a folder.
	Name, Next string

	format string
	folder []result.File
}

// Save writes the package to out, or a file into that directory, and returns its path. It replaces only an earlier package.
func (o Output) Save(out string) (string, error) {
	if o.Data == nil {
		if err := atomicfile.ReplaceDir(out, func(staged string) error { return o.fill(staged, out) }); err != nil {
			return "", fmt.Errorf("%s was not written: %w", out, err)
		}
		return out, nil
	}
	if info, err := os.Stat(out); err == nil && info.IsDir() || os.IsPathSeparator(out[len(out)-1]) {
		out = filepath.Join(out, o.Name)
	}
	old, err := text.ReadFile(out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(old.Data) > 0 && !isOwn(o.format, old.Data) {
		return "", fmt.Errorf("%s exists, and is no .%s that ccfleet made; move it, or choose another name", out, o.format)
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return "", err
	}
	return out, atomicfile.Write(out, o.Data, 0o644)
}

// isOwn reports whether a file starts as ccfleet's packages of that format do. Of a macOS package it can tell only the format.
func isOwn(format string, start []byte) bool {
	from := func(offset int) []byte { return start[min(offset, len(start)):] }
	switch format {
	case "pkg":
		return bytes.HasPrefix(start, []byte("xar!"))
	case "rpm":
		const nameOffset = 10
		return bytes.HasPrefix(start, []byte("\xed\xab\xee\xdb")) && bytes.HasPrefix(from(nameOffset), []byte(family+"-"))
	}
	const controlOffset, tarHeader, field = 132, 512, "Package: " + family + "-"
	control := make([]byte, tarHeader+len(field))
	unzipped, err := gzip.NewReader(bytes.NewReader(from(controlOffset)))
	if err == nil {
		_, err = io.ReadFull(unzipped, control)
	}
	return err == nil && bytes.HasSuffix(control, []byte(field))
}

// fill writes the folder that will replace out.
func (o Output) fill(staged, out string) error {
	list := result.File{Path: listName}
	for _, file := range o.folder {
		list.Data = append(list.Data, file.Path+"\n"...)
	}
	litter, err := replaceable(out)
	if err != nil {
		return err
	}
	return writeTree(staged, slices.Concat(litter, o.folder, []result.File{list}))
}

// replaceable refuses a folder that has anything but an earlier run's files and litter, such as .DS_Store.
// It returns the litter at the top, which stays, since it may be a .gitignore.
func replaceable(dir string) (litter []result.File, err error) {
	here, _ := os.Stat(".")
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, errors.New("it is a file, and this package is a folder; choose another name")
	case os.SameFile(info, here):
		return nil, errors.New("it is the working directory, which cannot be replaced whole; name a folder inside it")
	}
	old, earlier := os.DirFS(dir), map[string]bool{listName: true}
	list, _ := text.ReadIn(old, listName) // without one, no file is from an earlier run
	for name := range strings.SplitSeq(string(text.Decode(list)), "\n") {
		earlier[name] = true
	}
	err = fs.WalkDir(old, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || earlier[name]:
		case !text.IsLitter(entry.Name()):
			err = fmt.Errorf("it holds %s, which ccfleet did not write there; move that, or choose another folder", name)
		case name == entry.Name():
			var data []byte
			data, err = text.ReadIn(old, name)
			litter = append(litter, result.File{Path: name, Data: data})
		}
		return err
	})
	return litter, err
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
