package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

const gitPrefix = "git:"

// gitFolder is a directory of a revision.
type gitFolder struct {
	*revision
	top string // its path in the repository, with no links on the way
	// isConfined refuses names that lead out of top.
	isConfined bool
}

func locateInGit(name string) (location, error) {
	ref, dir, hasDir := strings.Cut(strings.TrimPrefix(name, gitPrefix), ":")
	if !hasDir {
		dir = DefaultDir
	}
	if ref == "" || filepath.IsAbs(dir) {
		return location{}, fmt.Errorf("%s is not git:REF:DIR with a relative DIR, as in git:main:profiles", name)
	}
	r, err := openRevision(ref)
	if err != nil {
		return location{}, fmt.Errorf("%s: %w", name, err)
	}
	at, err := r.locate(path.Clean(filepath.ToSlash(dir)))
	if err != nil {
		return at, fmt.Errorf("%s: %w", name, errors.Join(err, r.Close()))
	}
	return at, nil
}

// locate looks for dir below the working directory, as a path on disk would be, and then at the repository's top, as git does.
func (r *revision) locate(dir string) (location, error) {
	base := r.prefix
	found, err := r.resolve(base + dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "." && !strings.HasPrefix(dir, "..") {
		base = ""
		found, err = r.resolve(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return location{}, fmt.Errorf("%w: that revision has no %s", ErrNotInRevision, dir)
	}
	start := "."
	if err == nil && found.mode != modeDirectory {
		dir, start = path.Dir(dir), path.Base(dir)
		found, err = r.resolve(base + dir)
	}
	return location{gitFolder{revision: r, top: found.path}, dir, start}, err
}

func (g gitFolder) Open(name string) (fs.File, error) {
	if g.isConfined && !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	found, err := g.resolve(path.Join(g.top, name))
	if err != nil {
		return nil, err
	}
	if g.isConfined && g.top != "." && !pattern.Within(found.path, g.top) {
		return nil, errors.New("it lies outside the policy's directory")
	}
	found.name = path.Base(name)
	return &gitFile{revision: g.revision, entry: found}, nil
}

func (g gitFolder) realPath(name string) (string, error) {
	found, err := g.resolve(path.Join(g.top, name))
	return found.path, err
}

func (g gitFolder) confined() (fs.FS, error) {
	g.isConfined = true
	return g, nil
}

// gitFile is an open file or directory of a revision, and its own fs.FileInfo. Git is asked for its content only when that is needed.
type gitFile struct {
	revision *revision
	entry
	offset int // in bytes, or for a directory in entries
}

func (f *gitFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f *gitFile) Close() error               { return nil }
func (f *gitFile) Name() string               { return f.name }
func (f *gitFile) IsDir() bool                { return f.mode == modeDirectory }
func (f *gitFile) ModTime() time.Time         { return time.Time{} }
func (f *gitFile) Sys() any                   { return nil }

func (f *gitFile) Mode() fs.FileMode {
	return map[string]fs.FileMode{modeDirectory: fs.ModeDir, modeLink: fs.ModeSymlink, modeSubmodule: fs.ModeIrregular}[f.mode] | 0o444
}

func (f *gitFile) Size() int64 {
	data, _ := f.revision.read(f.entry) // Read reports the error
	return int64(len(data))
}

func (f *gitFile) Read(into []byte) (int, error) {
	data, err := f.revision.read(f.entry)
	if err != nil || f.offset == len(data) {
		return 0, cmp.Or(err, io.EOF)
	}
	n := copy(into, data[f.offset:])
	f.offset += n
	return n, nil
}

func (f *gitFile) ReadDir(most int) (listed []fs.DirEntry, err error) {
	entries, err := f.revision.list(f.entry)
	for ; f.offset < len(entries) && (most <= 0 || len(listed) < most); f.offset++ {
		listed = append(listed, fs.FileInfoToDirEntry(&gitFile{revision: f.revision, entry: entries[f.offset]}))
	}
	if err == nil && most > 0 && len(listed) == 0 {
		err = io.EOF
	}
	return listed, err
}
