package dist

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

func testStamp(t testing.TB, system catalog.System) Stamp {
	guard, err := NewProgram(Platform(system, "arm64")+"/"+Guard, []byte("guard"))
	if err != nil {
		t.Fatal(err)
	}
	return NewStamp([]result.File{
		{Path: "p/managed-settings.json", Data: []byte(`{"model": "<é>"}`)},
		{Path: "p/managed-mcp.json", Data: []byte(`{}`)},
		{Path: "p/files/opt/ccfleet/files/a/a.sh", Executable: true},
		{Path: "p/files/etc/claude-code/CLAUDE.md"},
		{Path: "p/container/managed-settings.json"},
	}, "p", system, Release{Programs: []Program{guard}, Revision: "r1"})
}

func TestAStampListsThePolicyLastAndAtItsSystemsPaths(t *testing.T) {
	for _, system := range []catalog.System{catalog.Linux, catalog.MacOS} {
		var got []string
		for _, file := range testStamp(t, system).Digests {
			got = append(got, strings.Replace(file.Path, system.ManagedDirectory(), "MANAGED", 1))
		}
		want := []string{
			"opt/ccfleet/bin/ccfleet-guard", "MANAGED/CLAUDE.md", "opt/ccfleet/files/a/a.sh",
			"MANAGED/managed-mcp.json", "MANAGED/managed-settings.json",
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q", system, got)
		}
	}
}

func TestAStampMustAgreeWithItself(t *testing.T) {
	stamp := testStamp(t, catalog.Linux)
	saved := "\ufeff" + strings.ReplaceAll(string(stamp.Encode()), "\n", "\r\n")
	if read, err := ParseStamp([]byte(saved)); err != nil || !bytes.Equal(read.Encode(), stamp.Encode()) {
		t.Errorf("a stamp saved on Windows: %+v, %v", read, err)
	}
	for old, edit := range map[string]string{
		"<é>": "opus", "opt/ccfleet/files/a": "opt/ccfleet/../../root", "etc/claude-code/CLAUDE.md": "etc/shadow",
		`"linux"`: `"plan9"`, `"servers": "{}"`: `"servers": ""`, `"format_version": 1`: `"format_version": 2`,
	} {
		if _, err := ParseStamp([]byte(strings.Replace(saved, old, edit, 1))); err == nil {
			t.Errorf("accepted with %s", edit)
		}
	}
}

// A stamp is read from a host, so one that is accepted must lead nowhere else, and must survive being written again.
func FuzzParseStamp(f *testing.F) {
	files := []result.File{
		{Path: "p/managed-settings.json", Data: []byte("{}"), Profile: "p"},
		{Path: "p/files/opt/ccfleet/files/a/a", Profile: "p"},
	}
	f.Add(NewStamp(files, "p", catalog.Linux, Release{Revision: "r"}).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		stamp, err := ParseStamp(data)
		if err != nil {
			return
		}
		if again, err := ParseStamp(stamp.Encode()); err != nil || again.ID() != stamp.ID() {
			t.Errorf("written again: %v", err)
		}
		for _, file := range stamp.Digests {
			if !filepath.IsLocal(file.Path) {
				t.Errorf("%q leaves the root", file.Path)
			}
		}
	})
}
