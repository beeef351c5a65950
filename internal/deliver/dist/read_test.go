package dist

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
)

func TestPoliciesWithAndWithoutHashesInTheManifest(t *testing.T) {
	dir := t.TempDir()
	a, b := Digest([]byte(`{"model":"a"}`)), Digest([]byte(`{"model":"b"}`))
	build := Build{Files: []result.File{
		{Path: "p/managed-settings.json", Data: []byte(`{"model": "a"}`), Profile: "p", PolicyHash: a},
		{Path: "p/windows/managed-settings.json", Data: []byte(`{"model": "b"}`), Profile: "p", PolicyHash: b},
	}}
	if _, err := Write(dir, build); err != nil {
		t.Fatal(err)
	}
	want := []string{a, a, b}
	manifest, _ := os.ReadFile(filepath.Join(dir, ManifestName))
	older := regexp.MustCompile(`,\s+"policy_sha256": "\w+"`).ReplaceAll(manifest, nil)
	if len(older) == len(manifest) {
		t.Fatalf("no hashes in %s", manifest)
	}
	for _, data := range [][]byte{manifest, older} {
		if err := os.WriteFile(filepath.Join(dir, ManifestName), data, 0o644); err != nil {
			t.Fatal(err)
		}
		stored, _ := Open(os.DirFS(dir))
		policies, err := stored.SettingsDigests()
		if !slices.EqualFunc(policies, want, func(p SettingsDigests, hash string) bool { return p.Hash == hash }) {
			t.Errorf("%v, %v from %s", policies, err, data)
		}
		if stale, err := Stale(dir, build); len(stale) > 0 || err != nil {
			t.Errorf("stale: %v, %v with %s", stale, err, data)
		}
	}
}
