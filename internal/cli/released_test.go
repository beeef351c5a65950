package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// testdata/released/COMMIT/NAME holds a policy of that release, and the build that the release made of it.
// Beside them may be a result of verify, and recorded calls. Users have stored all these, so none is ever rewritten.
const releasedAsOf = "2027-01-15"

type storedFile struct{ Path, Profile, SHA256 string }

func eachReleasedPolicy(t *testing.T, test func(t *testing.T, profiles, build string, files []storedFile)) {
	dirs, err := filepath.Glob("testdata/released/*/*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no released policies: %v", err)
	}
	for _, dir := range dirs {
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "testdata/released/"), func(t *testing.T) {
			t.Parallel()
			var manifest struct{ Files []storedFile }
			if decode(t, read(t, dir, "dist", "manifest.json"), &manifest); len(manifest.Files) == 0 {
				t.Fatal("the manifest lists nothing")
			}
			test(t, upgraded(t, dir), filepath.Join(dir, "dist"), manifest.Files)
		})
	}
}

// upgradeSteps are the edits that the changelog asks of a released policy: its file, a text, and what replaces that.
var upgradeSteps = map[string][3]string{
	"two-teams": {"company.hcl", `delegate = ["hooks.PostToolUse"]`, `delegate = ["hooks.PostToolUse", "mcp.tickets"]`},
}

// upgraded returns a released policy's directory, or a copy with its upgrade step.
func upgraded(t *testing.T, dir string) string {
	profiles, copied := filepath.Join(dir, "profiles"), t.TempDir()
	step, needed := upgradeSteps[filepath.Base(dir)]
	if !needed {
		return profiles
	}
	if err := os.CopyFS(copied, os.DirFS(profiles)); err != nil {
		t.Fatal(err)
	}
	install(t, bytes.Replace(read(t, copied, step[0]), []byte(step[1]), []byte(step[2]), 1), copied, step[0])
	return copied
}

func read(t *testing.T, names ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(names...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func install(t *testing.T, data []byte, names ...string) {
	t.Helper()
	file := filepath.Join(names...)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o755)); err != nil {
		t.Fatal(err)
	}
}

// wantExit runs ccfleet, and returns its standard output.
func wantExit(t *testing.T, status int, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.Command("ccfleet", args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want exit status %d\n%s%s", args, err, status, output, &complaints)
	}
	return output
}

// compileAgain returns the command that made a stored build. Those that carry programs have the revision r1.
func compileAgain(profiles, build, out string) []string {
	args := []string{"compile", profiles, "-o", out, "--as-of", releasedAsOf}
	programs := filepath.Join(build, "_programs")
	if _, err := os.Stat(programs); err == nil {
		args = append(args, "--programs", programs, "--revision", "r1")
	}
	return args
}

func isSettings(name string) bool {
	return strings.HasSuffix(name, "-settings.json") || path.Base(name) == "managed-mcp.json"
}

// addedBySeal matches the keys that a seal, which protect implies, has gained since a release.
var addedBySeal = regexp.MustCompile(`^(allowedProviders|disableDeepLinkRegistration|allowManagedHooksOnly|disableSkillShellExecution|` +
	`strictKnownMarketplaces|strictPluginOnlyCustomization|\w+(Helper|AuthRefresh|Export)|hooks\.\w+|` +
	`env\.(NODE_\w+|GIT_TRACE\w*|LD_\w+|\w*SHELL\w*|BASH_ENV|ZDOTDIR|CLAUDE_ENV_FILE|CLAUDE_CODE_PLUGIN_DIRS))$`)

// keeps reports whether a value has all that an older one had, and any further entries at the ends of its lists.
func keeps(old, now *tree.Node) bool {
	for i, item := range old.Items {
		if i >= len(now.Entries()) || !keeps(item, now.Items[i]) {
			return false
		}
	}
	return now != nil && old.Text == now.Text &&
		!slices.ContainsFunc(old.Fields, func(field tree.Field) bool { return !keeps(field.Value, now.Get(field.Name)) })
}

func TestReleasedProfilesCompileToTheSameSettingsAndAWiderSeal(t *testing.T) {
	eachReleasedPolicy(t, func(t *testing.T, profiles, build string, files []storedFile) {
		out := t.TempDir()
		wantExit(t, 0, compileAgain(profiles, build, out)...)
		for _, file := range files {
			// Reading also requires that every file is still written where it was.
			got := read(t, out, file.Path)
			if !isSettings(file.Path) {
				continue
			}
			old, oldErr := tree.Decode(read(t, build, file.Path))
			now, err := tree.Decode(got)
			if err != nil || oldErr != nil || !keeps(old, now) {
				t.Fatalf("%s has lost something (%v, %v):\n%s", file.Path, oldErr, err, got)
			}
			for _, change := range tree.Diff(old, now) {
				if !addedBySeal.MatchString(change.Key()) {
					t.Errorf("%s: %s is now %s", file.Path, change.Key(), change.After)
				}
			}
		}
	})
}

func TestCompileTakesOverAReleasedBuild(t *testing.T) {
	eachReleasedPolicy(t, func(t *testing.T, profiles, build string, files []storedFile) {
		out, other := t.TempDir(), t.TempDir()
		if err := os.CopyFS(out, os.DirFS(build)); err != nil {
			t.Fatal(err)
		}
		wantExit(t, 0, compileAgain(profiles, build, out)...)
		wantExit(t, 0, append(compileAgain(profiles, build, out), "--check")...)

		// Only the stored manifest tells compile that the old files are its own to remove.
		out = t.TempDir()
		if err := os.CopyFS(out, os.DirFS(build)); err != nil {
			t.Fatal(err)
		}
		install(t, []byte(`profile "other" {}`), other, "other.hcl")
		wantExit(t, 0, "compile", other, "-o", out)
		for _, file := range files {
			if _, err := os.Stat(filepath.Join(out, file.Path)); err == nil {
				t.Errorf("%s was left behind", file.Path)
			}
		}
	})
}

func TestVerifyAcceptsAReleasedBuildWithoutStamps(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("uses Unix modes")
	}
	program, err := realGuard()
	if err != nil {
		t.Fatal(err)
	}
	type layout struct{ system, policy, guard string }
	eachReleasedPolicy(t, func(t *testing.T, _, build string, files []storedFile) {
		if slices.ContainsFunc(files, isStamp) {
			t.Skip("the build has stamps, which the next test verifies")
		}
		for _, file := range files {
			host, isPolicy := map[string]layout{
				file.Profile + "/managed-settings.json": {"linux", "etc/claude-code", "opt/ccfleet/bin/ccfleet-guard"},
				file.Profile + "/windows/managed-settings.json": {
					"windows", "Program Files/ClaudeCode", "Program Files/ccfleet/ccfleet-guard.exe",
				},
			}[file.Path]
			if !isPolicy {
				continue
			}
			root := t.TempDir()
			install(t, read(t, build, file.Path), root, host.policy, "managed-settings.json")
			install(t, program, root, host.guard)
			if servers, err := os.ReadFile(filepath.Join(build, path.Dir(file.Path), "managed-mcp.json")); err == nil {
				install(t, servers, root, host.policy, "managed-mcp.json")
			}
			verify := []string{"verify", "--dist", build, "--profile", file.Profile, "--root", root, "--system", host.system}
			wantExit(t, 0, verify...)
			install(t, []byte("{}"), root, host.policy, "managed-settings.json")
			wantExit(t, 1, verify...)
		}
	})
}

func isStamp(file storedFile) bool {
	return path.Base(file.Path) == "build.json" && !strings.HasPrefix(file.Path, "ansible/")
}

func TestVerifyAcceptsAReleasedStamp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("uses Unix modes")
	}
	var verified atomic.Int32
	t.Cleanup(func() {
		if !t.Failed() && verified.Load() == 0 {
			t.Error("no released build has a stamp")
		}
	})
	eachReleasedPolicy(t, func(t *testing.T, _, build string, files []storedFile) {
		byDigest := map[string]string{}
		for _, file := range files {
			byDigest[file.SHA256] = file.Path
		}
		for _, file := range files {
			if !isStamp(file) {
				continue
			}
			var stamp struct {
				System  string
				Digests []storedFile
			}
			decode(t, read(t, build, file.Path), &stamp)
			root, home := t.TempDir(), "opt/ccfleet"
			if stamp.System == "windows" {
				home = "Program Files/ccfleet"
			}
			install(t, read(t, build, file.Path), root, home, "build.json")
			for _, digest := range stamp.Digests {
				install(t, read(t, build, byDigest[digest.SHA256]), root, digest.Path)
			}
			verify := []string{"verify", "--root", root, "--system", stamp.System, "--isolated=" + strconv.FormatBool(file.Profile == "ci")}
			wantExit(t, 0, verify...)
			wantExit(t, 0, append(verify, "--dist", build)...)
			install(t, []byte("altered"), root, stamp.Digests[0].Path)
			wantExit(t, 1, verify...)
			verified.Add(1)
		}
	})
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
}

const releasedVariants = "testdata/released/b06a0d5/variants/"

func TestAReleasedBuildCanBePackaged(t *testing.T) {
	out := t.TempDir()
	for format, name := range map[string]string{"deb": "policy.deb", "rpm": "policy.rpm"} {
		file := filepath.Join(out, name)
		wantExit(t, 0, "package", "--dist", releasedVariants+"dist", "--profile", "web.bedrock", "--format", format, "-o", file)
		if len(read(t, file)) == 0 {
			t.Errorf("%s is empty", name)
		}
	}
}

func TestStatusReadsAReleasedResult(t *testing.T) {
	var got result.Status
	decode(t, wantExit(t, 0, "status", "--dist", releasedVariants+"dist", releasedVariants+"verify.json", "--format", "json",
		"--as-of", "2027-01-01"), &got)
	want := result.Host{
		Name: "laptop-1", Profile: "web.bedrock", State: result.Current, Seen: "2027-01-01T01:56:45Z", System: "linux", Revision: "r1",
		By: "verify", File: releasedVariants + "verify.json", Line: 1,
	}
	if diff := cmp.Diff([]result.Host{want}, got.Hosts); diff != "" {
		t.Error(diff)
	}
}

func TestSimulateReadsReleasedCalls(t *testing.T) {
	var got result.Simulation
	decode(t, wantExit(t, 0, "simulate", releasedVariants+"profiles", "--calls", releasedVariants+"calls.jsonl", "--format", "json"), &got)
	if diff := cmp.Diff(map[string]int{"allow": 4, "ask": 4, "classifier": 0, "deny": 1}, got.Verdicts); diff != "" || got.Unjudged != 0 {
		t.Errorf("%d calls were not judged\n%s", got.Unjudged, diff)
	}
}
