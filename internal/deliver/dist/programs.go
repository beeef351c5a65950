package dist

import (
	"bytes"
	"debug/buildinfo"
	_ "embed" // for the script
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// ProgramsDir holds the programs in the output directory. No profile can have its name.
const ProgramsDir = "_programs"

// The programs' names, without the ".exe" that they have on Windows.
const (
	Guard = "ccfleet-guard"
	CLI   = "ccfleet"
)

// Archs are the processors that the client runs on, by Go's names.
var Archs = []string{"amd64", "arm64"}

// Program is the guard or ccfleet, built for one kind of machine.
type Program struct {
	Name   string
	System catalog.System
	Arch   string
	Data   []byte
	SHA256 string
}

// Release is what a build carries besides its policy. A build with a revision or any program has stamps.
type Release struct {
	Programs []Program // sorted by path
	Revision string
}

// Stamped reports whether the build has stamps.
func (r Release) Stamped() bool { return len(r.Programs) > 0 || r.Revision != "" }

// For returns one program of a system, for each processor that it was built for.
func (r Release) For(system catalog.System, name string) []Program {
	return lists.Filter(r.Programs, func(p Program) bool { return p.System == system && p.Name == name })
}

// NewProgram takes a program by its name in the programs' directory, such as linux-amd64/ccfleet-guard.
func NewProgram(name string, data []byte) (Program, error) {
	if len(data) == 0 {
		return Program{}, fmt.Errorf("the program %s is empty", name)
	}
	for _, system := range catalog.Systems {
		for _, arch := range Archs {
			for _, program := range []string{Guard, CLI} {
				if p := (Program{program, system, arch, data, ""}); p.Path() == ProgramsDir+"/"+name {
					p.SHA256 = Digest(data)
					return p, nil
				}
			}
		}
	}
	return Program{}, fmt.Errorf("the program %s is misnamed: write OS-ARCH/%s or OS-ARCH/%s, where OS is linux, darwin or windows "+
		"and ARCH is %s, with .exe for Windows alone", name, Guard, CLI, text.Series(Archs, "or"))
}

// Platform returns OS-ARCH, by Go's names.
func Platform(system catalog.System, arch string) string {
	return strings.Replace(string(system), string(catalog.MacOS), "darwin", 1) + "-" + arch
}

// Platform is the name of the program's directory.
func (p Program) Platform() string { return Platform(p.System, p.Arch) }

// FileName is the name of the program's file.
func (p Program) FileName() string { return path.Base(ProgramPath(p.System, p.Name)) }

// Path is the program's place in the output directory.
func (p Program) Path() string { return path.Join(ProgramsDir, p.Platform(), p.FileName()) }

// HomeDir returns ccfleet's own directory on a machine, below the root.
func HomeDir(system catalog.System) string {
	if system == catalog.Windows {
		return "Program Files/ccfleet"
	}
	return "opt/ccfleet"
}

// ProgramPath returns where a program is installed, below the root.
func ProgramPath(system catalog.System, name string) string {
	if system == catalog.Windows {
		return path.Join(HomeDir(system), name+".exe")
	}
	return path.Join(HomeDir(system), "bin", name)
}

var wrongProgram = diag.Define("wrong-program", diag.Warning)

// ReadPrograms reads the directory that compile --programs names, and warns of a program that was built for another machine.
// It also takes what go install writes: OS_ARCH/NAME, and this machine's own programs at the top.
// It passes over other files there, such as a licence or checksums.
func ReadPrograms(dir string) (programs []text.File, findings diag.List, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, nil, fmt.Errorf("--programs: %w", err)
	}
	below, _ := fs.Glob(os.DirFS(dir), "*/ccfleet*") // the patterns are valid
	atTop, _ := fs.Glob(os.DirFS(dir), "ccfleet*")
	for _, name := range slices.Concat(below, atTop) {
		if program := strings.TrimSuffix(path.Base(name), ".exe"); program != Guard && program != CLI {
			continue
		}
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
			return nil, nil, fmt.Errorf("--programs: %s is not a regular file", file)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, fmt.Errorf("--programs: %w", err)
		}
		built, isAtTop := BuiltAs(bytes.NewReader(data)), path.Dir(name) == "."
		if name = strings.Replace(name, "_", "-", 1); isAtTop {
			name = path.Join(path.Dir(built), name)
		}
		switch taken := slices.ContainsFunc(programs, func(p text.File) bool { return p.Path == name }); {
		case isAtTop && (taken || built == ""):
			continue
		case taken:
			return nil, nil, fmt.Errorf("--programs: %s is a second %s; remove one of them", file, name)
		case built != "" && built != strings.TrimSuffix(name, ".exe"):
			findings.Add(wrongProgram, tree.Pos{File: filepath.ToSlash(file)}, "this program was built as %s", built).
				Detail("A guard that cannot run blocks every shell command. Make the programs' directory again.")
		}
		programs = append(programs, text.File{Path: name, Data: data})
	}
	if len(programs) == 0 {
		err = fmt.Errorf("%s holds no programs; they belong in a directory for each kind of machine, as linux-amd64/%s",
			dir, Guard)
	}
	return programs, findings, err
}

// BuiltAs returns OS-ARCH/NAME by Go's record in a program, or "" if it has none.
func BuiltAs(program io.ReaderAt) string {
	info, err := buildinfo.Read(program)
	if err != nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "-" + settings["GOARCH"] + "/" + path.Base(info.Path)
}

// AppArmorScript defines the shell function by which the Ansible role and the .deb let bubblewrap run.
//
//go:embed apparmor.sh
var AppArmorScript string
