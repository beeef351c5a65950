package pack

import (
	"bytes"
	"path"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// intune lays out the folder as install.ps1 expects it. The policy is in that script.
func (p *Package) intune() (Output, error) {
	var folder []result.File
	for _, name := range []string{"install.ps1", "detect.ps1", "remove.ps1"} {
		script, err := p.build.Read(path.Join(dist.SystemDir(p.Profile, p.stamp.System), name))
		if err != nil {
			return Output{}, err
		}
		folder = append(folder, result.File{Path: name, Data: script})
	}
	generated := []string{"README.md"}
	if p.has(dist.CLI) {
		generated = append(generated, "compliance.ps1", "compliance.json")
	}
	for _, name := range generated {
		folder = append(folder, result.File{Path: name, Data: bytes.ReplaceAll(p.render(name), []byte("\n"), []byte("\r\n"))})
	}
	for _, file := range p.files {
		if p.stamp.IsPolicy(file.Path) || path.Dir(file.Path) == dist.HomeDir(p.stamp.System) {
			file.Path = path.Base(file.Path)
		} else {
			file.Path = "files/" + file.Path
		}
		folder = append(folder, file)
	}
	const next = "on Windows: IntuneWinAppUtil -c FOLDER -s install.ps1 -o OUTPUT; the folder's README.md has the app's settings"
	return Output{folder: folder, Next: next, Name: p.stem() + "-intune"}, nil
}
