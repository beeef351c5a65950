package pack

import (
	"embed" // for the templates
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/lists"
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
	// The stamp lists a program once for each processor.
	s.Replaced = slices.Compact(lists.Map(p.stamp.Digests, func(file result.InstalledFile) string { return file.Path }))
	s.Files = lists.Map(p.files, func(file result.File) string { return file.Path })
	slices.Reverse(s.Files)
	slices.Reverse(s.Dirs)
	return scripts(name, s)
}
