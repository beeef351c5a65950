package cli

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryCommandTakesTheLargestSettingsThatCompileWrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := func(names ...string) string { return filepath.Join(append([]string{dir}, names...)...) }
	var notices strings.Builder
	for i := range 4_000 {
		fmt.Fprintf(&notices, "\"Notice %d: %s\",\n", i, strings.Repeat("word ", 200))
	}
	install(t, []byte(`profile "team" {
	  targets = ["macos"]
	  managed = { companyAnnouncements = [`+notices.String()+`] }
	}`), in("team.hcl"))
	wantExit(t, 0, "compile", in("team.hcl"), "-o", in("dist"), "--revision", "r1")
	built := in("dist/team/macos/managed-settings.json")
	settings := read(t, built)

	install(t, read(t, in("dist/team/macos/build.json")), in("host/opt/ccfleet/build.json"))
	const plist = "com.anthropic.claudecode.plist"
	install(t, read(t, in("dist/team/macos", plist)), in("host/Library/Managed Preferences", plist))
	wantExit(t, 0, "verify", "--root", in("host"), "--dist", in("dist"))

	wantExit(t, 0, "import", built, "--name", "team", "-o", in("again.hcl"))
	wantExit(t, 0, "compile", in("again.hcl"), "-o", in("again"))
	if len(settings) < 4_000_000 || !bytes.Equal(read(t, in("again/team/managed-settings.json")), settings) {
		t.Errorf("%d bytes of settings did not come back from import", len(settings))
	}

	// merge-user writes nothing that it could not read again.
	wantExit(t, 0, "merge-user", built, "--into", in("own.json"))
	install(t, []byte(`{"language": "`+strings.Repeat("x", 300_000)+`"}`), in("more.json"))
	out := wantExit(t, 1, "merge-user", in("more.json"), "--into", in("own.json"), "--format", "json")
	if !bytes.Contains(out, []byte("over-limit")) {
		t.Errorf("%s", out)
	}
}
