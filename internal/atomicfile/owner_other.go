//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file inherits its directory's access list.
func keepOwner(*os.File, fs.FileInfo) error { return nil }
