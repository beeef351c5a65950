//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// versionedFleet writes a policy in which every file depends on the version, and a fifth of the profiles exist only in it.
func versionedFleet(t *testing.T, version string, profiles int) string {
	policy := fmt.Sprintf("profile \"base\" { managed = { model = %q } }\n", version)
	for i := range profiles {
		name := fmt.Sprint("p", i)
		if i%5 == 0 {
			name += version
		}
		policy += fmt.Sprintf("profile %q { extends = \"base\" }\n", name)
	}
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "fleet.hcl"), policy)
	return dir
}

// wantHonestOutput requires every settings file to be whole, and the manifest to be true.
func wantHonestOutput(t *testing.T, out string) dist.Manifest {
	t.Helper()
	manifest, err := dist.ReadManifest(os.DirFS(out))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range manifest.Files {
		if dist.Digest(readFile(t, out, entry.Path)) != entry.SHA256 {
			t.Fatalf("the manifest is wrong about %s", entry.Path)
		}
	}
	files, _ := filepath.Glob(filepath.Join(out, "*", "managed-settings.json"))
	for _, file := range files {
		if !json.Valid(readFile(t, file)) {
			t.Fatalf("%s is half written", file)
		}
	}
	return manifest
}

func TestKilledCompileRecovers(t *testing.T) {
	const profiles = 600
	old, next := versionedFleet(t, "old", profiles), versionedFleet(t, "next", profiles)
	out := compileDir(t, old)
	manifest := filepath.Join(out, dist.ManifestName)
	interrupted := 0
	for round := range 12 {
		before, _ := os.Stat(manifest)
		cmd := ccfleet("compile", next, "-o", out)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// Odd rounds die while staging, even ones once files have begun to be replaced.
		for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); {
			now, _ := os.Stat(manifest)
			if _, err := os.Stat(filepath.Join(out, ".ccfleet-staging")); round%2 == 1 && err == nil || !os.SameFile(before, now) {
				break
			}
		}
		time.Sleep(time.Duration(round/2) * time.Millisecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if len(wantHonestOutput(t, out).Pending) > 0 {
			interrupted++
		}
		succeed(t, ccfleet("compile", old, "-o", out))
		if entries, _ := os.ReadDir(out); len(entries) != profiles+2 || len(wantHonestOutput(t, out).Files) != profiles+1 {
			t.Fatalf("round %d left %d entries", round, len(entries))
		}
	}
	if interrupted == 0 {
		t.Error("no kill landed while files were being replaced, so the test showed nothing")
	}
}

func TestFullDiskLeavesTheOldOutput(t *testing.T) {
	small, large, scratch := versionedFleet(t, "old", 5), versionedFleet(t, "next", 300), t.TempDir()
	const script = `"$1" compile "$2" -o "$4/dist" >/dev/null; ` +
		`"$1" compile "$3" -o "$4/dist" >/dev/null; echo "status $?"; "$1" compile "$2" -o "$4/dist" --check`
	onDiskOf := func(size string) outcome {
		return run(t, exec.Command("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--size", size, "--tmpfs", scratch,
			"sh", "-c", script, "sh", ccfleet().Path, small, large, scratch))
	}
	if full := onDiskOf("262144"); !strings.Contains(full.stdout, "status 2") ||
		!strings.Contains(full.stderr, "no space left") || full.status != 0 {
		t.Errorf("on a full disk: %+v", full)
	}
	if roomy := onDiskOf("67108864"); !strings.Contains(roomy.stdout, "status 0") || roomy.status != 1 {
		t.Errorf("control: %+v", roomy)
	}
}
