package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/text"
)

// mostRead bounds what is read for one file block. The compiler's own limit is lower, and refuses the block with its position.
const mostRead = 2 * text.MaxRead

var errOutside = errors.New("it lies outside the policy's directory")

// filesIn returns the reader of the files that the policy in dir ships, or nil for a stream. It follows no link out of that directory.
func filesIn(dir string) func(string) ([]compiler.Source, error) {
	if text.IsStream(dir) {
		return nil
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	return func(name string) ([]compiler.Source, error) {
		inside, err := filepath.Rel(dir, filepath.FromSlash(name))
		if err != nil || !filepath.IsLocal(inside) {
			return nil, errOutside
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		var found shippedFiles
		err = errors.Join(found.add(root.FS(), filepath.ToSlash(inside), name), root.Close())
		return found.all, err
	}
}

// shippedFiles collects the source of one file block.
type shippedFiles struct {
	all  []compiler.Source
	size int
}

// keep adds a file. Even an empty one counts towards the limit, so that a huge tree ends too.
func (s *shippedFiles) keep(name string, data []byte) {
	s.all, s.size = append(s.all, compiler.Source{Path: name, Data: data}), s.size+len(data)+4096
}

func (s *shippedFiles) full() bool { return s.size > mostRead }

// add takes a path in the policy's directory, and the path to show for it. A loop of links ends at the system's limit on them.
func (s *shippedFiles) add(policy fs.FS, name, shown string) error {
	info, err := fs.Stat(policy, name)
	switch {
	case err != nil || s.full():
		return err
	case info.IsDir():
		entries, err := fs.ReadDir(policy, name)
		for _, entry := range entries {
			if err == nil {
				err = s.add(policy, path.Join(name, entry.Name()), path.Join(shown, entry.Name()))
			}
		}
		return err
	case !info.Mode().IsRegular():
		return errors.New(shown + " is not a regular file")
	}
	file, err := policy.Open(name)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(file, text.MaxRead))
	s.keep(shown, data)
	return errors.Join(err, file.Close())
}
