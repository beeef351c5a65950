package main

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/windows/registry"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/platform"
)

// thisRoot is the drive of the client's own paths, whichever is current.
const thisRoot = `C:\`

// thisRegistry returns the policy under HKLM, or nil if there is none.
func thisRegistry() (*compiler.Source, error) {
	const path = `HKLM\` + platform.RegistryKey
	var settings string
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, platform.RegistryKey, registry.QUERY_VALUE|registry.WOW64_64KEY)
	if err == nil {
		settings, _, err = key.GetStringValue("Settings")
		err = cmp.Or(err, key.Close())
	}
	switch {
	case errors.Is(err, registry.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &compiler.Source{Path: path, Data: []byte(settings)}, nil
}
