package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// testdata/released/COMMIT/NAME holds a policy of that release, and the build that the release made of it.
// Users have stored both, so neither is ever rewritten.
const releasedAsOf = "2027-01-15"

type storedFile struct{ Path, Profile string }

func eachReleasedPolicy(t *testing.T, test func(t *testing.T, profiles, build string, files []storedFile)) {
	dirs, err := filepath.Glob("testdata/released/*/*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no released policies: %v", err)
	}
	for _, dir := range dirs {
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "testdata/released/"), func(t *testing.T) {
			t.Parallel()
			var manifest struct{ Files []storedFile }
			if err := json.Unmarshal(read(t, dir, "dist", "manifest.json"), &manifest); err != nil || len(manifest.Files) == 0 {
				t.Fatalf("the manifest lists nothing: %v", err)
			}
			test(t, filepath.Join(dir, "profiles"), filepath.Join(dir, "dist"), manifest.Files)
		})
	}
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

func wantExit(t *testing.T, status int, args ...string) {
	t.Helper()
	cmd := exec.Command("ccfleet", args...)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want exit status %d\n%s", args, err, status, output)
	}
}

func isSettings(name string) bool {
	return strings.HasSuffix(name, "-settings.json") || path.Base(name) == "managed-mcp.json"
}

func TestReleasedProfilesCompileToTheSameSettings(t *testing.T) {
	eachReleasedPolicy(t, func(t *testing.T, profiles, build string, files []storedFile) {
		out := t.TempDir()
		wantExit(t, 0, "compile", profiles, "-o", out, "--as-of", releasedAsOf)
		for _, file := range files {
			// Reading also requires that every file is still written where it was.
			if got := read(t, out, file.Path); isSettings(file.Path) && !bytes.Equal(got, read(t, build, file.Path)) {
				t.Errorf("%s has changed:\n%s", file.Path, got)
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
		wantExit(t, 0, "compile", profiles, "-o", out, "--as-of", releasedAsOf)
		wantExit(t, 0, "compile", profiles, "-o", out, "--as-of", releasedAsOf, "--check")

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

func TestVerifyAcceptsAReleasedBuild(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("uses Unix modes")
	}
	type layout struct{ system, policy, guard string }
	eachReleasedPolicy(t, func(t *testing.T, _, build string, files []storedFile) {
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
			install(t, []byte("a stand-in"), root, host.guard)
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
