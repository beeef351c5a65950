package syntax

import (
	"index/suffixarray"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Locate says what a file block stands for on each system that it has a source for. It adds any fault to the block's declaration.
type Locate func(*File) map[catalog.System]FileValue

// FileValue is what expressions see of a file block on one system.
type FileValue struct {
	// Path is absolute, as that system spells it.
	Path string
	// Content is the file as it is installed. Blocks with one source share it. A directory has none.
	Content []byte
	IsFile  bool
}

// File is a file block.
type File struct {
	Declaration
	Uses []Use
	// On holds the block's attributes as an object, for each system on which it has a source.
	On map[catalog.System]*tree.Node

	values map[catalog.System]FileValue
}

func (r *reader) file(f *File, block block) {
	if !IsProfileName(f.Name) && f.Name != "ansible" {
		r.fault(invalidName, position(block.LabelRanges[0]), "%q cannot name a file", f.Name).Detail("%s.", nameAdvice)
	}
	common, nested := r.object(block), r.nested(block)
	if block.Body.Attributes["source"] == nil && len(block.Body.Blocks) == 0 {
		r.fault(invalidBlock, f.Pos, `the file block needs "source"`).Detail("Name a file or a directory, relative to this file.")
	}
	f.On = map[catalog.System]*tree.Node{}
	for _, r.system = range catalog.Systems {
		body := common
		for _, on := range nested {
			if r.isFor(on) {
				body = (*catalog.Entry)(nil).Merge(body, r.object(on))
			}
		}
		if body.Get("source") != nil && !f.Incomplete {
			f.On[r.system] = body
		}
	}
	f.values = r.names.locate(f)
	f.Faults = f.Faults.Merged()
}

// mentionsOf returns value.Mentions for paths, with an index that is built at the first call. One value may name thousands of files.
func mentionsOf(value *tree.Node) func(path string) bool {
	var index *suffixarray.Index
	return func(path string) bool {
		if index == nil {
			var all []byte
			value.Walk(func(inner *tree.Node) { all = append(append(all, inner.Str()...), 0) })
			index = suffixarray.New(all)
		}
		return len(index.Lookup([]byte(path), 1)) > 0
	}
}
