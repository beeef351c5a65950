package atomicfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Lock waits for other writers of a directory. It locks the directory itself, which leaves no file behind. Windows can lock only files.
func Lock(dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(filepath.Join(dir, ".ccfleet-lock"))
	}
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return func() { _ = lock.Close() }, nil
}

// ReplaceDir has fill write a new directory beside dir, and then gives it that name. Whenever the process dies, dir is
// the old one, the new one, or absent. Writers take turns, so fill may look at the old one and refuse to replace it.
func ReplaceDir(dir string, fill func(staged string) error) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(dir), 0o755)
	}
	if err != nil {
		return err
	}
	if dir, _, err = follow(dir); dir == "" { // any other error means that a writer has just moved it aside
		return err
	}
	unlock, err := Lock(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer unlock()
	ctx, stop := Interruptible()
	defer stop()

	// The name is fixed, so that the next run removes what a killed one leaves.
	work := filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".ccfleet-staging")
	staged, aside := filepath.Join(work, "new"), filepath.Join(work, "old")
	defer func() { _ = os.RemoveAll(work) }()
	if err := cmp.Or(os.RemoveAll(work), os.MkdirAll(staged, 0o755)); err != nil {
		return fmt.Errorf("%w; %s", err, insideAdvice)
	}
	if err := cmp.Or(fill(staged), context.Cause(ctx)); err != nil {
		return err
	}
	if old, err := os.Stat(dir); err == nil {
		if err := os.Chmod(staged, old.Mode()); err != nil {
			return err
		}
		if err := os.Rename(dir, aside); err != nil {
			return fmt.Errorf("%w; %s", err, insideAdvice)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = os.Rename(staged, dir); err != nil {
		_ = os.Rename(aside, dir) // the first error is the one to tell
	}
	return err
}

const insideAdvice = "the folder is replaced whole, so name one that is inside a folder that you can write to"
