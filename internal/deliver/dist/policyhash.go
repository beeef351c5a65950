package dist

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/text"
)

// SettingsDigests is the managed settings of one profile on one system.
type SettingsDigests struct {
	Profile string
	System  catalog.System
	// SHA256 is the digest of the file, and Hash what the client's telemetry reports of it, or "" if that cannot be predicted.
	SHA256, Hash string
}

// SettingsDigests returns each profile's settings for every system. A system with no file of its own has that of Linux.
func (b Stored) SettingsDigests() (policies []SettingsDigests, err error) {
	files, profiles := map[string]Entry{}, map[string]bool{}
	for _, entry := range b.Manifest.Files {
		if !isPolicy(entry.Profile, entry.Path) {
			continue
		}
		if entry.PolicySHA256 == "" { // an earlier release may have written the manifest
			data, err := b.read(entry)
			if err != nil {
				return nil, err
			}
			settings, _ := settingsfile.ReadJSON(text.File{Path: entry.Path, Data: data}, catalog.Managed)
			entry.PolicySHA256 = catalog.PolicyHash(settings)
		}
		files[entry.Path], profiles[entry.Profile] = entry, true
	}
	for _, profile := range slices.Sorted(maps.Keys(profiles)) {
		for _, system := range catalog.Systems {
			if file := cmp.Or(files[policyPath(profile, system)], files[policyPath(profile, catalog.Linux)]); file.Path != "" {
				policies = append(policies, SettingsDigests{profile, system, file.SHA256, file.PolicySHA256})
			}
		}
	}
	return policies, nil
}

func policyPath(profile string, system catalog.System) string {
	return path.Join(SystemDir(profile, system), catalog.ManagedFile)
}

func isPolicy(profile, file string) bool {
	return slices.ContainsFunc(catalog.Systems, func(system catalog.System) bool { return file == policyPath(profile, system) })
}
