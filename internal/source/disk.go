package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// disk is a folder of this machine. os.DirFS would refuse "..", and names that are not UTF-8.
type disk struct {
	dir  string
	root *os.Root
}

func locateOnDisk(name string) (location, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return location{}, fmt.Errorf("%s %w", name, ErrMissing)
	} else if err != nil {
		return location{}, err
	}
	dir, start := filepath.Clean(name), "."
	if !info.IsDir() {
		dir, start = filepath.Dir(dir), filepath.Base(dir)
	}
	return location{&disk{dir: dir}, filepath.ToSlash(dir), start}, nil
}

func (d *disk) Open(name string) (fs.File, error) { return os.Open(filepath.Join(d.dir, name)) }

func (d *disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(filepath.Join(d.dir, name)) }

func (d *disk) realPath(name string) (string, error) {
	absolute, err := filepath.Abs(filepath.Join(d.dir, name))
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (d *disk) confined() (_ fs.FS, err error) {
	if d.root, err = os.OpenRoot(d.dir); err != nil {
		return nil, err
	}
	return d.root.FS(), nil
}

func (d *disk) Close() error {
	if d.root == nil {
		return nil
	}
	return d.root.Close()
}
