// Package profiles embeds the starter profiles that `ccfleet init` writes.
package profiles

import (
	"embed"
	"io/fs"
)

//go:embed *.hcl approved
var starters embed.FS

// Starters returns the starter profiles' files, with the approved fragments in a directory of their own.
func Starters() fs.FS { return starters }
