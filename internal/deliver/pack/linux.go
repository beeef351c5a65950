package pack

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/google/rpmpack"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/lists"
)

const (
	// family starts every package's name. Each .rpm provides it and conflicts with it, so that a machine has only one.
	family     = "ccfleet-policy"
	maintainer = "ccfleet <root@localhost>"
)

// linuxPackage is what a .deb and an .rpm both say about themselves.
// Neither marks the policy as a configuration file: that would keep a local edit through an upgrade.
type linuxPackage struct {
	*Package
	name, arch, summary, revision string
	depends, conflicts            []string
}

func (p *Package) linux() linuxPackage {
	l := linuxPackage{
		Package: p, name: linuxName(p.Profile), arch: "all", summary: "Claude Code policy: " + p.Profile,
		revision: strings.TrimSpace("Revision: " + strings.ReplaceAll(cmp.Or(p.stamp.Revision, "none"), "\n", " ")),
	}
	if len(p.stamp.Programs()) > 0 {
		l.arch, l.conflicts = p.Arch, []string{dist.CLI} // the release's own package has the same paths
	}
	if p.stamp.NeedsSandbox {
		l.depends = []string{"bubblewrap", "socat"}
	}
	return l
}

// linuxName is the name of a profile's package. Debian's names have no underscore, and a profile's has no plus.
func linuxName(profile string) string { return family + "-" + strings.ReplaceAll(profile, "_", "+") }

func (l linuxPackage) rpm() (Output, error) {
	arch := map[string]string{"all": "noarch", "amd64": "x86_64", "arm64": "aarch64"}[l.arch]
	relations := func(names ...string) rpmpack.Relations {
		return lists.Map(names, func(name string) *rpmpack.Relation { return &rpmpack.Relation{Name: name} })
	}
	rpm, err := rpmpack.NewRPM(rpmpack.RPMMetaData{
		Name: l.name, Version: l.Version, Release: "1", Epoch: rpmpack.NoEpoch, Arch: arch, OS: "linux",
		Summary: l.summary, Description: l.summary + "\n" + l.revision, Packager: maintainer,
		Provides: relations(family), Requires: relations(l.depends...), Conflicts: relations(append(l.conflicts, family)...),
		Suggests:   relations("/bin/sh", "coreutils", "grep"), // so that, in a new root, they are installed before the scripts run
		Compressor: "gzip:6", BuildTime: l.Time, BuildHost: "localhost",
	})
	if err != nil {
		return Output{}, err
	}
	add := func(name string, mode uint, data []byte) {
		rpm.AddFile(rpmpack.RPMFile{Name: "/" + name, Body: data, Mode: mode, MTime: uint32(l.Time.Unix()), Owner: "root", Group: "root"})
	}
	for _, dir := range l.ownDirs() {
		add(dir, 0o40755, nil)
	}
	for _, file := range l.files {
		add(file.Path, uint(file.Mode()), file.Data)
	}
	rpm.AddPrein(string(l.render("pre")))
	rpm.AddPostin(string(l.render("post")))
	rpm.AddPreun(string(l.render("preun")))
	rpm.AddPostun(string(l.render("postun")))
	var archive bytes.Buffer
	if err := rpm.Write(&archive); err != nil {
		return Output{}, err
	}
	return Output{Data: archive.Bytes(), Name: fmt.Sprintf("%s-%s-1.%s.rpm", l.name, l.Version, arch), format: l.Format}, nil
}
