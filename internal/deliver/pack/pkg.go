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

// pkg runs Apple's pkgbuild and productbuild if they are at hand, and otherwise leaves their input with a script that runs them.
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
		if !p.stamp.IsPolicy(file.Path) && !slices.Contains([]string{cli, stamp}, file.Path) && i < len(p.files)-1 {
			folder = append(folder, result.File{Path: "scripts/first/" + file.Path, Data: file.Data, Executable: file.Executable})
		}
	}
	if _, err := exec.LookPath("pkgbuild"); err != nil {
		const next = "on a Mac, in that folder: sh build-pkg, which runs pkgbuild and productbuild; to sign, add --sign NAME"
		return Output{folder: folder, Next: next, Name: p.stem() + "-pkg"}, nil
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
		return Output{}, fmt.Errorf("build-pkg: %w\n%s", cmp.Or(context.Cause(ctx), err), output)
	}
	data, err := os.ReadFile(filepath.Join(scratch, p.stem()+".pkg"))
	return Output{Data: data, Name: p.stem() + ".pkg", format: p.Format}, cmp.Or(err, context.Cause(ctx))
}

// stem starts the names of what is made for macOS and Windows. Like the version, it is safe in a shell.
func (p *Package) stem() string { return family + "-" + p.Profile + "-" + p.Arch }
