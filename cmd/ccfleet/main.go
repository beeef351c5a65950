// Command ccfleet compiles HCL profiles into the files that a fleet needs to run Claude Code under policy.
package main

import (
	"os"

	"github.com/ccfleet/ccfleet/internal/cli"
)

// release is the version, which the linker sets in a release.
var release string

func main() { os.Exit(cli.Main(release)) }
