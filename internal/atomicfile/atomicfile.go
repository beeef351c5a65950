// Package atomicfile replaces a file or a folder so that no reader ever sees half of it.
package atomicfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ccfleet/ccfleet/internal/text"
)

// ErrChanged means that a file no longer holds what its caller read.
var ErrChanged = errors.New("another program keeps changing the file")

// Write replaces the file at path. An existing file keeps its mode and owner, and a symbolic link
// keeps pointing at it; a new one gets mode.
func Write(path string, data []byte, mode fs.FileMode) error {
	path, old, err := follow(path)
	if err != nil {
		return err
	}
	return stage(path, data, mode, old, func(staged string) error { return os.Rename(staged, path) })
}

// Update is Write for a file that held before, which is nothing if it was absent; if it holds anything
// else by now, the error is ErrChanged. What it held is kept beside path under a new name, which is returned.
func Update(path string, before, after []byte, mode fs.FileMode) (backup string, err error) {
	target, old, err := follow(path)
	if err != nil {
		return "", err
	}
	// Locking the directory leaves no file behind. Where that fails, as on Windows, the comparison below still holds.
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock()
	defer func() { _ = lock.Close() }()
	err = stage(target, after, mode, old, func(staged string) error {
		if len(before) > 0 {
			backup = unusedName(path + ".bak")
			if err := stage(backup, before, mode, old, func(staged string) error { return os.Rename(staged, backup) }); err != nil {
				return err
			}
		}
		// This comes last, since the client takes no lock.
		if now, err := os.ReadFile(target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		} else if !bytes.Equal(now, before) {
			return ErrChanged
		}
		return os.Rename(staged, target)
	})
	if err != nil && backup != "" {
		_ = os.Remove(backup) // the file itself is still whole
		backup = ""
	}
	return backup, err
}

// Create writes new files and their directories, all of them or none. No name appears until every file is whole.
func Create(files []text.File) (err error) {
	if len(files) == 0 {
		return nil
	}
	path := files[0].Path
	var missing []string
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err != nil {
			missing = append(missing, dir)
		}
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		err = stage(path, files[0].Data, 0o644, nil, func(staged string) error {
			if err := Create(files[1:]); err != nil {
				return err
			}
			err := os.Rename(staged, path)
			for i := 1; err != nil && i < len(files); i++ {
				_ = os.Remove(files[i].Path) // the first error is the one to tell
			}
			return err
		})
	}
	for i := 0; err != nil && i < len(missing); i++ {
		_ = os.Remove(missing[i])
	}
	return err
}

func unusedName(stem string) string {
	name := stem
	for n := 1; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s.%d", stem, n)
	}
}

// follow returns the file that path leads to, even if a link points at one that is yet to be written.
func follow(path string) (string, fs.FileInfo, error) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		info, err := os.Stat(target)
		return target, info, err
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	if link, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		return follow(link)
	}
	return path, nil, nil
}

// stage writes a new file beside path, like old if there is one, and has commit put it in place.
func stage(path string, data []byte, mode fs.FileMode, old fs.FileInfo, commit func(staged string) error) error {
	if old != nil {
		mode = old.Mode().Perm()
	}
	ctx, stop := Interruptible()
	defer stop()
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = errors.Join(err, keepOwner(temp, old), temp.Chmod(mode), temp.Sync(), temp.Close(), context.Cause(ctx))
	if err == nil {
		err = commit(temp.Name())
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// keepOwner gives a new file the old one's owner. That matters only when root rewrites someone's file, and only root may do it.
func keepOwner(file *os.File, old fs.FileInfo) error {
	if old == nil || os.Geteuid() != 0 {
		return nil
	}
	user, group, _ := OwnerOf(old)
	return file.Chown(user, group)
}
