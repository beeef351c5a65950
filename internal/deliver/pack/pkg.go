package pack

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// pkgIdentifier is the same for every profile, so that Installer removes what any earlier package had and this one has not.
const pkgIdentifier = "ccfleet.policy"

// pkg runs Apple's pkgbuild if it is at hand, and otherwise leaves its input with a script that runs it.
func (p *Package) pkg() (Output, error) {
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
		return Output{folder: folder, Next: "on a Mac, in that folder: sh build-pkg, which runs " + p.pkgbuild() + " " + p.pkgName()}, nil
	}

	ctx, stop := atomicfile.Interruptible()
	defer stop()
	scratch, err := os.MkdirTemp("", "ccfleet-package")
	if err != nil {
		return Output{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := writeTree(scratch, folder); err != nil {
		return Output{}, err
	}
	build := exec.CommandContext(ctx, "sh", filepath.Join(scratch, "build-pkg"))
	build.WaitDelay = time.Second // a child of pkgbuild may outlive it, and keep the pipe open
	if output, err := build.CombinedOutput(); err != nil {
		return Output{}, fmt.Errorf("pkgbuild: %w\n%s", cmp.Or(context.Cause(ctx), err), output)
	}
	data, err := os.ReadFile(filepath.Join(scratch, p.pkgName()))
	return Output{Data: data, name: p.pkgName(), format: p.Format}, cmp.Or(err, context.Cause(ctx))
}

func (p *Package) pkgName() string { return family + "-" + p.Profile + "-" + p.Arch + ".pkg" }

// pkgbuild returns the command, less its output. The version and the profile's name are safe in a shell.
func (p *Package) pkgbuild() string {
	return "pkgbuild --root payload --scripts scripts --install-location / --ownership recommended --identifier " +
		pkgIdentifier + " --version " + p.Version
}
