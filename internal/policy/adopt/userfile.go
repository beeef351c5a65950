package adopt

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

// MergeOptions say where a snippet is merged, and how.
type MergeOptions struct {
	// Into is the person's settings file, which need not exist.
	Into string
	// DryRun writes nothing. Overwrite lets the snippet's value win where both set one.
	DryRun, Overwrite bool
	// Fails says whether the findings stop the merge.
	Fails func(diag.List) bool
}

// MergeUser merges a snippet into a person's settings file, and keeps the old file as a backup.
// When root merges into someone's home, the process becomes that person for good.
func MergeUser(snippet text.File, options MergeOptions) (result.UserMerge, error) {
	m := result.UserMerge{File: options.Into}
	path, err := actAsOwner(m.File)
	if err != nil {
		return m, err
	}
	// The client, or another merge, may save the file at any moment. The merge then starts again from what was saved.
	for range 10 {
		own, err := text.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
		merged, findings := MergeSnippet(snippet, text.File{Path: filepath.ToSlash(m.File), Data: own.Data}, options.Overwrite)
		m.Before, m.After, m.Diagnostics = own.Data, merged, findings.Merged()
		if m.Changed = !options.Fails(m.Diagnostics) && !bytes.Equal(m.After, m.Before); !m.Changed || options.DryRun {
			return m, nil
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return m, err
		}
		backup, err := atomicfile.Update(path, m.Before, m.After, 0o600)
		if backup != "" {
			m.Backup = filepath.Join(filepath.Dir(m.File), filepath.Base(backup))
		}
		if !errors.Is(err, atomicfile.ErrChanged) {
			return m, err
		}
	}
	return m, atomicfile.ErrChanged
}
