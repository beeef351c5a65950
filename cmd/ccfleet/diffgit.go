package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/gittree"
	"github.com/ccfleet/ccfleet/internal/text"
)

// errNoPolicy marks a revision that has no policy in the directory named.
var errNoPolicy = errors.New("no policy there")

// readSide reads a directory or git:REF:DIR.
func readSide(side string) ([]compiler.Source, error) {
	spec, inGit := strings.CutPrefix(side, "git:")
	if !inGit {
		return readPolicy(side)
	}
	ref, dir, hasDir := strings.Cut(spec, ":")
	if !hasDir {
		dir = defaultDir
	}
	if ref == "" || filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%s is not git:REF:DIR with a relative DIR, as in git:main:profiles", side)
	}
	revision, err := gittree.Open(ref)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	finder := gitFinder{revision: revision, visited: map[string]string{}}
	if err = errors.Join(finder.read(path.Clean(filepath.ToSlash(dir))), revision.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	return finder.sources, nil
}

// gitFinder selects from a revision the files that sourceFinder would select from its checkout.
type gitFinder struct {
	revision *gittree.Revision
	sources  []compiler.Source
	size     int
	visited  map[string]string
}

// read takes dir from the working directory, as a directory side does, or else from the repository's top, as git does.
func (f *gitFinder) read(dir string) error {
	inRepository := f.revision.Prefix + dir
	_, err := f.revision.Resolve(inRepository)
	if errors.Is(err, fs.ErrNotExist) && dir != "." && !strings.HasPrefix(dir, "..") {
		inRepository = dir
		_, err = f.revision.Resolve(inRepository)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: that revision has no %s", errNoPolicy, dir)
	}
	if err = f.add(inRepository, dir); err == nil && len(f.sources) == 0 {
		return fmt.Errorf("%w: %s holds no .hcl files in that revision", errNoPolicy, dir)
	}
	return err
}

// add takes a path in the repository, and the path to show for it.
func (f *gitFinder) add(inRepository, shown string) error {
	entry, err := f.revision.Resolve(inRepository)
	isHCL := strings.EqualFold(path.Ext(shown), ".hcl")
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isHCL:
		return nil
	case err != nil:
		return err
	case entry.IsDir():
		return f.addDirectory(entry, shown)
	case !isHCL:
		return nil
	}
	data, err := f.revision.Read(entry, text.MaxRead)
	f.sources = append(f.sources, compiler.Source{Path: shown, Data: data})
	if f.size += len(data); f.size > maxPolicySize {
		return fmt.Errorf("the .hcl files come to more than %d MiB, at %s", maxPolicySize>>20, shown)
	}
	return err
}

func (f *gitFinder) addDirectory(dir gittree.Entry, shown string) error {
	if first, seen := f.visited[dir.Path]; seen {
		return fmt.Errorf("%s and %s are one directory, through a symbolic link or a loop of them; remove the link", first, shown)
	}
	f.visited[dir.Path] = shown
	entries, err := f.revision.List(dir)
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name, ".") {
			err = f.add(path.Join(dir.Path, entry.Name), path.Join(shown, entry.Name))
		}
	}
	return err
}
