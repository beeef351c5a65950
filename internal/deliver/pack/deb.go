package pack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// deb keeps the files in the order of installation. dpkg installs them in the archive's order and removes them
// in the reverse, so the guard is there whenever the policy is.
func (l linuxPackage) deb() (Output, error) {
	var sums []byte
	for _, file := range l.files {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(file.Data), file.Path)
	}
	metadata := []result.File{{Path: "control", Data: l.control()}, {Path: "md5sums", Data: sums}}
	for _, script := range []string{"preinst", "postinst", "postrm"} {
		metadata = append(metadata, result.File{Path: script, Data: l.render(script), Executable: true})
	}
	control, controlErr := l.tarball(nil, metadata)
	data, dataErr := l.tarball(slices.Sorted(slices.Values(append(l.ownDirs(), l.sharedDirs()...))), l.files)
	if err := cmp.Or(controlErr, dataErr); err != nil {
		return Output{}, err
	}
	// A .deb is an ar archive: each member has a header of fixed columns, and is padded to an even length.
	deb := []byte("!<arch>\n")
	for _, member := range []result.File{
		{Path: "debian-binary", Data: []byte("2.0\n")}, {Path: "control.tar.gz", Data: control}, {Path: "data.tar.gz", Data: data},
	} {
		deb = fmt.Appendf(deb, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s",
			member.Path, l.Time.Unix(), 0, 0, 0o100644, len(member.Data), member.Data, strings.Repeat("\n", len(member.Data)%2))
	}
	return Output{Data: deb, Name: fmt.Sprintf("%s_%s_%s.deb", l.name, l.Version, l.arch), format: l.Format}, nil
}

// control returns the package's control file. dpkg puts one profile's package in another's place only if it
// replaces that one by its real name, and only if Provides comes after Conflicts.
//
// apt must not see that profiles conflict, or it removes one before it unpacks the other, and the host has no policy meanwhile.
// dpkg reads NAME:any as NAME. To apt it is a name that only packages with "Multi-Arch: allowed" have.
// For the same reason a .deb does not provide the family's name, with which earlier releases' packages plainly conflict.
func (l linuxPackage) control() (control []byte) {
	const provided = "ccfleet-profile"
	conflicts := append([]string{provided + ":any", family + ":any"}, l.conflicts...)
	replaces, size := slices.Clone(l.conflicts), 0
	for _, other := range l.build.Profiles() {
		if other != l.Profile && l.build.HasStamp(other, l.stamp.System) {
			replaces = append(replaces, linuxName(other))
		}
	}
	for _, file := range l.files {
		size += len(file.Data)
	}
	for _, field := range [][2]string{
		{"Package", l.name}, {"Version", l.Version}, {"Section", "admin"}, {"Priority", "optional"}, {"Architecture", l.arch},
		{"Maintainer", maintainer}, {"Installed-Size", strconv.Itoa(size / 1024)}, {"Replaces", strings.Join(replaces, ", ")},
		{"Depends", strings.Join(l.depends, ", ")}, {"Conflicts", strings.Join(conflicts, ", ")},
		{"Description", l.summary + "\n " + l.revision}, {"Provides", provided},
	} {
		if field[1] != "" {
			control = fmt.Appendf(control, "%s: %s\n", field[0], field[1])
		}
	}
	return control
}

// tarball returns a gzipped archive of the directories and then the files. dpkg reads GNU's form of long names, and not PAX.
func (l linuxPackage) tarball(dirs []string, files []result.File) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	var failure error
	add := func(kind byte, name string, mode fs.FileMode, data []byte) {
		headerErr := archive.WriteHeader(&tar.Header{
			Typeflag: kind, Name: "./" + name, Mode: int64(mode), Size: int64(len(data)),
			Uname: "root", Gname: "root", ModTime: l.Time, Format: tar.FormatGNU,
		})
		_, err := archive.Write(data)
		failure = cmp.Or(failure, headerErr, err)
	}
	for _, dir := range dirs {
		add(tar.TypeDir, dir+"/", 0o755, nil)
	}
	for _, file := range files {
		add(tar.TypeReg, file.Path, file.Mode(), file.Data)
	}
	failure = cmp.Or(failure, archive.Close(), compressor.Close())
	return out.Bytes(), failure
}
