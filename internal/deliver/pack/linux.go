package pack

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	"github.com/goreleaser/nfpm/v2/rpm"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// family is provided by the package of every profile, so that a machine has only one.
const family = "ccfleet-policy"

func (p *Package) writeLinux(out string) (string, error) {
	scratch, err := os.MkdirTemp("", "ccfleet-package")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var staged []result.File
	stage := func(data []byte) string { // nfpm reads only from files
		staged = append(staged, result.File{Path: strconv.Itoa(len(staged)), Data: data})
		return filepath.Join(scratch, staged[len(staged)-1].Path)
	}
	info := nfpm.WithDefaults(p.describe(stage))
	if err := writeTree(scratch, staged); err != nil {
		return "", err
	}
	var packager nfpm.Packager = deb.Default
	if p.Format == "rpm" {
		packager = rpm.DefaultRPM
	}
	var archive bytes.Buffer
	if err := packager.Package(info, &archive); err != nil {
		return "", err
	}
	data := archive.Bytes()
	if p.Format == "deb" {
		if data, err = p.inOrder(data); err != nil {
			return "", err
		}
	}
	return writeFile(out, packager.ConventionalFileName(info), data)
}

// linuxName is the name of a profile's package. Debian's names have no underscore, and a profile's has no plus.
func linuxName(profile string) string { return family + "-" + strings.ReplaceAll(profile, "_", "+") }

func (p *Package) describe(stage func([]byte) string) *nfpm.Info {
	info := &nfpm.Info{
		Name: linuxName(p.Profile), Arch: p.Arch, Platform: "linux",
		Version: p.Version, VersionSchema: "none", MTime: p.Time, DisableGlobbing: true,
		Section: "admin", Priority: "optional", Maintainer: "ccfleet <root@localhost>",
		Description: "Claude Code policy: " + p.Profile + "\nRevision: " + cmp.Or(p.stamp.Revision, "none"),
	}
	info.Provides, info.Conflicts = []string{family}, []string{family}
	if len(p.stamp.Programs()) > 0 {
		info.Conflicts = append(info.Conflicts, dist.CLI) // the release's own package has the same paths
	} else {
		info.Arch = "all"
	}
	if p.stamp.NeedsSandbox {
		info.Depends = []string{"bubblewrap", "socat"}
	}
	for _, dir := range p.ownDirs() {
		info.Contents = append(info.Contents, &files.Content{Destination: "/" + dir, Type: files.TypeDir})
	}
	// The policy is no configuration file in the package manager's sense: that would keep a local edit through an upgrade.
	for _, file := range p.files {
		info.Contents = append(info.Contents, &files.Content{
			Source: stage(file.Data), Destination: "/" + file.Path, FileInfo: &files.ContentFileInfo{Mode: file.Mode()},
		})
	}
	if p.Format == "rpm" {
		info.RPM.BuildHost, info.RPM.Compression, info.Scripts.PreRemove = "localhost", "gzip:6", stage(p.render("preun"))
		return info
	}
	info.Replaces, info.Deb.Compression = slices.Clone(info.Conflicts), "none" // inOrder compresses it
	// dpkg puts one package in another's place only if it replaces that by its real name, and Provides follows Conflicts.
	info.Provides, info.Deb.Fields = nil, map[string]string{"Provides": family}
	for _, other := range p.build.Profiles() {
		if other != p.Profile && p.build.HasStamp(other, p.stamp.System) {
			info.Replaces = append(info.Replaces, linuxName(other))
		}
	}
	if p.stamp.NeedsSandbox {
		info.Scripts.PostInstall, info.Scripts.PostRemove = stage(p.render("postinst")), stage(p.render("postrm"))
	}
	return info
}
