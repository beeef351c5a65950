package settingsfile

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

func TestStacks(t *testing.T) {
	dir := t.TempDir()
	files := fstest.MapFS{}
	for _, name := range []string{
		"etc/managed-settings.json", "etc/managed-settings.d/9.json", "etc/managed-settings.d/10.json", "etc/managed-settings.d/.old.json",
		"repo/.claude/settings.json", "repo/.claude/settings.local.json", "repo/node_modules/.claude/settings.json", "repo/package.json",
	} {
		files[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	var assumed []string
	got, err := Finder{Assumed: func(path string) { assumed = append(assumed, path) }}.Stacks([]string{"etc", "repo", "repo/package.json"})
	file := func(path string, scope catalog.Scope) Found { return Found{filepath.FromSlash(path), scope} }
	want := [][]Found{
		{
			file("etc/managed-settings.json", catalog.Managed),
			file("etc/managed-settings.d/10.json", catalog.Managed), file("etc/managed-settings.d/9.json", catalog.Managed),
		},
		{file("repo/.claude/settings.json", catalog.Project)},
		{file("repo/.claude/settings.local.json", catalog.Local)},
		{file("repo/package.json", catalog.Managed)},
	}
	if err != nil || !reflect.DeepEqual(got, want) || len(assumed) != 1 {
		t.Errorf("got %v (%v), assuming the scope of %v", got, err, assumed)
	}
}
