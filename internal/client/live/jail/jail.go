// Package jail runs the real client under bubblewrap, with an empty environment, its own /etc
// and home, and no network but a private loopback, where a scripted API plays the model.
//
// A program that uses it must call Relay first thing in main or TestMain.
package jail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// Paths inside the jail.
const (
	Home            = "/home/dev"
	Project         = Home + "/project"
	ManagedDir      = "/etc/claude-code"
	ManagedSettings = ManagedDir + "/managed-settings.json"
	UserSettings    = Home + "/.claude/settings.json"
	ProjectSettings = Project + "/.claude/settings.json"
	LocalSettings   = Project + "/.claude/settings.local.json"

	// ClientState holds TrustedProject, unless Files says otherwise.
	ClientState    = Home + "/.claude.json"
	TrustedProject = `{"projects":{"` + Project + `":{"hasTrustDialogAccepted":true}}}`

	// NestedSandboxPath is a drop-in that, holding NestedSandbox, lets the client's own sandbox start
	// inside the jail. Without it every sandboxed command fails, and a denial proves nothing.
	NestedSandboxPath = ManagedDir + "/managed-settings.d/zz-nested-sandbox.json"
	NestedSandbox     = `{"sandbox":{"enableWeakerNestedSandbox":true}}`

	clientPath = "/opt/claude"
	relayPath  = "/opt/ccfleet-jail-relay"
	socketPath = "/opt/api/socket"
	apiAddress = "127.0.0.1:8787"

	// BaseURL is where the client finds the scripted API.
	BaseURL = "http://" + apiAddress
)

// Jail describes the client's world. Commands that the client approves really run in it.
type Jail struct {
	// Client is the client's binary on the host.
	Client string
	// Files are contents by path in the jail.
	Files map[string][]byte
	// Programs are Files that can be run.
	Programs map[string][]byte
	// Mounts are host paths, shown read-only, by path in the jail.
	Mounts map[string]string
	// Env adds NAME=value pairs to the client's environment.
	Env []string
	// Args add to the client's arguments, such as --permission-mode.
	Args []string
	// Servers are the tools of each MCP server that the API offers at ServerURL.
	Servers map[string][]string
	// Others, if set, plays any other server at BaseURL, such as a hook's or a collector.
	Others http.Handler
	// BeforeCall, if set, may change the jail's files before the model makes that call.
	BeforeCall func(root *os.Root, index int)
}

// Run has the model make the calls, and reports what the client did with each.
func (j Jail) Run(ctx context.Context, calls ...Call) (Transcript, error) {
	api := &API{Calls: calls, Servers: j.Servers, Others: j.Others}
	var transcript Transcript
	err := j.Start(ctx, api, ConversationArgs(), func(cmd *exec.Cmd, root *os.Root) (err error) {
		if j.BeforeCall != nil {
			api.BeforeCall = func(index int) { j.BeforeCall(root, index) }
		}
		transcript, err = Converse(cmd, api)
		return err
	})
	return transcript, err
}

// Command runs a subcommand of the client, such as doctor, and returns both its streams.
func (j Jail) Command(ctx context.Context, args ...string) (string, error) {
	var output []byte
	err := j.Start(ctx, &API{}, args, func(cmd *exec.Cmd, _ *os.Root) (err error) {
		output, err = cmd.CombinedOutput()
		return err
	})
	return string(output), err
}

// Start builds the jail, and passes use the command that starts the client in it, and the jail's files. api plays the model.
func (j Jail) Start(ctx context.Context, api http.Handler, args []string, use func(*exec.Cmd, *os.Root) error) error {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil || runtime.GOOS != "linux" {
		return errors.New("running the client needs Linux and bwrap on PATH; install the bubblewrap package")
	}
	root, err := os.MkdirTemp("", "ccfleet-jail")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	files, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	if err := j.populate(files); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(root, socketPath))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: api, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	options, err := j.bwrapOptions(root)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, bwrap, slices.Concat(options, []string{relayPath}, args, j.Args)...)
	cmd.Env = append([]string{
		"HOME=" + Home, "USER=dev", "SHELL=/bin/bash", "PATH=/usr/bin:/bin",
		"ANTHROPIC_BASE_URL=" + BaseURL, "ANTHROPIC_API_KEY=not-a-key",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	}, j.Env...)
	cmd.WaitDelay = time.Second
	if err = use(cmd, files); err != nil && ctx.Err() != nil {
		return fmt.Errorf("the client did not finish in time: %w", ctx.Err())
	}
	return err
}

func (j Jail) populate(root *os.Root) error {
	files := map[string][]byte{
		"/etc/passwd": []byte("dev:x:1000:1000::" + Home + ":/bin/bash\n"),
		"/etc/group":  []byte("dev:x:1000:\n"),
		"/etc/hosts":  []byte("127.0.0.1 localhost\n"),
		ClientState:   []byte(TrustedProject),
	}
	maps.Copy(files, j.Files)
	var err error
	for _, directory := range []string{Project, "/tmp", filepath.Dir(socketPath)} {
		err = errors.Join(err, root.MkdirAll("."+directory, 0o755))
	}
	for path, data := range files {
		err = errors.Join(err, WriteFile(root, path, data))
	}
	for path, data := range j.Programs {
		err = errors.Join(err, WriteFile(root, path, data), root.Chmod("."+path, 0o755))
	}
	return err
}

// WriteFile puts a file at an absolute path in a jail.
func WriteFile(root *os.Root, path string, data []byte) error {
	return errors.Join(root.MkdirAll("."+filepath.Dir(path), 0o755), root.WriteFile("."+path, data, 0o644))
}

func (j Jail) bwrapOptions(root string) ([]string, error) {
	self, selfErr := os.Executable()
	_, clientErr := os.Stat(j.Client)
	options := []string{
		"--unshare-all", "--die-with-parent", "--new-session", "--uid", "1000", "--gid", "1000",
		"--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", Project,
		"--ro-bind", j.Client, clientPath, "--ro-bind", self, relayPath,
	}
	for _, dir := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives"} {
		options = append(options, "--ro-bind-try", dir, dir)
	}
	for _, path := range slices.Sorted(maps.Keys(j.Mounts)) {
		options = append(options, "--ro-bind", j.Mounts[path], path)
	}
	return options, errors.Join(selfErr, clientErr)
}
