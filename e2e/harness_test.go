//go:build e2e

// Package e2e puts ccfleet's output before the real client and the real tools.
// .ci/run installs what these tests need; without it they fail, and never skip.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const (
	repository = ".."
	asOf       = "2027-01-15"
	guardPath  = "/opt/ccfleet/bin/ccfleet-guard"

	scriptedAPIPath = jail.ManagedDir + "/managed-settings.d/zz-scripted-api.json"
)

// binDir holds static builds of everything in cmd/.
var binDir string

func TestMain(m *testing.M) {
	live.Helpers()
	gatewayLab()
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if binDir, err = os.MkdirTemp("", "ccfleet-e2e"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(binDir)
	build := exec.Command("go", "build", "-o", binDir, "./cmd/...")
	build.Dir, build.Env = repository, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, output)
	}
	return m.Run(), nil
}

// outcome is a finished command.
type outcome struct {
	stdout, stderr string
	status         int
}

// run runs a command to its end, and fails the test only if it cannot start.
func run(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%v: %v", cmd.Args, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs a command that must exit 0, and returns its standard output.
func succeed(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	done := run(t, cmd)
	if done.status != 0 {
		t.Fatalf("%v: exit %d\n%s%s", cmd.Args, done.status, done.stdout, done.stderr)
	}
	return done.stdout
}

func ccfleet(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(binDir, "ccfleet"), args...)
}

// compileDir compiles a policy and returns its output directory.
func compileDir(t testing.TB, dir string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "dist")
	succeed(t, ccfleet("compile", dir, "-o", out, "--as-of", asOf))
	return out
}

// compileHCL compiles a policy of one file and returns its output directory.
func compileHCL(t testing.TB, policy string) string {
	t.Helper()
	return compileDir(t, policyDir(t, policy))
}

func readFile(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func clientBinary(t testing.TB) string {
	t.Helper()
	if os.Getenv("CLAUDE_BIN") == "" {
		t.Fatal("set CLAUDE_BIN to the client's binary, or run .ci/run")
	}
	return os.Getenv("CLAUDE_BIN")
}

// jailWith returns a jail with those managed settings and the guard installed.
func jailWith(t testing.TB, managed []byte) jail.Jail {
	t.Helper()
	j := jail.Jail{
		Client: clientBinary(t),
		Files:  map[string][]byte{jail.ManagedSettings: managed, jail.NestedSandboxPath: []byte(jail.NestedSandbox)},
		Mounts: map[string]string{filepath.Dir(guardPath): binDir},
	}
	// The scripted API is a custom endpoint, which a list of providers must admit and pin.
	if bytes.Contains(managed, []byte(`"allowedProviders"`)) {
		j.Files[scriptedAPIPath] = []byte(`{"allowedProviders":["customEndpoint"],"env":{"ANTHROPIC_BASE_URL":"` + jail.BaseURL + `"}}`)
	}
	return j
}

func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// converse has the model make the calls in a jail.
func converse(t testing.TB, j jail.Jail, calls ...jail.Call) jail.Transcript {
	t.Helper()
	transcript, err := j.Run(deadline(t), calls...)
	if err != nil {
		t.Fatal(err)
	}
	return transcript
}

func bash(command string) jail.Call { return jail.NewCall("Bash", "command", command) }

func tool(t testing.TB, path ...string) string {
	t.Helper()
	if os.Getenv("CCFLEET_E2E_TOOLS") == "" {
		t.Fatal("run this through .ci/run, which installs the tools and sets CCFLEET_E2E_TOOLS")
	}
	return filepath.Join(os.Getenv("CCFLEET_E2E_TOOLS"), filepath.Join(path...))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantOutcome(t *testing.T, got outcome, status int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.status != status || !strings.Contains(got.stdout+got.stderr, text) {
			t.Errorf("want exit %d and %q, got exit %d:\n%s%s", status, text, got.status, got.stdout, got.stderr)
		}
	}
}

func policyDir(t testing.TB, policy string) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "policy.hcl"), policy)
	return dir
}
