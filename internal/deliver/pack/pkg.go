package pack

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// pkgIdentifier is the same for every profile, so that Installer removes what any earlier package had and this one has not.
const pkgIdentifier = "ccfleet.policy"

// writePkg runs Apple's pkgbuild if it is at hand, and otherwise leaves its input with a script that runs it.
func (p *Package) writePkg(out string) (written, next string, err error) {
	p.files = append(p.files, result.File{Path: path.Join(dist.HomeDir(p.stamp.System), "uninstall"), Executable: true})
	p.files[len(p.files)-1].Data = p.render("uninstall")
	folder := []result.File{
		{Path: "build-pkg", Data: p.render("build-pkg"), Executable: true},
		{Path: "scripts/preinstall", Data: p.render("preinstall"), Executable: true},
		{Path: "scripts/postinstall", Data: p.render("postinstall"), Executable: true},
	}
	// Installer may place files in any order, so preinstall first installs its own copy of the programs that the policy runs.
	cli, stamp := dist.ProgramPath(p.stamp.System, dist.CLI), dist.StampPath(p.stamp.System)
	for i, file := range p.files {
		folder = append(folder, result.File{Path: "payload/" + file.Path, Data: file.Data, Executable: file.Executable})
		if !p.isPolicy(file) && !slices.Contains([]string{cli, stamp}, file.Path) && i < len(p.files)-1 {
			folder = append(folder, result.File{Path: "scripts/first/" + file.Path, Data: file.Data, Executable: file.Executable})
		}
	}
	if _, err := exec.LookPath("pkgbuild"); err != nil {
		return out, "on a Mac, in that folder: sh build-pkg, which runs " + p.pkgbuild() + " " + p.pkgName(), writeFolder(out, folder)
	}

	scratch, err := os.MkdirTemp("", "ccfleet-package")
	if err != nil {
		return "", "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := writeTree(scratch, folder); err != nil {
		return "", "", err
	}
	if output, err := exec.Command("sh", filepath.Join(scratch, "build-pkg")).CombinedOutput(); err != nil {
		return "", "", fmt.Errorf("pkgbuild: %w\n%s", err, output)
	}
	data, err := os.ReadFile(filepath.Join(scratch, p.pkgName()))
	if err != nil {
		return "", "", err
	}
	written, err = writeFile(out, p.pkgName(), data)
	return written, "", err
}

func (p *Package) pkgName() string { return family + "-" + p.Profile + "-" + p.Arch + ".pkg" }

// pkgbuild returns the command, less its output. The version and the profile's name are safe in a shell.
func (p *Package) pkgbuild() string {
	return "pkgbuild --root payload --scripts scripts --install-location / --ownership recommended --identifier " +
		pkgIdentifier + " --version " + p.Version
}
