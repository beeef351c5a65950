//go:build unix

package verify

import (
	"io/fs"
	"syscall"
)

func ownerOf(info fs.FileInfo) (user uint32, known bool) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Uid, true
	}
	return 0, false
}
