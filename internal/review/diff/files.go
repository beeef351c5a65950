package diff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// shippedFile is one file that a profile installs, with the block that it comes from.
type shippedFile struct {
	resolve.Shipment
	from resolve.Shipped
}

func shippedBy(p *resolve.Profile) (files []shippedFile) {
	for _, from := range p.Shipped {
		for _, file := range from.Files {
			files = append(files, shippedFile{file, from})
		}
	}
	return files
}

// name returns a name for the file that is the same on every system, so that its change is reported once.
func (f shippedFile) name() string {
	if f.Place != nil {
		if _, below, found := strings.Cut(f.Path, "/.claude/"); found {
			return ".claude/" + below
		}
		return f.Place.Shape
	}
	_, below, _ := strings.Cut(f.Path, "/files/"+f.from.File.Name+"/")
	return below
}

// files compares what the profile installs. Nothing here reads programs or prose.
func (p *pair) files() {
	const unread = "ccfleet does not read scripts or instructions. Review the file itself."
	gone := shippedBy(p.before)
	for _, file := range shippedBy(p.after) {
		key := "file." + file.from.File.Name
		i := slices.IndexFunc(gone, func(old shippedFile) bool { return old.Path == file.Path })
		switch {
		case i < 0:
			p.add(unclassified, key, is(tree.Origin{Pos: file.from.At}), "now ships %s", file.name()).Detail = unread
			continue
		case !bytes.Equal(gone[i].Data, file.Data):
			p.add(unclassified, key, is(file.from.Source.Origin), "changes the content of %s", file.name()).Detail = unread
		case gone[i].Executable != file.Executable:
			p.add(unclassified, key, is(file.from.File.Origin), "changes whether %s is executable", file.name())
		}
		gone = slices.Delete(gone, i, i+1)
	}
	for _, file := range gone {
		p.add(unclassified, "file."+file.from.File.Name, was(tree.Origin{Pos: file.from.At}), "no longer ships %s", file.name())
	}
}
