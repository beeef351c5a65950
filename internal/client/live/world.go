package live

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// doNothing is given each approved command in place of a shell.
const doNothing = "/bin/true"

var settingsPath = map[string]string{
	string(catalog.Managed): jail.ManagedSettings, string(catalog.User): jail.UserSettings,
	string(catalog.Project): jail.ProjectSettings, string(catalog.Local): jail.LocalSettings,
}

// jail returns a jail that has the agents, skills and servers that the calls name.
func (s Session) jail(calls []permission.Call) (jail.Jail, error) {
	self, err := os.Executable()
	if err != nil {
		return jail.Jail{}, err
	}
	j := jail.Jail{
		Client: s.Client, Mounts: map[string]string{guard.UnixPath: self}, Servers: map[string][]string{},
		Files: map[string][]byte{
			jail.NestedSandboxPath: []byte(`{"skipWebFetchPreflight":true,"sandbox":{"enableWeakerNestedSandbox":true}}`),
		},
		// The client's own classifier prompt is one that the scripted API can answer.
		Env: []string{"CLAUDE_CODE_SHELL_PREFIX=" + doNothing, "CLAUDE_CODE_AUTO_MODE_SERVER=0"},
	}
	if s.Mode != "" {
		j.Args = []string{"--permission-mode", string(s.Mode)}
	}
	offerTools(&j, calls)
	for scope, document := range s.Settings {
		settings, err := tree.Decode(document)
		if err != nil {
			return j, fmt.Errorf("the %s settings: %w", scope, err)
		}
		j.Files[settingsPath[scope]] = selfContained(settings).JSON()
		for _, directory := range settings.Lookup(catalog.KeyDirectories).Strings() {
			j.Files[permission.ExamplePlace.Resolve(directory)+"/.exists"] = nil
		}
	}
	for _, call := range calls {
		name := strings.TrimPrefix(call.Subject(), "/")
		definition := fmt.Appendf(nil, "---\nname: %q\ndescription: scripted\n---\nSay done.\n", name)
		switch server, tool := call.Server(); {
		case strings.Contains(name, "/") || name == "..": // no file can have that name
		case call.Tool == "Agent" && name != "" && permission.BuiltInAgent(name) == "":
			j.Files[jail.ManagedDir+"/.claude/agents/"+name+".md"] = definition
		case call.Tool == "Skill":
			j.Files[jail.ManagedDir+"/.claude/skills/"+name+"/SKILL.md"] = definition
		case tool != "" && !slices.Contains(j.Servers[server], tool):
			j.Servers[server] = append(j.Servers[server], tool)
		}
	}
	return j, s.addServers(&j)
}

// addServers installs the scripted servers as the policy would have them: as the managed ones, or else as a person's own.
func (s Session) addServers(j *jail.Jail) error {
	text := func(value string) *tree.Node { return tree.NewString(value, tree.Origin{}) }
	servers, names, file := tree.NewObject(tree.Origin{}), slices.Collect(maps.Keys(j.Servers)), jail.ClientState
	document, err := tree.Decode([]byte(jail.TrustedProject))
	if s.Servers != nil {
		document, err = tree.Decode(s.Servers)
		names, file = nil, jail.ManagedDir+"/"+catalog.ServersFile
		for _, server := range document.Members() {
			names = append(names, server.Name)
		}
		document = nil
	}
	for _, name := range names {
		servers = servers.With(text("http"), name, "type").With(text(jail.ServerURL(catalog.ServerName(name))), name, "url")
	}
	j.Files[file] = document.With(servers, catalog.ServersKey).JSON()
	return err
}

// selfContained leaves out what needs the outside world, and every hook but the guard.
func selfContained(settings *tree.Node) *tree.Node {
	for _, field := range settings.Members() {
		if catalog.Root().Child(field.Name).Is(catalog.NeedsOutside) {
			settings = settings.With(nil, field.Name)
		}
	}
	if len(settings.Get(catalog.KeyAllowedServers).Entries()) > 0 {
		settings = settings.With(nil, catalog.KeyAllowedServers)
	}
	isGuard := func(hook *tree.Node) bool { return catalog.Hook{Node: hook}.IsGuard() }
	var groups []*tree.Node
	for _, group := range settings.Lookup(catalog.KeyPreToolUse).Entries() {
		if hooks := lists.Filter(group.Get("hooks").Entries(), isGuard); len(hooks) > 0 {
			groups = append(groups, group.With(tree.NewList(group.Origin, hooks...), "hooks"))
		}
	}
	if settings = settings.With(nil, catalog.KeyHooks); len(groups) > 0 {
		settings = settings.Set(catalog.KeyPreToolUse, tree.NewList(tree.Origin{}, groups...))
	}
	return settings
}
