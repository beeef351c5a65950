package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFileSize is the most bytes that a source or a settings file may have.
	MaxFileSize = 1 << 20
	// MaxRead is where reading stops. The parsers' own limits are lower, and refuse the file with a position.
	MaxRead = 8 << 20
)

// File is an input file as it was saved.
type File struct {
	Path string
	Data []byte
}

// ReadFile reads up to MaxRead bytes. It refuses a pipe or a device, which could keep the caller waiting.
func ReadFile(path string) (File, error) {
	if info, err := os.Stat(path); err != nil {
		return File{}, err
	} else if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxRead))
	return File{Path: filepath.ToSlash(path), Data: data}, errors.Join(err, file.Close())
}

// Decode returns a file's text as UTF-8 with no byte-order mark and LF line ends.
// Invalid UTF-8 is kept, so that the parser can report its position.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder fails
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}
