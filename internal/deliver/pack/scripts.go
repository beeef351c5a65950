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
	Options
	Stem, Keep               string
	AppArmor                 string // empty if the policy has no sandbox
	Managed, Settings, Stamp string
	Replaced                 []string // the files that a machine may have had before
	Files, Dirs              []string // in the order of removal
}

func (p *Package) render(name string) []byte {
	s := script{
		Options: p.Options, Stem: p.stem(), Keep: dist.KeepScript, Managed: p.stamp.System.ManagedDirectory(),
		Settings: p.stamp.SettingsPath(), Stamp: dist.StampPath(p.stamp.System), Dirs: p.ownDirs(),
	}
	if p.stamp.NeedsSandbox {
		s.AppArmor = dist.AppArmorScript
	}
	for _, file := range p.stamp.Digests {
		s.Replaced = append(s.Replaced, file.Path)
	}
	s.Replaced = slices.Compact(s.Replaced) // a program is listed for each processor
	slices.Reverse(s.Dirs)
	for _, file := range slices.Backward(p.files) {
		s.Files = append(s.Files, file.Path)
	}
	return scripts(name, s)
}
