package syntax

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// InvalidFile is a file block that cannot be shipped.
var InvalidFile = diag.Define("invalid-file", diag.Error)

// ReadFiles returns the file at a path that starts as those of the sources do, or every file below it.
type ReadFiles func(path string) ([]text.File, error)

// File is a file block.
type File struct {
	Declaration
	Uses []Use
	// On holds what it installs on each system for which it has a source.
	On map[catalog.System]*Installed
}

// Installed is what a file block puts on one system.
type Installed struct {
	// Path is that of the file or the directory, slash-separated and below the machine's root.
	Path string
	// Source is the attribute.
	Source *tree.Node
	Files  []Shipment
}

// Shipment is one file for a machine.
type Shipment struct {
	// Path is slash-separated and below the machine's root. Its names hold only letters, digits, spaces and "._-+@".
	Path       string
	Data       []byte
	Executable bool
	// Place is what the client takes the file for, or nil if it lies outside the managed directory.
	Place *catalog.Place
}

var (
	fileAttributes = []attribute{
		{name: "source", types: stringType},
		{name: "to", types: stringType},
		{name: "executable", types: boolType},
	}
	// portableName suits every file system, and needs no escape inside any script's quotes.
	portableName = regexp.MustCompile(`^[\pL\pN._+@-]([\pL\pM\pN ._+@-]{0,120}[\pL\pM\pN_+@-])?$`)
	// litter is what git and file managers leave in a directory.
	litter = []string{".git", ".gitattributes", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"}
)

func (r *reader) file(f *File, block *hclsyntax.Block) {
	if !IsProfileName(f.Name) && f.Name != "ansible" {
		r.fault(invalidName, position(block.LabelRanges[0]), "%q cannot name a file", f.Name).Detail("%s.", nameAdvice)
	}
	common := r.object(block, fileAttributes, "on")
	if block.Body.Attributes["source"] == nil && len(block.Body.Blocks) == 0 {
		r.fault(invalidBlock, f.Pos, `the file block needs "source"`).Detail("Name a file or a directory, relative to this file.")
	}
	f.On = map[catalog.System]*Installed{}
	read := map[string][]text.File{}
	for _, r.system = range catalog.Systems {
		body := common
		for _, on := range block.Body.Blocks {
			if on.Type == "on" && r.isFor(on) {
				body = (*catalog.Entry)(nil).Merge(body, r.object(on, fileAttributes))
			}
		}
		source := body.Get("source")
		if source == nil || f.Incomplete {
			continue
		}
		name := path.Join(path.Dir(r.source.path), source.Text)
		if _, done := read[name]; !done {
			read[name] = r.readSource(source, name)
		}
		if found := read[name]; found != nil {
			f.On[r.system] = r.install(body, name, found)
		}
	}
	f.Faults = f.Faults.Merged()
}

// readSource returns the files at name, or nil after a fault.
func (r *reader) readSource(source *tree.Node, name string) []text.File {
	refuse := func(summary, detail string) []text.File {
		r.fault(InvalidFile, source.Pos, "%s %s", source, summary).Detail("%s", detail)
		return nil
	}
	const relative = "Name a file or a directory inside the policy, relative to this file and with forward slashes."
	if source.Text == "" || path.IsAbs(source.Text) || strings.ContainsAny(source.Text, `\:`) || source.Text[0] == '~' {
		return refuse("is not a relative path", relative)
	}
	if r.names.readFiles == nil {
		return refuse("cannot be read", "This policy has no directory to read files from. Name its directory.")
	}
	found, err := r.names.readFiles(name)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse("does not exist", relative)
	} else if err != nil {
		return refuse("cannot be shipped: "+err.Error(), relative)
	}
	found = slices.DeleteFunc(slices.Clone(found), func(file text.File) bool {
		return slices.ContainsFunc(strings.Split(strings.TrimPrefix(file.Path, name), "/"), func(name string) bool {
			return slices.Contains(litter, name)
		})
	})
	slices.SortFunc(found, func(a, b text.File) int { return strings.Compare(a.Path, b.Path) })
	size := 0
	for _, file := range found {
		size += len(file.Data)
	}
	switch {
	case len(found) == 0:
		return refuse("holds no files", relative)
	case size > maxShippedSize || len(found) > maxShippedFiles:
		r.fault(diag.OverLimit, source.Pos, "%s is too large: a file block holds at most %d MiB in %d files",
			source, maxShippedSize>>20, maxShippedFiles).Detail("Install large programs with the system's own packages.")
		return nil
	}
	return found
}

// install says where the files that were found at name go on the system being read.
func (r *reader) install(body *tree.Node, name string, found []text.File) *Installed {
	source, to := body.Get("source"), body.Get("to")
	root, below, at := r.system.FilesDirectory(), r.into.Name, source.Pos
	if to != nil {
		root, below, at = r.system.ManagedDirectory(), strings.TrimSuffix(to.Text, "/"), to.Pos
	} else if found[0].Path == name {
		below += "/" + path.Base(name)
	}
	names := make([]string, len(found))
	for i, file := range found {
		names[i] = below
		if file.Path != name {
			names[i] += "/" + strings.TrimPrefix(file.Path, name+"/")
		}
	}
	installed := &Installed{Path: root + "/" + below, Source: source}
	for i, file := range found {
		shipment := Shipment{Path: root + "/" + names[i], Data: runnable(file), Executable: body.Get("executable").IsTrue()}
		portable := fs.ValidPath(names[i]) && !slices.ContainsFunc(strings.Split(names[i], "/"), func(name string) bool {
			return !portableName.MatchString(name)
		})
		if to != nil && portable {
			shipment.Place = catalog.PlaceOf(names[i], func(other string) bool { return slices.Contains(names, other) })
		}
		switch {
		case to != nil && shipment.Place == nil && (portable || names[i] == below):
			r.fault(InvalidFile, at, "the client reads nothing at %q", names[i]).Detail("It reads %s.", placeShapes())
		case !portable:
			r.fault(InvalidFile, at, "%q is not a name that every system can hold", names[i]).
				Detail(`Rename it. Use letters, digits, spaces and "._-+@", and end with neither a dot nor a space.`)
		default:
			installed.Files = append(installed.Files, shipment)
			continue
		}
		return nil
	}
	return installed
}

func placeShapes() string {
	var shapes []string
	for _, place := range catalog.Places {
		shapes = append(shapes, place.Shape)
	}
	return text.Series(shapes, "and")
}

// runnable returns a file's bytes. Markdown and scripts lose what an editor on Windows adds, which would break a "#!" line.
func runnable(file text.File) []byte {
	if decoded := text.Decode(file.Data); utf8.Valid(decoded) && (path.Ext(file.Path) == ".md" || bytes.HasPrefix(decoded, []byte("#!"))) {
		return bytes.ReplaceAll(text.UTF8(file.Data), []byte("\r\n"), []byte("\n"))
	}
	return file.Data
}
