//go:build !windows

package settingsfile

import "github.com/ccfleet/ccfleet/internal/text"

// ThisRoot is where the client's own paths start.
const ThisRoot = "/"

// ThisRegistry has nothing to read on this system.
func ThisRegistry() (*text.File, error) { return nil, nil }
