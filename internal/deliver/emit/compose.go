package emit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// These are the parts of the Compose specification that the container target writes.
type (
	// It has no name, so that each project's dev container is named after the project.
	composeFile struct {
		Services map[string]composeService `json:"services"`
		Networks map[string]composeNetwork `json:"networks,omitempty"`
	}
	composeService struct {
		Image       string          `json:"image,omitempty"`
		PullPolicy  string          `json:"pull_policy,omitempty"`
		Build       composeBuild    `json:"build,omitzero"`
		Command     []string        `json:"command,omitempty"`
		DependsOn   []string        `json:"depends_on,omitempty"`
		Networks    []string        `json:"networks,omitempty"`
		DNS         []string        `json:"dns,omitempty"`
		Sysctls     map[string]int  `json:"sysctls,omitempty"`
		User        string          `json:"user,omitempty"`
		Init        bool            `json:"init,omitempty"`
		ReadOnly    bool            `json:"read_only,omitempty"`
		CapDrop     []string        `json:"cap_drop,omitempty"`
		SecurityOpt []string        `json:"security_opt,omitempty"`
		Runtime     string          `json:"runtime,omitempty"`
		CPUs        json.Number     `json:"cpus,omitempty"`
		MemLimit    string          `json:"mem_limit,omitempty"`
		PidsLimit   int             `json:"pids_limit,omitempty"`
		Tmpfs       []string        `json:"tmpfs,omitempty"`
		Volumes     []composeVolume `json:"volumes,omitempty"`
		Environment []string        `json:"environment,omitempty"`
	}
	composeBuild struct {
		Context    string            `json:"context,omitempty"`
		Dockerfile string            `json:"dockerfile,omitempty"`
		Target     string            `json:"target,omitempty"`
		Args       map[string]string `json:"args,omitempty"`
		Contexts   map[string]string `json:"additional_contexts,omitempty"`
	}
	composeVolume struct {
		Type     string       `json:"type"`
		Source   string       `json:"source"`
		Target   string       `json:"target"`
		ReadOnly bool         `json:"read_only,omitempty"`
		Bind     *composeBind `json:"bind,omitempty"`
	}
	composeBind struct {
		CreateHostPath bool `json:"create_host_path"`
	}
	composeNetwork struct {
		Internal   bool              `json:"internal,omitempty"`
		EnableIPv6 *bool             `json:"enable_ipv6,omitempty"`
		DriverOpts map[string]string `json:"driver_opts,omitempty"`
	}
)

func (d *deployment) compose() []byte {
	proxy := d.confinedService("proxy")
	proxy.Networks, proxy.Sysctls = []string{"inside", "outside"}, map[string]int{"net.ipv4.ip_forward": 0}
	proxy.User, proxy.MemLimit, proxy.PidsLimit = fmt.Sprintf("%d:%[1]d", proxyUser), "256m", 64
	// Without an address on this network, the host's own services are out of reach.
	inside := composeNetwork{
		Internal: true, EnableIPv6: new(false), DriverOpts: map[string]string{"com.docker.network.bridge.inhibit_ipv4": "true"},
	}
	return yamlFile("Profile "+d.Profile+". "+generated+"\n"+
		"Start it with the run script beside this file, which also shields the workspace's protected paths.",
		toYAML(composeFile{
			Services: map[string]composeService{"agent": d.agentService(), "proxy": proxy},
			Networks: map[string]composeNetwork{"inside": inside, "outside": {}},
		}))
}

// confinedService returns what both services have: an image built here from that stage, and no privileges.
func (d *deployment) confinedService(stage string) composeService {
	args := map[string]string{"BASE_IMAGE": "${CCFLEET_BASE_IMAGE:-" + d.Image + "}"}
	maps.Copy(args, d.BuildEnv())
	return composeService{
		Image: d.image(stage), PullPolicy: "never",
		Build:    composeBuild{Context: ".", Dockerfile: "Containerfile", Target: stage, Args: args},
		ReadOnly: true, CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges:true"},
	}
}

func (d *deployment) agentService() composeService {
	const uid, proxy = "${CCFLEET_UID:-1000}", "${CCFLEET_PROXY:-proxy}"
	s := d.confinedService("agent")
	s.Image += "-" + uid
	s.Build.Args["AGENT_UID"], s.Build.Args["AGENT_GID"] = uid, "${CCFLEET_GID:-1000}"
	s.Build.Contexts = d.programsAt("${CCFLEET_PROGRAMS:-../../" + dist.ProgramsDir + "}")
	s.DependsOn, s.Networks = []string{"proxy"}, []string{"inside"}
	// The proxy resolves outside names. The engine must not do it for the agent: a query carries data.
	s.DNS = []string{"127.0.0.1"}
	s.User, s.Init, s.Runtime = "agent", true, d.Runtime
	s.CPUs, s.MemLimit, s.PidsLimit = json.Number(d.CPUs()), fmt.Sprintf("%dm", d.Resources.MemoryMiB), d.Resources.Processes
	s.Tmpfs = []string{"/tmp:exec,mode=1777", d.Home + ":exec,mode=1777"}

	mustExist := &composeBind{CreateHostPath: false}
	s.Volumes = []composeVolume{
		{Type: "bind", Source: "${CCFLEET_WORKSPACE:-./CCFLEET_WORKSPACE-is-not-set}", Target: "/workspace", Bind: mustExist},
	}
	for _, mount := range d.Mounts {
		source := unexpanded(mount.Source)
		if inHome, found := strings.CutPrefix(source, "~"); found {
			source = "${HOME:?}" + inHome
		}
		s.Volumes = append(s.Volumes, composeVolume{
			Type: "bind", Source: source, Target: unexpanded(mount.ImagePath()), ReadOnly: true, Bind: mustExist,
		})
	}

	s.Environment = []string{"CCFLEET_PROXY=" + proxy}
	for _, name := range d.ProxyVariables {
		s.Environment = append(s.Environment, fmt.Sprintf("%s=http://%s:%d", name, proxy, d.ProxyPort))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		s.Environment = append(s.Environment, name+"="+unexpanded(d.Env[name]))
	}
	// A bare name is passed from the environment of whoever starts the container.
	s.Environment = append(s.Environment, d.PassedEnv...)
	return s
}

// programsAt returns the build context that the guard comes from, if it comes from the build.
func (d *deployment) programsAt(dir string) map[string]string {
	if len(d.Guards) == 0 {
		return nil
	}
	return map[string]string{"programs": dir}
}

// unexpanded keeps Compose from taking a "$" in the text for a variable.
func unexpanded(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func (d *deployment) composeForDevContainer() []byte {
	agent := composeService{Command: []string{"sleep", "infinity"}, Volumes: []composeVolume{
		{Type: "bind", Source: "..", Target: "/workspace"},
		// The agent must not edit the boundary of its next start.
		{Type: "bind", Source: ".", Target: "/workspace/.devcontainer", ReadOnly: true},
	}}
	advice := "Copy this directory into a project as .devcontainer"
	if agent.Build.Contexts = d.programsAt("./" + dist.ProgramsDir); agent.Build.Contexts != nil {
		advice += ", and the build's " + dist.ProgramsDir + " into that"
	}
	for _, name := range d.FileEnv {
		agent.Environment = append(agent.Environment, fmt.Sprintf("%s=${%[1]s:+%s}", name, d.CredentialPath(name)))
		agent.Volumes = append(agent.Volumes, composeVolume{
			Type: "bind", Source: "${" + name + ":-/dev/null}", Target: d.CredentialPath(name), ReadOnly: true, Bind: &composeBind{},
		})
	}
	return yamlFile("Profile "+d.Profile+" as a dev container. "+generated+"\n"+advice+".",
		toYAML(composeFile{Services: map[string]composeService{"agent": agent}}))
}
