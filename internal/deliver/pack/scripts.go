package pack

import (
	"bytes"
	_ "embed" // for the templates
	"slices"
	"strings"
	"text/template"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

//go:embed scripts.tmpl
var scripts string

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
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	var out bytes.Buffer
	templates := template.Must(template.New("").Funcs(template.FuncMap{"shellWord": quote}).Parse(scripts))
	if err := templates.ExecuteTemplate(&out, name, s); err != nil {
		panic(err) // the templates are ours, and the tests render each
	}
	return out.Bytes()
}
