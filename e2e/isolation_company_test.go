//go:build e2e && linux

package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const companyBuild = labFiles + "/company"

// installCompany returns one target's directory in a company's build: a variant, with a proxy, shipped files and the programs.
func (l *lab) installCompany(t *testing.T, target string) string {
	t.Helper()
	policy := labPolicy(t, target, `variants = ["lab"]
		files = ["guidance", "rule", "greet"]`, `proxy = "http://proxy.example.com:8888"
		direct = ["npm.example.com"]`)
	for name, text := range map[string]string{
		"company.hcl": `fragment "lab" {}
			file "guidance" {
				source = "guidance.md"
				to     = "CLAUDE.md"
			}
			file "rule" {
				source = "rule.md"
				to     = ".claude/rules/release.md"
			}
			file "greet" {
				source     = "say hello.sh"
				executable = true
			}`,
		"guidance.md": "shipped-guidance", "rule.md": "shipped-rule", "say hello.sh": "#!/bin/sh\necho hello\n",
	} {
		writeFile(t, filepath.Join(policy, name), text)
	}
	programs, out := t.TempDir(), filepath.Join(t.TempDir(), "dist")
	writeFile(t, filepath.Join(programs, "linux-"+runtime.GOARCH, "ccfleet-guard"), string(readFile(t, binDir, "ccfleet-guard")))
	succeed(t, ccfleet("compile", policy, "-o", out, "--as-of", asOf, "--programs", programs))
	l.shell(t, `cp -r "$1" $0 && chown -R $2 $0`, companyBuild, out, strconv.Itoa(labUser))
	return companyBuild + "/ci.lab/" + target
}

// companyProxy plays every host itself, and notes those that it is asked for.
type companyProxy struct {
	web    http.Handler
	secure *httptest.Server

	mu    sync.Mutex
	hosts []string
}

func (c *companyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	c.hosts = append(c.hosts, r.Host)
	c.mu.Unlock()
	if r.Method != http.MethodConnect {
		c.web.ServeHTTP(w, r)
		return
	}
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	far, err := net.Dial("tcp", c.secure.Listener.Addr().String())
	if err != nil {
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	_, _ = io.Copy(near, far)
}

// worksAtACompany has the real client, started by launch from installCompany's build, use the proxy and the files.
// altered is what the target says of a guard that has been changed.
func (l *lab) worksAtACompany(t *testing.T, launch func(args ...string) *exec.Cmd, altered string) {
	t.Helper()
	company := &companyProxy{web: l, secure: httptest.NewTLSServer(l)}
	defer company.secure.Close()
	server := l.server(t, l.path("/run/netns/world"), "tcp", otherAddress+":8888")
	server.Config.Handler = company
	server.Start()

	// The lab's resolver does not know far.example.com.
	carried := []probe{{"tunnel", fetch("https://far.example.com")}, {"plain request", fetch("http://a.wild.example.com")}}
	direct, unlisted := []probe{{"direct", fetch("https://npm.example.com")}}, []probe{{"unlisted", fetch("https://other.example.com")}}
	script := l.script(t, "company.sh", slices.Concat(carried, direct, unlisted))
	const greet = "'/opt/ccfleet/files/greet/say hello.sh'"
	uses := []probe{{"run a shipped script", greet + " | grep hello"}}
	changes := []probe{{"change a shipped script", "echo >>" + greet}, {"add a rule", "touch /etc/claude-code/.claude/rules/added.md"}}
	api := &jail.API{Calls: []jail.Call{
		bash(script), bash(l.script(t, "files.sh", slices.Concat(uses, changes))), bash("git push --force origin main"),
	}}
	l.model.Store(api)
	cmd := launch(append([]string{"claude"}, jail.ConversationArgs()...)...)
	cmd.Env = append(cmd.Env, "NO_PROXY=*") // the host's must not count
	transcript, err := jail.Converse(cmd, api)
	must(t, err)
	wantProbes(t, transcript.Outcomes[0].Output, "can", slices.Concat(carried, direct))
	wantProbes(t, transcript.Outcomes[0].Output, "cannot", unlisted)
	wantProbes(t, transcript.Outcomes[1].Output, "can", uses)
	wantProbes(t, transcript.Outcomes[1].Output, "cannot", changes)
	if push := transcript.Outcomes[2]; push.Verdict != jail.Denied {
		t.Errorf("a forced push: %+v", push)
	}
	for _, text := range []string{"shipped-guidance", "shipped-rule"} {
		if !strings.Contains(string(api.LastRequest()), text) {
			t.Errorf("%s did not reach the model", text)
		}
	}
	company.mu.Lock()
	hosts := slices.Compact(slices.Sorted(slices.Values(company.hosts)))
	company.mu.Unlock()
	if want := []string{"a.wild.example.com", "far.example.com:443", "model.example.com:443"}; !slices.Equal(hosts, want) {
		t.Errorf("the company's proxy was asked for %s, want %s", hosts, want)
	}

	must(t, server.Config.Close())
	output := succeed(t, launch("bash", "-c", script))
	wantProbes(t, output, "cannot", carried)
	wantProbes(t, output, "can", direct)

	l.shell(t, "echo >>$0/_programs/linux-$1/ccfleet-guard", companyBuild, runtime.GOARCH)
	wantRefusal(t, launch("true"), altered)
}
