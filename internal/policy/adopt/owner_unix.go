//go:build unix

package adopt

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// actAsOwner protects root when it merges into someone's home, where that person could have put a link to any file.
// At the first directory on the path that root does not own, the process moves there and becomes its owner for good.
// It returns the path from the new working directory.
func actAsOwner(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil || os.Geteuid() != 0 {
		return path, err
	}
	for i, r := range absolute {
		if r != '/' || i == 0 {
			continue
		}
		info, err := os.Stat(absolute[:i])
		if err != nil {
			return path, nil //nolint:nilerr // the rest is yet to be made, and its write reports any fault
		}
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return strings.TrimPrefix(absolute[i:], "/"),
				cmp.Or(os.Chdir(absolute[:i]), syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
		}
	}
	return path, nil
}
