// Package source finds a policy by the name that a person gives it: a directory, one file, a stream, or git:REF:DIR.
// The disk and git are both read through fs.FS, so a revision gives the same files as its checkout.
package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	// DefaultDir is where a policy is unless someone says otherwise.
	DefaultDir = "profiles"

	maxPolicySize = 64 << 20
)

var (
	// ErrMissing means that nothing on disk has the name.
	ErrMissing = errors.New("does not exist")
	// ErrNoFiles means that a directory on disk has no policy yet.
	ErrNoFiles = errors.New("holds no .hcl files")
	// ErrNotInRevision means that the revision exists, and has no policy in that directory.
	ErrNotInRevision = errors.New("no policy there")
)

// Directory is an open policy.
type Directory struct {
	// FS holds every file in the policy's directory, and follows no link out of it. It is nil for a stream.
	fs.FS
	// Path is that directory, as the paths of Sources start. For a policy of one file, it is the file's directory.
	Path string
	// Sources are the .hcl files.
	Sources []text.File
	// Close ends the use of FS.
	Close func()
}

// A folder is a directory on disk or in a revision. Unlike Directory.FS it follows every link, and takes ".." in names.
type folder interface {
	fs.FS
	// realPath returns where a name leads once all links are followed.
	realPath(name string) (string, error)
	// confined returns the same directory with no way out of it.
	confined() (fs.FS, error)
	// Close releases the folder and whatever confined returned.
	io.Closer
}

// location is where a policy's name leads.
type location struct {
	folder
	dir   string // the folder's path, for messages
	start string // "." for the whole folder, or the name of one file in it
}

func locate(name string) (location, error) {
	if IsRevision(name) {
		return locateInGit(name)
	}
	return locateOnDisk(name)
}

// IsRevision reports whether a name has the form git:REF or git:REF:DIR.
func IsRevision(name string) bool { return strings.HasPrefix(name, gitPrefix) }

// IsHCL reports whether a file's name marks it as part of a policy.
func IsHCL(name string) bool { return strings.EqualFold(path.Ext(name), ".hcl") }

// Open reads the .hcl files of a policy. The caller closes the result.
func Open(name string) (*Directory, error) {
	if !IsRevision(name) && text.IsStream(name) {
		file, err := text.ReadNamed(name)
		return &Directory{Sources: []text.File{file}, Close: func() {}}, err
	}
	at, err := locate(name)
	if err != nil {
		return nil, err
	}
	d := &Directory{Path: at.dir, Close: func() { _ = at.Close() }} // nothing was written
	if d.Sources, err = at.sources(); err == nil {
		d.FS, err = at.confined()
	}
	switch empty := err == nil && len(d.Sources) == 0; {
	case empty && IsRevision(name):
		err = fmt.Errorf("%s: %w: %s holds no .hcl files in that revision", name, ErrNotInRevision, at.shown(at.start))
	case empty:
		err = fmt.Errorf("%s %w; ccfleet init writes starter profiles", name, ErrNoFiles)
	case err == nil:
		return d, nil
	case IsRevision(name):
		err = fmt.Errorf("%s: %w", name, err)
	}
	_ = at.Close() // the first error is the one to tell
	return nil, err
}

// OpenEdited is Open with an editor's buffers in the place of their files. Neither those nor the directory need be on disk yet.
func OpenEdited(name string, buffers []text.File) (*Directory, error) {
	d, err := Open(name)
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrNoFiles) {
		d = &Directory{Path: name, FS: os.DirFS(name), Close: func() {}}
	} else if err != nil {
		return nil, err
	}
	d.Sources = append(slices.DeleteFunc(d.Sources, func(saved text.File) bool {
		return slices.ContainsFunc(buffers, func(buffer text.File) bool { return buffer.Path == saved.Path })
	}), buffers...)
	return d, nil
}

// Above returns the .hcl files that lie directly in the parent of a policy's directory, as far as they can be read.
// isDir is false if the name is that of a single file or a stream.
func Above(name string) (sources []text.File, isDir bool) {
	at, err := locate(name)
	if err != nil {
		return nil, false
	}
	defer at.Close()
	entries, _ := fs.ReadDir(at.folder, "..")
	for _, entry := range entries {
		if !IsHCL(entry.Name()) {
			continue
		}
		if file, err := at.read(path.Join("..", entry.Name())); err == nil {
			sources = append(sources, file)
		}
	}
	return sources, at.start == "."
}

func (at location) shown(name string) string { return path.Join(at.dir, name) }

// read stops at text.MaxRead. It refuses a pipe or a device, which could keep it waiting.
func (at location) read(name string) (text.File, error) {
	data, err := text.ReadIn(at.folder, name)
	if errors.Is(err, text.ErrNotRegular) {
		err = fmt.Errorf("%s %w", at.shown(name), err)
	}
	return text.File{Path: at.shown(name), Data: data}, err
}

func (at location) sources() ([]text.File, error) {
	s := search{location: at, visited: map[string]string{}}
	if err := s.add(at.start); err != nil {
		return nil, err
	}
	return parallel.Try(s.names, at.read)
}

// search collects the names of the .hcl files at or below a location.
type search struct {
	location
	names   []string
	size    int64
	visited map[string]string // the name by which each real directory was first reached
}

// add follows links, since skipping a linked file could skip a floor.
func (s *search) add(name string) error {
	info, err := fs.Stat(s.folder, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !IsHCL(name):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return s.addDirectory(name)
	case IsHCL(name):
		s.names = append(s.names, name)
		if s.size += min(info.Size(), text.MaxRead); s.size > maxPolicySize {
			return fmt.Errorf("the .hcl files come to more than %d MiB, at %s", maxPolicySize>>20, s.shown(name))
		}
	}
	return nil
}

// addDirectory skips names that start with a dot. They belong to other tools, such as editors' locks and .terraform.lock.hcl.
func (s *search) addDirectory(dir string) error {
	resolved, err := s.realPath(dir)
	if err != nil {
		return err
	}
	if first, seen := s.visited[resolved]; seen {
		return fmt.Errorf("%s and %s are one directory, through a symbolic link or a loop of them; remove the link",
			s.shown(first), s.shown(dir))
	}
	s.visited[resolved] = dir
	entries, err := fs.ReadDir(s.folder, dir)
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name(), ".") {
			err = s.add(path.Join(dir, entry.Name()))
		}
	}
	return err
}
