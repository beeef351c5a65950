package emit

import (
	"embed"
	"encoding/json"
	"io/fs"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/dist"
)

//go:embed ansible
var ansibleSources embed.FS

// ansibleShared is the playbook and the role. They know no profile, so that compiling one profile cannot disturb another.
var ansibleShared = sync.OnceValue(func() []dist.File {
	var files []dist.File
	_ = fs.WalkDir(ansibleSources, "ansible", func(path string, _ fs.DirEntry, _ error) error { // embedded files always read
		if data, err := ansibleSources.ReadFile(path); err == nil {
			files = append(files, dist.File{Path: path, Data: data})
		}
		return nil
	})
	return files
})

// roleBuild tells the role about one profile. It holds no text from the policy, which Ansible would run as a template.
type roleBuild struct {
	SHA256         map[string]string `json:"sha256"`
	NeedsGuard     bool              `json:"needs_guard"`
	NeedsSandbox   bool              `json:"needs_sandbox"`
	NeedsIsolation bool              `json:"needs_isolation"`
}

func ansible(o *output) {
	p := o.profile
	build := roleBuild{
		SHA256: map[string]string{}, NeedsGuard: o.needsGuard(),
		NeedsSandbox: o.view().Sandbox().On(), NeedsIsolation: o.isolation.External != nil,
	}
	add := func(name string, data []byte) {
		o.files = append(o.files, dist.File{Path: "ansible/roles/ccfleet/files/" + p.Name + "/" + name, Data: data, Profile: p.Name})
	}
	for _, file := range o.files {
		switch name := file.Path[len(p.Name)+1:]; name {
		case client.ManagedFile, client.ServersFile, "user-settings.json":
			add(name, file.Data)
			build.SHA256[name] = dist.Digest(file.Data)
		}
	}
	data, _ := json.MarshalIndent(build, "", "  ") // strings and booleans always encode
	add("build.json", append(data, '\n'))
	o.files = append(o.files, ansibleShared()...)
}
