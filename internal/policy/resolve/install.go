package resolve

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidFile = diag.Define("invalid-file", diag.Error)

	// portableName suits every file system, and needs no escape inside any script's quotes.
	portableName = regexp.MustCompile(`^[\pL\pN._+@-]([\pL\pM\pN ._+@-]{0,120}[\pL\pM\pN_+@-])?$`)
)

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

// installer reads the sources of file blocks, and keeps what each installs on each system.
type installer struct {
	Directory
	installed map[*syntax.File]map[catalog.System]*Installed
	sources   map[string]*collected // by path
	held      int                   // an estimate of the bytes that those two keep in memory
}

func newInstaller(files Directory) *installer {
	return &installer{Directory: files, installed: map[*syntax.File]map[catalog.System]*Installed{}, sources: map[string]*collected{}}
}

// locate reads a file block's sources, and returns its path and content on each system. It is a syntax.Locate.
func (in *installer) locate(block *syntax.File) map[catalog.System]syntax.FileValue {
	values := map[catalog.System]syntax.FileValue{}
	in.installed[block] = map[catalog.System]*Installed{}
	for _, system := range catalog.Systems {
		source := block.On[system].Get("source")
		if source == nil || block.Incomplete {
			continue
		}
		name := path.Join(path.Dir(block.File), source.Text)
		found := in.readSource(block, source, name)
		if found == nil {
			continue
		}
		if installed := install(block, system, name, found); installed != nil {
			value := syntax.FileValue{Path: system.Absolute(installed.Path)}
			if only := installed.Files[0]; only.Path == installed.Path {
				value.Content, value.IsFile = only.Data, true
			}
			in.installed[block][system], values[system] = installed, value
		}
	}
	return values
}

// install says where the files that were found at name go on a system. It returns nil after a fault.
func install(block *syntax.File, system catalog.System, name string, found []text.File) *Installed {
	body := block.On[system]
	source, to := body.Get("source"), body.Get("to")
	root, below, at := system.FilesDirectory(), block.Name, source.Pos
	if to != nil {
		root, below, at = system.ManagedDirectory(), strings.TrimSuffix(to.Text, "/"), to.Pos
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
	exists := func(name string) bool {
		_, is := slices.BinarySearch(names, name)
		return is
	}
	installed := &Installed{Path: root + "/" + below, Source: source}
	for i, file := range found {
		shipment := Shipment{Path: root + "/" + names[i], Data: file.Data, Executable: body.Get("executable").IsTrue()}
		portable := fs.ValidPath(names[i]) && !slices.ContainsFunc(strings.Split(names[i], "/"), func(name string) bool {
			return !portableName.MatchString(name)
		})
		if to != nil && portable {
			shipment.Place = catalog.PlaceOf(names[i], exists)
		}
		switch {
		case to != nil && shipment.Place == nil && (portable || names[i] == below):
			shapes := lists.Map(catalog.Places, func(place catalog.Place) string { return place.Shape })
			block.Fault(invalidFile, at, "the client reads nothing at %q", names[i]).Detail("It reads %s.", text.Series(shapes, "and"))
		case !portable:
			block.Fault(invalidFile, at, "%q is not a name that every system can hold", names[i]).
				Detail(`Rename it. Use letters, digits, spaces and "._-+@", and end with neither a dot nor a space.`)
		default:
			installed.Files = append(installed.Files, shipment)
			continue
		}
		return nil
	}
	return installed
}
