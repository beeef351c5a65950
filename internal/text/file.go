package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFileSize is the most bytes that a source or a settings file may have, whether ccfleet reads it or writes it.
	MaxFileSize = 4 << 20
	// MaxWrapped is that limit for settings in a property list or a .reg file, which spell them at greater length.
	MaxWrapped = 4 * MaxFileSize
	// MaxRead is where reading stops. The parsers' own limits are lower, and refuse the file with a position.
	MaxRead = 2 * MaxWrapped
	// StandardInput is its name on a command line.
	StandardInput = "-"
)

// File is an input file as it was saved.
type File struct {
	Path string
	Data []byte
}

// ErrNotRegular is the error for a directory, a pipe or a device where a file belongs. It continues the file's name.
var ErrNotRegular = errors.New("is not a regular file")

// WithoutPath drops the path from a file system's error, for a message that names the file in its own way.
func WithoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// ReadIn is ReadFile for a file system.
func ReadIn(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	return readAll(files.Open(name))
}

// ReadFile reads up to MaxRead bytes. It refuses a pipe or a device, which could keep the caller waiting.
func ReadFile(path string) (File, error) {
	if info, err := os.Stat(path); err != nil {
		return File{}, err
	} else if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s %w", path, ErrNotRegular)
	}
	return readPath(path)
}

// IsStream reports whether a name is StandardInput or a pipe, which can be read once and never rewritten.
func IsStream(name string) bool {
	info, err := os.Stat(name)
	return name == StandardInput || name == "/dev/stdin" || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// ReadNamed is ReadFile for a name that a person gave, which may be a stream too.
func ReadNamed(name string) (File, error) {
	switch {
	case !IsStream(name):
		return ReadFile(name)
	case name != StandardInput && name != "/dev/stdin":
		return readPath(name)
	case inputTaken.Swap(true):
		return File{}, errors.New("standard input is named twice, and can be read only once")
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, MaxRead))
	return File{Path: ShownName(StandardInput), Data: data}, err
}

var inputTaken atomic.Bool

// IsLitter reports whether a file's name is one that file managers leave in a directory, or that only git reads there.
func IsLitter(name string) bool {
	return strings.HasPrefix(name, "._") || slices.Contains([]string{
		".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini", ".gitattributes", ".gitignore", ".gitkeep",
	}, name)
}

// ShownName returns what messages call an input.
func ShownName(name string) string {
	if name == StandardInput {
		return "standard input"
	}
	return name
}

func readPath(path string) (File, error) {
	data, err := readAll(os.Open(path))
	return File{Path: filepath.ToSlash(path), Data: data}, err
}

func readAll(file fs.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxRead))
	return data, errors.Join(err, file.Close())
}

// Decode returns a file's text as UTF-8 with no byte-order mark and LF line ends.
// Invalid UTF-8 is kept, so that the parser can report its position.
func Decode(data []byte) []byte {
	if data = UTF8(data); bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return []byte(lineEnds.Replace(string(data)))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UTF8 is Decode with the line ends left as they are.
func UTF8(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder fails
	return decoded
}
