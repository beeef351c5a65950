// Package settingsfile finds, reads and rewrites the client's own files: JSON, property lists and .reg exports.
package settingsfile

import (
	"path"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Read reads a settings file: a .plist, .mobileconfig or .reg file by its name, and any other with ReadJSON.
func Read(file text.File, scope catalog.Scope) (*tree.Node, diag.List) {
	if read := mdmReader(file); read != nil {
		return read(file)
	}
	return ReadJSON(file, scope)
}

// IsJSON reports whether Read takes the file for JSON.
func IsJSON(file text.File) bool { return mdmReader(file) == nil }

func mdmReader(file text.File) func(text.File) (*tree.Node, diag.List) {
	switch strings.ToLower(path.Ext(file.Path)) {
	case ".plist", ".mobileconfig":
		return readPlist
	case ".reg":
		return readRegistry
	}
	return nil
}

func refuseSize(faults *diag.List, path string, limit int) {
	faults.Add(diag.OverLimit, tree.Pos{File: path, Line: 1, Column: 1}, "the file is larger than %d MiB", limit>>20).
		Detail("No settings file comes near that. Check that this is one.")
}
