package source

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/internal/text"
)

// commit makes the working directory a new repository that holds those files and links.
func commit(t *testing.T, files, links map[string]string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range links {
		if err := os.Symlink(target, name); err != nil {
			t.Skipf("needs symbolic links: %v", err)
		}
	}
	for _, args := range [][]string{
		{"init", "-q"}, {"add", "."}, {"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "first"},
	} {
		if output, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, output)
		}
	}
}

// onDiskAndInGit runs the test on the policy of that name in the checkout, and then in its revision.
func onDiskAndInGit(t *testing.T, name string, test func(*testing.T, *Directory)) {
	for where, prefix := range map[string]string{"disk": "", "git": "git:HEAD:"} {
		t.Run(where, func(t *testing.T) {
			dir, err := Open(prefix + name)
			if err != nil {
				t.Fatal(err)
			}
			defer dir.Close()
			test(t, dir)
		})
	}
}

func TestSourcesAreTheHCLFilesBelowTheDirectory(t *testing.T) {
	commit(t, map[string]string{
		"profiles/base.hcl": "base", "profiles/teams/café au lait.HCL": "team", "shared/floor.hcl": "floor",
		"profiles/.terraform.lock.hcl": "hidden", "profiles/.cache/old.hcl": "hidden", "profiles/notes.md": "prose",
	}, map[string]string{"profiles/linked": "../shared", "profiles/dangling": "nowhere"})
	want := []text.File{
		{Path: "profiles/base.hcl", Data: []byte("base")},
		{Path: "profiles/linked/floor.hcl", Data: []byte("floor")},
		{Path: "profiles/teams/café au lait.HCL", Data: []byte("team")},
	}
	onDiskAndInGit(t, "./profiles/", func(t *testing.T, dir *Directory) {
		if diff := cmp.Diff(want, dir.Sources); diff != "" {
			t.Error(diff)
		}
	})
	onDiskAndInGit(t, "profiles/base.hcl", func(t *testing.T, dir *Directory) {
		if diff := cmp.Diff(want[:1], dir.Sources); diff != "" || dir.Path != "profiles" {
			t.Errorf("the directory is %s\n%s", dir.Path, diff)
		}
	})
}

func TestADirectoryIsAFileSystem(t *testing.T) {
	commit(t, map[string]string{"profiles/base.hcl": "base", "profiles/files/a/SKILL.md": "skill", "profiles/files/empty": ""}, nil)
	onDiskAndInGit(t, "profiles", func(t *testing.T, dir *Directory) {
		if err := fstest.TestFS(dir.FS, "base.hcl", "files/a/SKILL.md", "files/empty"); err != nil {
			t.Error(err)
		}
	})
}

func TestNothingOutsideTheDirectoryCanBeRead(t *testing.T) {
	commit(t, map[string]string{"profiles/base.hcl": "base", "profiles/files/inside": "inside", "private/key": "outside"},
		map[string]string{"profiles/in": "files/inside", "profiles/out": "../private/key", "profiles/up": "../private"})
	onDiskAndInGit(t, "profiles", func(t *testing.T, dir *Directory) {
		if data, err := fs.ReadFile(dir, "in"); string(data) != "inside" {
			t.Errorf("a link that stays inside gave %q, %v", data, err)
		}
		for _, name := range []string{"out", "up/key", "../private/key"} {
			if data, err := fs.ReadFile(dir, name); err == nil {
				t.Errorf("%s gave %q", name, data)
			}
		}
	})
}

func TestAMissingPolicyIsToldFromOtherFaults(t *testing.T) {
	commit(t, map[string]string{"docs/README.md": "prose"}, nil)
	for name, want := range map[string]error{"profiles": ErrMissing, "git:HEAD": ErrNotInRevision, "git:HEAD:docs": ErrNotInRevision} {
		if _, err := Open(name); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
	if _, err := Open("git:nowhere"); err == nil || errors.Is(err, ErrNotInRevision) {
		t.Errorf("a revision that does not exist gave %v", err)
	}
}
