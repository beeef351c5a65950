package settingsfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// configDirVariable moves a person's own files away from ~/.claude.
const configDirVariable = "CLAUDE_CONFIG_DIR"

// ThisSystem returns the running system.
func ThisSystem() catalog.System {
	return catalog.System(strings.Replace(runtime.GOOS, "darwin", string(catalog.MacOS), 1))
}

// UserPath returns where the running account keeps its own settings.
func UserPath() (string, error) {
	if dir := os.Getenv(configDirVariable); dir != "" {
		return filepath.Join(dir, "settings.json"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".claude", "settings.json"), err
}

// OnThisMachineIn returns the files that a client would read in that home and project.
// An empty one is the running account's, or the working directory.
func OnThisMachineIn(home, dir string) ([]Found, error) {
	managed, err := managedFiles(os.Getenv("SystemDrive") + "/" + ThisSystem().ManagedDirectory())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	user, _ := UserPath() // without a home, there is no user file
	if home != "" {
		user = filepath.Join(home, catalog.ProjectFile)
	}
	files := []Found{{user, catalog.User}, {path.Join(dir, catalog.LocalFile), catalog.Local}}
	if project, _ := filepath.Abs(path.Join(dir, catalog.ProjectFile)); project != user {
		files = append(files, Found{path.Join(dir, catalog.ProjectFile), catalog.Project})
	}
	if files = slices.DeleteFunc(append(files, managed...), func(file Found) bool { return isAbsent(file.Path) }); len(files) == 0 {
		return nil, errors.New("this machine has no settings files; name the ones to check")
	}
	return files, nil
}

// isAbsent also holds for the device that the client's sandbox puts where a settings file could be.
func isAbsent(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// ReadRegistryExport refuses an export of HKCU, which ranks below the file and which its user can write.
func ReadRegistryExport(path string) (*text.File, error) {
	export, err := text.ReadNamed(path)
	if text.IsStream(path) {
		export.Path += ".reg" // the name chooses the reader
	}
	ofMachine := bytes.Contains(bytes.ToUpper(text.Decode(export.Data)), []byte("[HKEY_LOCAL_MACHINE"))
	if err == nil && (!strings.EqualFold(filepath.Ext(export.Path), ".reg") || !ofMachine) {
		err = fmt.Errorf(`%s is not a .reg file of HKLM\%s`, text.ShownName(path), catalog.RegistryKey)
	}
	return &export, err
}
