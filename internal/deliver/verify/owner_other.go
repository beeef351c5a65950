//go:build !unix

package verify

import "io/fs"

// ownerOf knows no owner where files have access lists instead.
func ownerOf(fs.FileInfo) (user uint32, known bool) { return 0, false }
