package result

import "io/fs"

// Compilation is the outcome of a compilation.
type Compilation struct {
	// Files are sorted by path. There are none if any finding is an error.
	Files       []File
	Diagnostics []Diagnostic
}

// File is an output file.
type File struct {
	// Path is slash-separated, below the output directory.
	Path string
	Data []byte
	// Profile is the one that the file belongs to. It is empty if profiles share the file.
	Profile    string
	Executable bool
	// PolicyHash is what the client's telemetry reports of a system's managed settings, where that can be predicted.
	PolicyHash string
}

// Mode returns the file's permissions.
func (file File) Mode() fs.FileMode {
	if file.Executable {
		return 0o755
	}
	return 0o644
}
