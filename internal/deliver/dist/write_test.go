package dist

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/compiler/result"
)

func build(version string, profiles ...string) Build {
	var b Build
	for _, name := range profiles {
		b.Files = append(b.Files, result.File{Path: name + "/settings.json", Data: []byte(version), Profile: name})
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, b Build) {
	t.Helper()
	_, err := Write(dir, b)
	must(t, err)
}

// wantTrueManifest requires the manifest to list that many files, each with its digest.
func wantTrueManifest(t *testing.T, dir string, files int) {
	t.Helper()
	m, err := ReadManifest(os.DirFS(dir))
	if err != nil || len(m.Files) != files {
		t.Fatalf("%+v, %v; want %d files", m, err, files)
	}
	for _, entry := range m.Files {
		if data, err := os.ReadFile(filepath.Join(dir, entry.Path)); err != nil || Digest(data) != entry.SHA256 {
			t.Errorf("the manifest is wrong about %s (%v)", entry.Path, err)
		}
	}
}

func TestConcurrentWritersTakeTurns(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if _, err := Write(dir, build(fmt.Sprint(i), "a", "b", fmt.Sprint("own", i))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantTrueManifest(t, dir, 3)
	if entries, _ := os.ReadDir(dir); len(entries) != 4 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestNextRunCleansUpAfterAnInterruptedOne(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, build("1", "a", "gone"))
	interrupted := Manifest{Pending: []Entry{{Path: "a/settings.json", Profile: "a"}, {Path: "gone/settings.json", Profile: "gone"}}}
	must(t, os.WriteFile(filepath.Join(dir, ManifestName), interrupted.file().Data, 0o644))
	must(t, os.MkdirAll(filepath.Join(dir, stagingDir, "7"), 0o755))
	write(t, dir, build("2", "a"))
	wantTrueManifest(t, dir, 1)
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestPartialBuildDoesNotVouchForMissingFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, build("1", "a", "b", "c"))
	must(t, os.RemoveAll(filepath.Join(dir, "c")))
	partial := build("2", "a")
	partial.Only = []string{"a"}
	write(t, dir, partial)
	wantTrueManifest(t, dir, 2)
}

func TestNothingOutsideIsTouched(t *testing.T) {
	listing := func(path string) func(dir, outside string) error {
		return func(dir, outside string) error {
			m := Manifest{Files: []Entry{{Path: strings.Replace(path, "OUTSIDE", outside, 1)}}}
			return os.WriteFile(filepath.Join(dir, ManifestName), m.file().Data, 0o644)
		}
	}
	link := func(name, target string) func(dir, outside string) error {
		return func(dir, outside string) error {
			must(t, os.RemoveAll(filepath.Join(dir, name)))
			return os.Symlink(filepath.Join(outside, target), filepath.Join(dir, name))
		}
	}
	for name, c := range map[string]struct {
		tamper  func(dir, outside string) error
		refused bool
	}{
		"parent in the manifest":   {listing("../outside/settings.json"), true},
		"absolute in the manifest": {listing("OUTSIDE/settings.json"), true},
		"linked directory":         {link("a", "."), true},
		"linked stale directory":   {link("stale", "."), true},
		"linked manifest":          {link(ManifestName, "settings.json"), true},
		"linked file":              {link("a/settings.json", "settings.json"), false},
		"linked staging directory": {link(stagingDir, "."), false},
	} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			dir, outside := filepath.Join(scratch, "dist"), filepath.Join(scratch, "outside")
			must(t, os.Mkdir(outside, 0o755))
			must(t, os.WriteFile(filepath.Join(outside, "settings.json"), []byte("mine"), 0o644))
			write(t, dir, build("1", "a", "stale"))
			must(t, c.tamper(dir, outside))
			if _, err := Write(dir, build("2", "a")); (err != nil) != c.refused {
				t.Errorf("error: %v", err)
			}
			entries, _ := os.ReadDir(outside)
			if data, _ := os.ReadFile(filepath.Join(outside, "settings.json")); string(data) != "mine" || len(entries) != 1 {
				t.Errorf("outside now holds %v, %q", entries, data)
			}
		})
	}
}

func FuzzReadManifest(f *testing.F) {
	f.Add(Manifest{Files: []Entry{{Path: "a/b", SHA256: "00", Profile: "a"}}, Pending: []Entry{{Path: "a/../../c"}}}.file().Data)
	f.Add([]byte(`{"format_version":1,"files":[{"path":""}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _ := ReadManifest(fstest.MapFS{ManifestName: {Data: data}})
		for _, entry := range append(m.Files, m.Pending...) {
			if !filepath.IsLocal(entry.Path) {
				t.Errorf("accepted %q", entry.Path)
			}
		}
	})
}
