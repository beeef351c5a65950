package emit

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

//go:embed ansible
var ansibleSources embed.FS

const roleFiles = "ansible/roles/ccfleet/files/"

// ansibleShared is the playbook and the role. They mention no profile, so compiling one profile cannot disturb another.
var ansibleShared = sync.OnceValue(func() []result.File {
	var files []result.File
	_ = fs.WalkDir(ansibleSources, "ansible", func(path string, _ fs.DirEntry, _ error) error { // embedded files always read
		if data, err := ansibleSources.ReadFile(path); err == nil {
			files = append(files, result.File{Path: path, Data: data})
		}
		return nil
	})
	return append(files, result.File{Path: roleFiles + "_apparmor.sh", Data: []byte(dist.AppArmorScript)},
		result.File{Path: roleFiles + "_keep.sh", Data: []byte(dist.KeepScript)})
})

// roleBuild tells the role what one profile installs on one system.
// Ansible treats text as a template, so the only text here from the policy is file names, which cannot hold a brace.
type roleBuild struct {
	// SHA256 has the files in the profile's directory of the role.
	SHA256         map[string]string `json:"sha256"`
	NeedsGuard     bool              `json:"needs_guard"`
	NeedsSandbox   bool              `json:"needs_sandbox"`
	NeedsIsolation bool              `json:"needs_isolation"`
	Programs       []roleProgram     `json:"programs"`
	// Files are in the order of installation, and follow the programs.
	Files       []roleFile `json:"files"`
	Directories []string   `json:"directories"`
	Snippet     string     `json:"snippet"`
}

type roleProgram struct {
	Name   string `json:"name"`
	Arch   string `json:"arch"`
	Source string `json:"source"` // below the programs' directory
	SHA256 string `json:"sha256"`
}

type roleFile struct {
	// Entry is the file's line in the receipt: the policy's name, or any other's path below the root.
	Entry  string `json:"entry"`
	Source string `json:"source"`
	Mode   string `json:"mode"`
}

func ansible(o *output) {
	builds := map[string]roleBuild{"Linux": o.roleBuild(catalog.Linux), "Darwin": o.roleBuild(catalog.MacOS)}
	data, _ := json.MarshalIndent(builds, "", "  ") // strings and booleans always encode
	o.writeForRole("build.json", append(data, '\n'))
	o.files = append(o.files, ansibleShared()...)
}

func (o *output) writeForRole(name string, data []byte) {
	o.put(result.File{Path: roleFiles + o.profile.Name + "/" + name, Data: data})
}

// roleBuild describes one system's installation, and copies its files into the role.
func (o *output) roleBuild(system catalog.System) roleBuild {
	stamp, own := o.stamp(system), o.profile.Name+"/"
	build := roleBuild{
		SHA256: map[string]string{}, NeedsGuard: stamp.NeedsGuard, NeedsSandbox: stamp.NeedsSandbox, NeedsIsolation: stamp.NeedsIsolation,
		Programs: []roleProgram{}, Directories: []string{system.ManagedDirectory()},
	}
	carry := func(name string, data []byte) string {
		o.writeForRole(name, data)
		build.SHA256[name] = dist.Digest(data)
		return name
	}
	// The role keeps one copy of what the systems share.
	first := map[[2]string]result.File{} // by base name and digest
	for _, file := range slices.Backward(o.files) {
		if strings.HasPrefix(file.Path, own) {
			first[[2]string{path.Base(file.Path), dist.Digest(file.Data)}] = file
		}
	}
	add := func(entry, place, sha256 string, executable bool) {
		source, mode := first[[2]string{path.Base(place), sha256}], result.File{Executable: executable}.Mode()
		build.Files = append(build.Files, roleFile{entry, carry(source.Path[len(own):], source.Data), fmt.Sprintf("%04o", mode)})
		for dir := path.Dir(place); dir != "opt" && dir != system.ManagedDirectory(); dir = path.Dir(dir) {
			build.Directories = append(build.Directories, dir)
		}
	}
	for _, file := range stamp.Digests {
		switch name := path.Base(file.Path); {
		case file.IsProgram():
			source := path.Join(dist.Platform(system, file.Arch), name)
			build.Programs = append(build.Programs, roleProgram{name, file.Arch, source, file.SHA256})
		case stamp.IsPolicy(file.Path):
			add(name, file.Path, file.SHA256, false)
		default:
			add(file.Path, file.Path, file.SHA256, file.Executable)
		}
	}
	if stamp.NeedsIsolation {
		mark := roleFile{dist.IsolatedMark, carry("isolated", []byte(dist.IsolatedText)), "0644"}
		build.Files = slices.Insert(build.Files, 0, mark)
	}
	if o.release.Stamped() {
		build.Files = append(build.Files, roleFile{dist.StampPath(system), carry("stamp-"+string(system)+".json", stamp.Encode()), "0644"})
	}
	if stamp.NeedsIsolation || o.release.Stamped() {
		build.Directories = append(build.Directories, dist.HomeDir(system))
	}
	build.Directories = lists.SortedSet(build.Directories)
	if user := o.profile.On(system).User; user != nil {
		build.Snippet = "user-settings.json"
		if system == catalog.MacOS && !tree.Equal(user, o.profile.User) {
			build.Snippet = "macos/" + build.Snippet
		}
		carry(build.Snippet, user.JSON())
	}
	return build
}
