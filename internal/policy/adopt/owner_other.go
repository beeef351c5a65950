//go:build !unix

package adopt

// actAsOwner has nothing to do where a new file inherits its directory's access list.
func actAsOwner(path string) (string, error) { return path, nil }
