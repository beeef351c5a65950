package pack

import (
	"embed" // for the templates
	"slices"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

//go:embed scripts.tmpl
var scriptFiles embed.FS

var scripts = dist.Templates(scriptFiles, "*.tmpl")

// script is what the templates may use.
type script struct {
	Profile, Arch, AppArmor       string
	Settings, Stamp               string
	Pkgbuild, PkgName, Identifier string
	Files, Dirs                   []string // in the order of removal
}

func (p *Package) render(name string) []byte {
	s := script{
		Profile: p.Profile, Arch: p.Arch, AppArmor: dist.AppArmorScript,
		Settings: p.stamp.SettingsPath(), Stamp: dist.StampPath(p.stamp.System),
		Pkgbuild: p.pkgbuild(), PkgName: p.pkgName(), Identifier: pkgIdentifier, Dirs: p.ownDirs(),
	}
	slices.Reverse(s.Dirs)
	for _, file := range slices.Backward(p.files) {
		s.Files = append(s.Files, file.Path)
	}
	return scripts(name, s)
}
