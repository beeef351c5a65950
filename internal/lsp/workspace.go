package lsp

import (
	"bytes"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

// workspace is the open buffers at one moment, by path, over the disk.
type workspace struct {
	buffers map[string]*document
	disk    *disk
}

// disk remembers what was found there. A new one starts when a file is opened, saved or closed, or the editor sees one change.
type disk struct {
	roots     parallel.Memo[rootQuery, string]
	listings  sync.Map  // for each root, the []text.File that the last check read
	documents *sync.Map // the *document last made for each path; the next disk takes it over
}

// document returns the buffer of that path, or else the saved file, which is empty if it cannot be read.
func (w *workspace) document(name string) *document {
	if buffer := w.buffers[name]; buffer != nil {
		return buffer
	}
	file, _ := text.ReadFile(name)
	return w.shown(text.File{Path: name, Data: file.Data})
}

// shown returns a file that was read as the editor would show it. Its words are found only once while it stays the same.
func (w *workspace) shown(file text.File) *document {
	if buffer := w.buffers[file.Path]; buffer != nil {
		return buffer
	} else if known, found := w.disk.documents.Load(file.Path); found && bytes.Equal(known.(*document).Data, file.Data) {
		return known.(*document)
	}
	d := newDocument(file.Path, string(text.UTF8(file.Data)))
	w.disk.documents.Store(file.Path, d)
	return d
}

// openIn returns the buffers that are read as part of a unit, by path.
func (w *workspace) openIn(u unit) (open []*document) {
	for _, name := range slices.Sorted(maps.Keys(w.buffers)) {
		below, inside := strings.CutPrefix(name, u.root+"/")
		if name == u.root || u.isPolicy && inside && source.IsHCL(name) && !strings.Contains("/"+below, "/.") ||
			!u.isPolicy && settingsUnit(name) == u {
			open = append(open, w.buffers[name])
		}
	}
	return open
}

// read opens a policy as it would be if every buffer were saved.
func (w *workspace) read(u unit) (*source.Directory, error) {
	dir, err := source.OpenEdited(u.root, lists.Map(w.openIn(u), func(d *document) text.File { return d.File }))
	if err == nil {
		w.disk.listings.Store(u.root, dir.Sources)
	}
	return dir, err
}

// documents returns the files of a policy, without waiting for a check or reading again what one has read.
func (w *workspace) documents(u unit) []*document {
	listing, found := w.disk.listings.Load(u.root)
	if !found {
		dir, err := w.read(u)
		if err != nil {
			return w.openIn(u)
		}
		defer dir.Close()
		listing = dir.Sources
	}
	return parallel.Map(listing.([]text.File), w.shown)
}

// policyFilesIn returns the files that declare part of a policy, in a directory and up to depth folders below it.
func (w *workspace) policyFilesIn(dir string, depth int) (found []*document) {
	names := slices.Collect(maps.Keys(w.buffers))
	entries, _ := os.ReadDir(dir) // a new file's directory may not exist yet
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); !entry.IsDir() && w.buffers[name] == nil {
			names = append(names, name)
		} else if entry.IsDir() && depth > 0 && entry.Name()[0] != '.' && entry.Name() != "node_modules" {
			found = append(found, w.policyFilesIn(name, depth-1)...)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return path.Dir(name) != dir || !source.IsHCL(name) })
	return append(found, slices.DeleteFunc(parallel.Map(names, w.document), func(d *document) bool { return d.kind() != declaring })...)
}
