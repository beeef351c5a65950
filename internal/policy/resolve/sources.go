package resolve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Limits on the source of one file block.
const (
	maxShippedSize  = 4 << 20
	maxShippedFiles = 1_000
)

var errTooLarge = errors.New("too large")

// Directory is where file blocks find their sources.
type Directory struct {
	// FS is nil if the policy has no directory. Path is its root, as the paths of the .hcl files start.
	FS   fs.FS
	Path string
}

// Locate returns the name in FS of a path that a block writes. name is that path joined to the directory of the block's file.
func (d Directory) Locate(written, name string) (string, error) {
	inside, err := filepath.Rel(filepath.FromSlash(d.Path), filepath.FromSlash(name))
	switch {
	case written == "" || path.IsAbs(written) || strings.ContainsAny(written, `\:`) || written[0] == '~':
		return "", errors.New("it is not a relative path")
	case d.FS == nil:
		return "", errors.New("this policy has no directory to read files from")
	case err != nil || !filepath.IsLocal(inside):
		return "", errors.New("it lies outside the policy's directory")
	}
	return filepath.ToSlash(inside), nil
}

// FileSources returns the files that the file blocks have read, as they are shipped, in no order.
func (f *Fleet) FileSources() []text.File {
	return lists.FlatMap(slices.Collect(maps.Values(f.sources)), func(source *collected) []text.File { return source.files })
}

// readSource returns the file at name, or every file below it, sorted by path. It returns nil after a fault.
func (in *installer) readSource(block *syntax.File, source *tree.Node, name string) []text.File {
	refuse := func(summary, detail string) []text.File {
		block.Fault(invalidFile, source.Pos, "%s %s", source, summary).Detail("%s", detail)
		return nil
	}
	const relative = "Name a file or a directory inside the policy, relative to this file and with forward slashes."
	inside, err := in.Locate(source.Text, name)
	switch {
	case err != nil:
		return refuse("cannot be shipped: "+err.Error(), relative)
	case in.held > maxFleetSize:
		block.Fault(diag.OverLimit, source.Pos, "the file blocks come to more than %d MiB in all", maxFleetSize>>20).
			Detail("Install large programs with the system's own packages.")
		return nil
	}
	found := in.sources[name]
	if found == nil {
		found = &collected{}
		found.err = found.add(in.FS, inside, name)
		slices.SortFunc(found.files, func(a, b text.File) int { return strings.Compare(a.Path, b.Path) })
		in.sources[name], in.held = found, in.held+found.size
	}
	switch err := found.err; {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("does not exist", relative)
	case errors.Is(err, errTooLarge):
		block.Fault(diag.OverLimit, source.Pos, "%s is too large: a file block holds at most %d MiB in %d files",
			source, maxShippedSize>>20, maxShippedFiles).Detail("Install large programs with the system's own packages.")
		return nil
	case errors.Is(err, errNotUTF8):
		return refuse("cannot be shipped: "+err.Error(), "Save it as UTF-8. The client reads Markdown in no other encoding, "+
			"and a script's line ends cannot be mended in an unknown one.")
	case err != nil:
		return refuse("cannot be shipped: "+err.Error(), relative)
	case len(found.files) == 0:
		return refuse("holds no files", relative)
	}
	in.held += len(found.files) * shipmentOverhead
	return found.files
}

// collected is a file or a directory that file blocks name. It is read once, however many do.
type collected struct {
	files             []text.File
	err               error
	size, directories int
}

// add reads a file or a directory, and records it under the path shown. fs.WalkDir would not follow links.
func (c *collected) add(from fs.FS, name, shown string) error {
	if info, err := fs.Stat(from, name); err != nil || !info.IsDir() {
		data, err := text.ReadIn(from, name)
		if errors.Is(err, text.ErrNotRegular) {
			return fmt.Errorf("%s %w", shown, err)
		}
		if c.size += len(data); err != nil || c.size > maxShippedSize || len(c.files) == maxShippedFiles {
			return cmp.Or(err, errTooLarge)
		}
		data, err = runnable(shown, data)
		c.files = append(c.files, text.File{Path: shown, Data: data})
		return err
	}
	// Links can make a few directories look like millions.
	if c.directories++; c.directories > 100*maxShippedFiles {
		return errTooLarge
	}
	entries, err := fs.ReadDir(from, name)
	for _, entry := range entries {
		if err == nil && !text.IsLitter(entry.Name()) && entry.Name() != ".git" && entry.Name() != "__pycache__" {
			err = c.add(from, path.Join(name, entry.Name()), path.Join(shown, entry.Name()))
		}
	}
	return err
}

var errNotUTF8 = errors.New("is not UTF-8")

// runnable returns the bytes to ship. Markdown and scripts lose what an editor on Windows adds, which would break a "#!" line.
func runnable(name string, saved []byte) ([]byte, error) {
	data, extension := text.UTF8(saved), strings.ToLower(path.Ext(name))
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	// UTF-16 without its byte-order mark has a NUL beside each letter.
	isScript := bytes.HasPrefix(bytes.ReplaceAll(first[:min(len(first), 8)], []byte{0}, nil), []byte("#!"))
	isArchive := isScript && !bytes.ContainsAny(first, "\r\x00") && bytes.IndexByte(rest, 0) >= 0 && len(data) == len(saved)
	if isArchive || !isScript && !slices.Contains([]string{".md", ".sh", ".bash", ".zsh"}, extension) {
		return saved, nil // an archive that unpacks itself has binary data below its script
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d of %s %w", number, name, errNotUTF8)
		}
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}
