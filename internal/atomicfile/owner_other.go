//go:build !unix

package atomicfile

import "io/fs"

// OwnerOf knows no owner on systems whose files have access lists instead.
func OwnerOf(fs.FileInfo) (user, group int, known bool) { return 0, 0, false }
