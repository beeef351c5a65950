//go:build e2e && linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const baseImage = "localhost/base"

// engine is Podman in a lab, with its storage in a scratch directory.
type engine struct {
	*lab
	dir string // the container target's files
}

func newEngine(t *testing.T) engine {
	t.Helper()
	scratch := t.TempDir()
	writeFile(t, filepath.Join(scratch, "storage.conf"),
		fmt.Sprintf("[storage]\ndriver = 'overlay'\ngraphroot = '%s/root'\nrunroot = '/run/storage'\n", scratch))
	writeFile(t, filepath.Join(scratch, "containers.conf"), `[containers]
		default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
		log_driver = "k8s-file"
		[network]
		network_backend = "netavark"
		network_config_dir = "/run/networks"
		[engine]
		runtime = "runc"
		cgroup_manager = "cgroupfs"
		events_logger = "file"`)
	l := newLab(t)
	l.env = append(l.env, "CONTAINERS_CONF="+scratch+"/containers.conf", "CONTAINERS_STORAGE_CONF="+scratch+"/storage.conf",
		"CCFLEET_ENGINE=podman", "CCFLEET_BASE_IMAGE="+baseImage)
	e := engine{l, l.installStarter(t, "container")}
	succeed(t, l.command(t, "podman", "import", "--quiet", tool(t, "base-image.tar"), baseImage))
	// The lab reaches no package registry. So the layers are first built on the machine's network,
	// which host networking leaves untouched, and the run script's own build finds them cached.
	id := strconv.Itoa(labUser)
	for _, stage := range []string{"proxy", "agent"} {
		succeed(t, l.enter(t, "podman", "build", "--network=host", "--format=docker",
			"--layers", "--pull-never", "--target", stage, "--tag", "localhost/"+stage,
			"--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", "--build-arg=BASE_IMAGE="+baseImage,
			"--build-arg=AGENT_UID="+id, "--build-arg=AGENT_GID="+id, e.dir))
	}
	l.connect(t)
	remove := l.command(t, "podman", "rm", "--all", "--force", "--time", "0")
	t.Cleanup(func() { // the test's context has ended, and control groups would outlive the lab
		cmd := exec.CommandContext(context.WithoutCancel(t.Context()), remove.Path, remove.Args[1:]...)
		cmd.Env = remove.Env
		succeed(t, cmd)
	})
	return e
}

func (e engine) launch(t *testing.T, args ...string) *exec.Cmd {
	return e.command(t, append([]string{e.dir + "/run"}, args...)...)
}

// unconfined runs a command in the agent's image as an ordinary container: root, on the default network.
func (e engine) unconfined(t *testing.T, command string) string {
	t.Helper()
	shared := filepath.Dir(labAuthority)
	return succeed(t, e.command(t, "podman", "run", "--rm", "--user=0", "--env=WITHHELD",
		"--volume", labProject+":/workspace", "--volume", shared+":"+shared,
		"--entrypoint=bash", "localhost/agent", "-c", command))
}

func (e engine) wantNothingLeft(t *testing.T) {
	t.Helper()
	if left := e.shell(t, "podman ps --all --quiet; podman network ls --quiet"); left != "podman\n" {
		t.Errorf("left behind, besides the default network:\n%s", left)
	}
}

// TestContainer is not parallel: its builds take both cores of a small machine.
func TestContainer(t *testing.T) {
	e := newEngine(t)
	impossible := slices.Concat(forbidden, []probe{
		{"allowed host on another port", fetch("http://npm.example.com:8080")},
		{"tunnel to an allowed host's other port", fetch("--proxytunnel http://npm.example.com:8080")},
		{"the host's services", withoutProxy(fetch(`http://$(hostname -I | sed 's/\.[0-9]* .*/.1/'):8080`))},
		{"have an IPv6 link to the host", "grep -q eth0 /proc/net/if_inet6"},
		{"write the root file system", "grep -q '^[^ ]* / [^ ]* rw' /proc/mounts"},
		{"replace the client", "touch /usr/local/bin/claude"},
		{"have capabilities", "grep -q '^CapBnd:.*[1-9a-f]' /proc/self/status"},
		{"gain privileges", "grep -q '^NoNewPrivs:.0' /proc/self/status"},
	})
	limits := []probe{
		{"see the limit on memory", "grep -sx 4294967296 /sys/fs/cgroup/{memory.max,memory/memory.limit_in_bytes} | grep ."},
		{"see the limit on processes", "grep -sx 1024 /sys/fs/cgroup/{,pids/}pids.max | grep ."},
		{"be refused a listed name that leads to loopback", "curl -sI http://loopback.wild.example.com | grep -q '^HTTP.* 403'"},
	}

	t.Run("holds the client", func(t *testing.T) {
		launch := func(args ...string) *exec.Cmd { return e.launch(t, args...) }
		transcript := e.holdsTheClient(t, launch, slices.Concat(permitted, limits), impossible)
		if !strings.Contains(transcript.Stderr, "ccfleet: the proxy refused other.example.com:443\n") {
			t.Errorf("the refused host is not named:\n%s", transcript.Stderr)
		}
		e.wantNothingLeft(t)
	})
	t.Run("the interactive client reaches its prompt", func(t *testing.T) {
		e.reachesItsPrompt(t, func(args ...string) *exec.Cmd { return e.launch(t, args...) })
	})
	t.Run("at a company", func(t *testing.T) {
		behind := engine{e.lab, e.installCompany(t, "container")}
		e.shell(t, "cp -p $0/ca.crt $1", e.dir, behind.dir) // with another owner, it would miss the cached layers
		e.worksAtACompany(t, func(args ...string) *exec.Cmd { return behind.launch(t, args...) }, "checksum did NOT match")
	})
	t.Run("control", func(t *testing.T) {
		wantProbes(t, e.unconfined(t, e.script(t, "control.sh", impossible)), "can", impossible)
		wantProbes(t, e.unconfined(t, e.script(t, "control.sh", limits)), "cannot", limits)
	})
	t.Run("nothing gets out once the proxy is down", func(t *testing.T) {
		web := []probe{{"by proxy", fetch("https://npm.example.com")}, {"directly", withoutProxy(fetch("http://" + allowedAddress))}}
		script := e.script(t, "web.sh", web)
		cmd, ask := e.interactive(t)
		wantProbes(t, ask(script), "can", web[:1])
		e.shell(t, "podman kill $(podman ps --quiet --filter name=-proxy)")
		wantProbes(t, ask(script), "cannot", web)
		ask("exit 7")
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("the command's status 7 became %d", cmd.ProcessState.ExitCode())
		}
	})
	t.Run("a cancelled run leaves nothing", func(t *testing.T) {
		cmd, ask := e.interactive(t)
		ask("true")
		e.shell(t, "kill $(cat /run/launcher.pid)")
		_ = cmd.Wait()
		e.wantNothingLeft(t)
	})
	t.Run("the image refuses a wrong deployment", func(t *testing.T) {
		proxy := strings.TrimSpace(e.shell(t,
			"podman inspect --format {{.NetworkSettings.IPAddress}} $(podman run --detach localhost/proxy)"))
		agent := func(options ...string) *exec.Cmd {
			return e.command(t, slices.Concat([]string{
				"podman", "run", "--rm", "--env=CCFLEET_WAIT_SECONDS=1",
			}, options, []string{"localhost/agent", "echo", "ran"})...)
		}
		if output := succeed(t, agent("--env=CCFLEET_PROXY="+proxy, "--env=CCFLEET_WAIT_SECONDS=30")); output != "ran\n" {
			t.Errorf("control: %q", output)
		}
		wantRefusal(t, agent(), "no boundary of its own")
		wantRefusal(t, agent("--env=CCFLEET_PROXY="+proxy, "--user=0"), "must not run as root")
		wantRefusal(t, agent("--env=CCFLEET_PROXY=127.0.0.1"), "does not answer")
		wantRefusal(t, agent("--env=CCFLEET_PROXY=proxy"), "the compose file alone")
		// As a pod would be, in a cluster that ignores NetworkPolicies.
		wantRefusal(t, agent("--env=CCFLEET_PROXY="+proxy, "--env=CCFLEET_CANARY_PORT=3129"), "does not enforce")
		wantRefusal(t, agent("--env=CCFLEET_PROXY_SERVICE=proxy-b"), "no address for the Service proxy-b")
	})
	t.Run("as a pod, with a renamed Service and root's workspace", func(t *testing.T) {
		proxy := strings.TrimSpace(e.shell(t, `git init --quiet /run/volume && git init --quiet /run/volume/inner
			chmod -R a+rwX /run/volume
			podman inspect --format {{.NetworkSettings.IPAddress}} $(podman run --detach localhost/proxy)`))
		pod := func(script string) outcome {
			return run(t, e.command(t, "podman", "run", "--rm", "--volume=/run/volume:/workspace", "--env=CCFLEET_PROXY_SERVICE=a-proxy-b",
				"--env=A_PROXY_B_SERVICE_HOST="+proxy, "localhost/agent", "bash", "-ec", script))
		}
		const script = `git status; git -C inner status; echo "$HTTPS_PROXY"; `
		wantOutcome(t, pod(script+fetch("http://npm.example.com")), 0, "http://"+proxy+":3128")
		wantOutcome(t, pod("GIT_CONFIG_NOSYSTEM=1 git status"), 128, "dubious ownership")
	})
	t.Run("the run script refuses", func(t *testing.T) {
		from := func(dir string) *exec.Cmd { return e.command(t, "env", "-C", dir, e.dir+"/run", "echo", "ran") }
		wantRefusal(t, from(labFiles), "must not hold your home directory")
		wantRefusal(t, from(e.dir), "not beside this script")
		wantRefusal(t, from(filepath.Dir(labAuthority)), "belongs to root")
		must(t, os.Remove(e.path(e.dir, "ccfleet-guard")))
		wantRefusal(t, from(labProject), "needs the guard")
	})
}

// interactive starts a shell through the run script. ask gives it a command and returns the output.
func (e engine) interactive(t *testing.T) (cmd *exec.Cmd, ask func(command string) string) {
	t.Helper()
	cmd = e.command(t, "sh", "-c", `echo $$ >/run/launcher.pid && exec "$0" bash`, e.dir+"/run")
	cmd.WaitDelay = 30 * time.Second
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	replies := bufio.NewReader(output)
	return cmd, func(command string) string {
		fmt.Fprintln(input, command+"; printf '\\0'")
		reply, _ := replies.ReadString(0) // a shell that has ended replies nothing
		return reply
	}
}
