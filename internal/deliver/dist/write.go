package dist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/parallel"
)

// stagingDir holds files until they are whole. Whatever a killed run leaves there is removed by the next.
const stagingDir = ".ccfleet-staging"

// Changes counts what Write did.
type Changes struct{ Written, Removed int }

// Write brings dir in step with the build, and leaves unchanged files alone. It replaces and
// removes only files that the manifest lists.
//
// Everything is staged before anything is replaced, so a full disk or Ctrl-C changes nothing. While files
// are renamed into place the manifest lists them as pending, so it is true whenever the process
// dies. No path can lead outside dir, through a link or otherwise.
func Write(dir string, build Build) (Changes, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Changes{}, err
	}
	unlock, err := atomicfile.Lock(dir)
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	ctx, stop := atomicfile.Interruptible()
	defer stop()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Changes{}, err
	}
	defer func() { _ = root.Close() }()

	p, err := makePlan(root, build)
	if err == nil {
		err = p.refusal(build)
	}
	if err == nil {
		err = clearStaging(root)
	}
	if err == nil && (!p.current || len(p.write) > 0) {
		err = errors.Join(p.carryOut(ctx, root), clearStaging(root))
	}
	if err != nil {
		return Changes{}, fmt.Errorf("%s: %w", dir, err)
	}
	return Changes{len(p.write), len(p.remove)}, nil
}

// clearStaging removes what a run has staged, and the empty directories that it made for it.
func clearStaging(root *os.Root) error {
	if staging, err := fs.Sub(root.FS(), stagingDir); err == nil {
		interim, _ := ReadManifest(staging) // it is whole before any directory is made, and gone once it is in force
		for _, entry := range interim.Pending {
			removeEmptyParents(root, entry.Path)
		}
	}
	return root.RemoveAll(stagingDir)
}

// move is a file and its name in the staging directory.
type move struct {
	result.File
	staged string
}

func (p *plan) carryOut(ctx context.Context, root *os.Root) error {
	if err := root.Mkdir(stagingDir, 0o755); err != nil {
		return err
	}
	// The first two are the manifests: the one that holds during the run, and the one that holds after it.
	moves := []move{{File: p.interim.file()}, {File: p.final.file()}}
	for _, file := range p.write {
		moves = append(moves, move{File: file})
	}
	for i := range moves {
		moves[i].staged = path.Join(stagingDir, strconv.Itoa(i))
	}
	moves[0].staged = path.Join(stagingDir, ManifestName)
	// Writing the file and making its directory lock different directories in the kernel, so together they keep two processors busy.
	stage := func(m move) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return cmp.Or(root.WriteFile(m.staged, m.Data, m.Mode()), root.MkdirAll(path.Dir(m.Path), 0o755))
	}
	place := func(m move) error { return root.Rename(m.staged, m.Path) }
	for _, step := range []struct {
		do func(move) error
		on []move
	}{{stage, moves[:1]}, {stage, moves[1:]}, {place, moves[:1]}, {place, moves[2:]}} {
		if err := cmp.Or(parallel.Map(step.on, step.do)...); err != nil {
			return err
		}
	}
	for _, entry := range p.remove {
		if err := root.Remove(entry.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		removeEmptyParents(root, entry.Path)
	}
	return place(moves[1])
}

func removeEmptyParents(root *os.Root, name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			_ = root.Remove(dir) // fails, as it should, while anything is left in it
		}
	}
}
