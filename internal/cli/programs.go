package cli

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var wrongProgram = diag.Define("wrong-program", diag.Warning)

// releaseFlags say what a build carries besides its policy.
type releaseFlags struct{ programs, revision string }

func (f *releaseFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.programs, "programs", "", "ship OS-ARCH/ccfleet-guard and OS-ARCH/ccfleet from this `directory`")
	cmd.Flags().StringVar(&f.revision, "revision", "", "name the build by this `text` in its stamps, such as a commit")
}

// read passes over other files in the directory, such as a licence or checksums.
func (f *releaseFlags) read(cmd *cobra.Command) (release compiler.Release, findings diag.List, err error) {
	release.Revision = f.revision
	if f.programs == "" {
		if cmd.Flags().Changed("programs") { // an unset variable in a script must not drop the programs
			err = errors.New("--programs is empty; name a directory, or leave the flag out")
		}
		return release, nil, err
	}
	if _, err := os.ReadDir(f.programs); err != nil {
		return release, nil, fmt.Errorf("--programs: %w", err)
	}
	names, _ := fs.Glob(os.DirFS(f.programs), "*/ccfleet*") // the pattern is valid
	for _, name := range names {
		if program := strings.TrimSuffix(path.Base(name), ".exe"); program != dist.Guard && program != dist.CLI {
			continue
		}
		file := filepath.Join(f.programs, name)
		if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
			return release, nil, fmt.Errorf("--programs: %s is not a regular file", file)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return release, nil, fmt.Errorf("--programs: %w", err)
		}
		release.Programs = append(release.Programs, compiler.Source{Path: name, Data: data})
		if built := builtAs(data); built != "" && built != strings.TrimSuffix(name, ".exe") {
			findings.Add(wrongProgram, tree.Pos{File: filepath.ToSlash(file)}, "this program was built as %s", built).
				Detail("A guard that cannot run blocks every shell command. Make the programs' directory again.")
		}
	}
	if len(release.Programs) == 0 {
		err = fmt.Errorf("%s holds no programs; they belong in a directory for each kind of machine, as linux-amd64/%s",
			f.programs, dist.Guard)
	}
	return release, findings, err
}

// builtAs returns OS-ARCH/NAME by Go's record in a program, or "" if it has none.
func builtAs(program []byte) string {
	info, err := buildinfo.Read(bytes.NewReader(program))
	if err != nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "-" + settings["GOARCH"] + "/" + path.Base(info.Path)
}
