package settingsfile

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/windows/registry"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// ThisRoot is the drive of the client's own paths, whichever is current.
const ThisRoot = `C:\`

// ThisRegistry returns the policy under HKLM, or nil if there is none.
func ThisRegistry() (*text.File, error) {
	const path = `HKLM\` + catalog.RegistryKey
	var settings string
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, catalog.RegistryKey, registry.QUERY_VALUE|registry.WOW64_64KEY)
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
	return &text.File{Path: path, Data: []byte(settings)}, nil
}
