package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var noPrograms = diag.Define("no-programs", diag.Warning)

// installer is what an install script needs to know. The names of profiles and shipped files are safe in any quoting, and
// no line of a JSON file can end a here-document or a here-string: each starts with a space or a brace.
type installer struct {
	dist.Stamp
	Registry    string // the settings as one line, for Windows
	StampSHA256 string // empty if the build has no stamps
}

// installer returns the data for the target's install scripts. The settings must have been written already.
func (o *output) installer() installer {
	i := installer{Stamp: o.stamp(o.system())}
	if o.release.Stamped() {
		i.StampSHA256 = dist.Digest(i.Encode())
	}
	if i.NeedsGuard && len(o.release.Programs) > 0 && !i.HasGuard() {
		// With no position, all the profiles share one finding.
		o.Add(noPrograms, tree.Pos{}, "the build's programs have no guard for %s", o.system().Name()).
			Detail("On that system the install script will ask for one, and no package can be made. Add %s to the programs' directory.",
				dist.Program{Name: dist.Guard, System: o.system(), Arch: "ARCH"}.Path()[len(dist.ProgramsDir)+1:])
	}
	return i
}

// HasGuard reports whether the build carries the guard.
func (i installer) HasGuard() bool { return len(i.Find(dist.ProgramPath(i.System, dist.Guard))) > 0 }

// Keep returns the shell functions that keep and restore the files that an installation replaces.
func (installer) Keep() string { return dist.KeepScript }

// Listing returns the programs and files as JSON in ASCII.
func (i installer) Listing() string {
	data, _ := json.MarshalIndent(map[string][]result.InstalledFile{ // strings and booleans always encode
		"programs": append([]result.InstalledFile{}, i.Programs()...), "files": append([]result.InstalledFile{}, i.Shipped()...),
	}, "", "  ")
	return string(asciiJSON(data))
}

// asciiJSON respells JSON in ASCII, which survives every code page between here and the client.
func asciiJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' }) {
		return data
	}
	var out []byte
	for _, unit := range utf16.Encode(bytes.Runes(data)) {
		if unit > '~' {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return out
}
