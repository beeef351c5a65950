package usage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/text"
)

var (
	errLoop    = errors.New("a link to a directory that holds it")
	errSpecial = errors.New("not a regular file")
)

// A File is an input as it was when it was listed. One that has only a Path is read to its end.
type File struct {
	Path string
	// named is set if a person named it, and not a directory that holds it.
	named bool
	// target is its absolute path, with links followed.
	target string
	info   fs.FileInfo
	// fault says why it cannot be read.
	fault error
}

// Walk visits what the paths name: a file or text.StandardInput as it is, and all that is below a directory in lexical order,
// but for .git and litter. It follows links, and enters each directory once. A named path that does not exist is an error.
// Whatever else cannot be read is visited all the same, and Reader.Documents says why.
func Walk(paths []string, visit func(File)) error {
	l := listing{visit, map[string]bool{}}
	for _, path := range paths {
		file := File{Path: path, named: true, target: path}
		if path != text.StandardInput {
			var err error
			if file.info, err = os.Stat(path); err != nil {
				return err
			}
			file.target = targetOf(path)
		}
		l.add(file)
	}
	return nil
}

func targetOf(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

type listing struct {
	visit   func(File)
	entered map[string]bool
}

func (l *listing) add(file File) {
	if isDir := file.fault == nil && file.info != nil && file.info.IsDir(); !isDir {
		l.visit(file)
		return
	}
	if l.entered[file.target] {
		return
	}
	l.entered[file.target] = true
	var entries []os.DirEntry
	if entries, file.fault = os.ReadDir(file.Path); file.fault != nil {
		l.add(file)
	}
	for _, entry := range entries {
		name := entry.Name()
		inner := File{Path: filepath.Join(file.Path, name), target: filepath.Join(file.target, name)}
		if !entry.Type().IsRegular() {
			inner.target = targetOf(inner.target)
		}
		inner.info, inner.fault = os.Stat(inner.Path)
		switch isDir := inner.fault == nil && inner.info.IsDir(); {
		case name == ".git", text.IsLitter(name) && !isDir:
			continue
		case isDir && pattern.Within(filepath.ToSlash(file.target), filepath.ToSlash(inner.target)):
			inner.fault = errLoop
		case inner.fault == nil && !isDir && !inner.info.Mode().IsRegular():
			inner.fault = errSpecial
		}
		l.add(inner)
	}
}
