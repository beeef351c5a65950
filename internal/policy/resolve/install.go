package resolve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Limits on the source of one file block.
const (
	maxShippedSize  = 4 << 20
	maxShippedFiles = 1_000
)

var (
	invalidFile = diag.Define("invalid-file", diag.Error)

	// portableName suits every file system, and needs no escape inside any script's quotes.
	portableName = regexp.MustCompile(`^[\pL\pN._+@-]([\pL\pM\pN ._+@-]{0,120}[\pL\pM\pN_+@-])?$`)
	// litter is what git and file managers leave in a directory.
	litter = []string{".git", ".gitattributes", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"}

	errTooLarge = errors.New("too large")
)

// Directory is where file blocks find their sources.
type Directory struct {
	// FS is nil if the policy has no directory. Path is its root, as the paths of the .hcl files start.
	FS   fs.FS
	Path string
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

// installer reads the sources of file blocks, and keeps what each installs on each system.
type installer struct {
	Directory
	installed map[*syntax.File]map[catalog.System]*Installed
}

// locate reads a file block's sources, and returns its path and content on each system. It is a syntax.Locate.
func (in installer) locate(block *syntax.File) map[catalog.System]syntax.FileValue {
	values, read := map[catalog.System]syntax.FileValue{}, map[string][]text.File{}
	in.installed[block] = map[catalog.System]*Installed{}
	for _, system := range catalog.Systems {
		source := block.On[system].Get("source")
		if source == nil || block.Incomplete {
			continue
		}
		name := path.Join(path.Dir(block.File), source.Text)
		if read[name] == nil {
			if read[name] = in.readSource(block, source, name); read[name] == nil {
				continue
			}
		}
		if installed := install(block, system, name, read[name]); installed != nil {
			value := syntax.FileValue{Path: system.Absolute(installed.Path)}
			if only := installed.Files[0]; only.Path == installed.Path {
				value.Content = append([]byte{}, only.Data...)
			}
			in.installed[block][system], values[system] = installed, value
		}
	}
	return values
}

// readSource returns the file at name, or every file below it, sorted by path. It returns nil after a fault.
func (in installer) readSource(block *syntax.File, source *tree.Node, name string) []text.File {
	refuse := func(summary, detail string) []text.File {
		block.Fault(invalidFile, source.Pos, "%s %s", source, summary).Detail("%s", detail)
		return nil
	}
	const relative = "Name a file or a directory inside the policy, relative to this file and with forward slashes."
	inside, err := filepath.Rel(filepath.FromSlash(in.Path), filepath.FromSlash(name))
	switch {
	case source.Text == "" || path.IsAbs(source.Text) || strings.ContainsAny(source.Text, `\:`) || source.Text[0] == '~':
		return refuse("is not a relative path", relative)
	case in.FS == nil:
		return refuse("cannot be read", "This policy has no directory to read files from. Name its directory.")
	case err != nil || !filepath.IsLocal(inside):
		return refuse("cannot be shipped: it lies outside the policy's directory", relative)
	}
	var found collected
	switch err := found.add(in.FS, filepath.ToSlash(inside), name); {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("does not exist", relative)
	case errors.Is(err, errTooLarge):
		block.Fault(diag.OverLimit, source.Pos, "%s is too large: a file block holds at most %d MiB in %d files",
			source, maxShippedSize>>20, maxShippedFiles).Detail("Install large programs with the system's own packages.")
		return nil
	case err != nil:
		return refuse("cannot be shipped: "+err.Error(), relative)
	case len(found.files) == 0:
		return refuse("holds no files", relative)
	}
	slices.SortFunc(found.files, func(a, b text.File) int { return strings.Compare(a.Path, b.Path) })
	return found.files
}

// collected is the source of one file block, while it is read.
type collected struct {
	files             []text.File
	size, directories int
}

// add reads a file or a directory, and records it under the path shown. fs.WalkDir would not follow links.
func (c *collected) add(from fs.FS, name, shown string) error {
	if info, err := fs.Stat(from, name); err != nil || !info.IsDir() {
		data, err := text.ReadIn(from, name)
		if errors.Is(err, text.ErrNotRegular) {
			return fmt.Errorf("%s %w", shown, err)
		}
		c.files, c.size = append(c.files, text.File{Path: shown, Data: data}), c.size+len(data)
		if c.size > maxShippedSize || len(c.files) > maxShippedFiles {
			return cmp.Or(err, errTooLarge)
		}
		return err
	}
	// Links can make a few directories look like millions.
	if c.directories++; c.directories > 100*maxShippedFiles {
		return errTooLarge
	}
	entries, err := fs.ReadDir(from, name)
	for _, entry := range entries {
		if err == nil && !slices.Contains(litter, entry.Name()) {
			err = c.add(from, path.Join(name, entry.Name()), path.Join(shown, entry.Name()))
		}
	}
	return err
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
			block.Fault(invalidFile, at, "the client reads nothing at %q", names[i]).Detail("It reads %s.", placeShapes())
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
