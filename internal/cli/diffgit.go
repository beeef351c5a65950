package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/gittree"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// errNoPolicy marks a revision that has no policy in the directory named.
var errNoPolicy = errors.New("no policy there")

// side is one of the two policies of a diff.
type side struct {
	*compiler.Policy
	sources []compiler.Source
}

// loadSide loads a directory or git:REF:DIR.
func loadSide(name string, options compiler.Options) (side, error) {
	spec, inGit := strings.CutPrefix(name, "git:")
	if !inGit {
		if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) && !text.IsStream(name) {
			return side{}, fmt.Errorf("%s does not exist; name a policy's directory, or a revision as in git:HEAD:%s", name, defaultDir)
		}
		sources, err := readPolicy(name)
		options.ReadFiles = filesIn(name)
		return side{options.Load(sources), sources}, err
	}
	ref, dir, hasDir := strings.Cut(spec, ":")
	if !hasDir {
		dir = defaultDir
	}
	if ref == "" || filepath.IsAbs(dir) {
		return side{}, fmt.Errorf("%s is not git:REF:DIR with a relative DIR, as in git:main:profiles", name)
	}
	revision, err := gittree.Open(ref)
	if err != nil {
		return side{}, fmt.Errorf("%s: %w", name, err)
	}
	finder := gitFinder{revision: revision, visited: map[string]string{}}
	err = finder.read(path.Clean(filepath.ToSlash(dir)))
	options.ReadFiles = finder.readShipped
	loaded := side{options.Load(finder.sources), finder.sources}
	if err = errors.Join(err, revision.Close()); err != nil {
		return loaded, fmt.Errorf("%s: %w", name, err)
	}
	return loaded, nil
}

// gitFinder selects from a revision the files that sourceFinder would select from its checkout.
type gitFinder struct {
	revision *gittree.Revision
	sources  []compiler.Source
	size     int
	visited  map[string]string
	// top is the policy's directory in the repository, and shownTop the path to show for that.
	top, shownTop string
}

// read takes dir from the working directory, as a directory side does, or else from the repository's top, as git does.
func (f *gitFinder) read(dir string) error {
	inRepository := f.revision.Prefix + dir
	top, err := f.revision.Resolve(inRepository)
	if errors.Is(err, fs.ErrNotExist) && dir != "." && !strings.HasPrefix(dir, "..") {
		inRepository = dir
		top, err = f.revision.Resolve(inRepository)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: that revision has no %s", errNoPolicy, dir)
	}
	if f.top, f.shownTop = top.Path, dir; !top.IsDir() {
		f.top, f.shownTop = path.Dir(top.Path), path.Dir(dir)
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

// readShipped is filesIn for a revision.
func (f *gitFinder) readShipped(name string) ([]compiler.Source, error) {
	inside, err := filepath.Rel(f.shownTop, name)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, errOutside
	}
	var found shippedFiles
	err = f.addShipped(&found, path.Join(f.top, filepath.ToSlash(inside)), name)
	return found.all, err
}

func (f *gitFinder) addShipped(found *shippedFiles, inRepository, shown string) error {
	entry, err := f.revision.Resolve(inRepository)
	switch {
	case err != nil || found.full():
		return err
	case f.top != "." && !pattern.Within(entry.Path, f.top):
		return errOutside
	case strings.Count(shown, "/") > tree.MaxNesting:
		return errors.New("too many levels of symbolic links")
	case !entry.IsDir():
		data, err := f.revision.Read(entry, text.MaxRead)
		found.keep(shown, data)
		return err
	}
	entries, err := f.revision.List(entry)
	for _, each := range entries {
		if err == nil {
			err = f.addShipped(found, path.Join(entry.Path, each.Name), path.Join(shown, each.Name))
		}
	}
	return err
}
