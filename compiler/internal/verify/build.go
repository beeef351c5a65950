package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/dist"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// document is a file of settings. Its value is nil if it is absent or does not parse.
type document struct {
	text.File
	value *tree.Node
}

func (d document) view() *client.View { return client.ManagedView(client.AnySystem, d.value) }

// build is what a profile installs on one system.
type build struct {
	settings, mcp document
	sha256        string
	view          *client.View
}

func readBuild(dir fs.FS, profile string, system client.System) (build, error) {
	manifest, err := dist.ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return build{}, fmt.Errorf("the build has no %s; name a directory that ccfleet compile wrote", dist.ManifestName)
	} else if err != nil {
		return build{}, err
	}
	digests := map[string]string{}
	var profiles []string
	for _, entry := range manifest.Files {
		if digests[entry.Path] = entry.SHA256; entry.Path == path.Join(entry.Profile, client.ManagedFile) {
			profiles = append(profiles, entry.Profile)
		}
	}
	if !slices.Contains(profiles, profile) {
		return build{}, fmt.Errorf("the build has no profile %q. %s", profile, text.Suggest(profile, profiles))
	}
	files := profile
	if system == client.Windows {
		files += "/windows"
	}
	settings, mcp := path.Join(files, client.ManagedFile), path.Join(files, client.ServersFile)
	b := build{sha256: digests[settings]}
	if b.sha256 == "" {
		return b, fmt.Errorf(`profile %q was not compiled for Windows; add "windows" to its targets`, profile)
	}
	if b.settings, err = readBuilt(dir, settings, b.sha256); err == nil && digests[mcp] != "" {
		b.mcp, err = readBuilt(dir, mcp, digests[mcp])
	}
	b.view = client.ManagedView(system, b.settings.value)
	return b, err
}

// readBuilt accepts a file whose line ends a checkout has converted.
func readBuilt(dir fs.FS, name, sha256 string) (document, error) {
	data, err := fs.ReadFile(dir, name)
	if err != nil {
		return document{}, fmt.Errorf("the build's %s: %w", name, cause(err))
	}
	built := document{File: text.File{Path: name, Data: text.Decode(data)}}
	if dist.Digest(built.Data) != sha256 {
		return built, fmt.Errorf("the build's %s does not match its manifest; compile again", name)
	}
	value, faults := settingsfile.ReadJSON(built.File, client.Managed)
	if built.value = value; value == nil {
		return built, fmt.Errorf("the build's %s: %s", name, faults[0].Summary)
	}
	return built, nil
}
