// Package atomicfile replaces a person's file so that no reader ever sees half of it.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path. An existing file keeps its mode and owner, and a symbolic link
// keeps pointing at it; a new one gets mode.
func Write(path string, data []byte, mode fs.FileMode) error {
	target, err := filepath.EvalSymlinks(path)
	var old fs.FileInfo
	if err == nil {
		if old, err = os.Stat(target); err != nil {
			return err
		}
		path, mode = target, old.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = errors.Join(err, keepOwner(temp, old), temp.Chmod(mode), temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
