// Package profiles embeds the starter profiles that `ccfleet init` writes.
package profiles

import (
	"embed"
	"io/fs"
)

//go:embed *.hcl
var starters embed.FS

// Starters returns the starter profiles' files.
func Starters() fs.FS { return starters }
