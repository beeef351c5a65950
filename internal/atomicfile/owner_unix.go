//go:build unix

package atomicfile

import (
	"io/fs"
	"syscall"
)

// OwnerOf returns the numbers of a file's user and group, if its file system has them.
func OwnerOf(info fs.FileInfo) (user, group int, known bool) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Uid), int(stat.Gid), true
	}
	return 0, 0, false
}
