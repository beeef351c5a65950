package verify

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
)

func file(mode fs.FileMode, content string) *fstest.MapFile {
	return &fstest.MapFile{Mode: mode, Data: []byte(content)}
}

func link(target string) *fstest.MapFile   { return file(fs.ModeSymlink|0o777, target) }
func dir(mode fs.FileMode) *fstest.MapFile { return file(fs.ModeDir|mode, "") }

// verified runs verify on a host that has those settings, their stamp and some more files. It also names the checks that fail.
func verified(t *testing.T, system catalog.System, settings string, more fstest.MapFS) (found result.Verification, failed string) {
	t.Helper()
	built := result.File{Path: path.Join(dist.SystemDir("team", system), catalog.ManagedFile), Data: []byte(settings)}
	stamp := dist.NewStamp([]result.File{built}, "team", system, dist.Release{})
	host := fstest.MapFS{stamp.SettingsPath(): file(0o644, settings), dist.StampPath(system): file(0o644, string(stamp.Encode()))}
	maps.Copy(host, more)
	found, err := Run(Options{Host: host, System: system})
	if err != nil {
		t.Fatal(err)
	}
	var checks []string
	for _, d := range diag.List(found.Diagnostics).Errors() {
		checks = append(checks, d.Check)
	}
	return found, strings.Join(slices.Compact(slices.Sorted(slices.Values(checks))), " ")
}

func TestARequiredSandboxNeedsItsTools(t *testing.T) {
	const required, missing = `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`, "sandbox-tool-missing"
	program := file(0o755, "a stand-in")
	for name, c := range map[string]struct {
		settings string
		tools    fstest.MapFS
		want     string
	}{
		"both":         {required, fstest.MapFS{"usr/bin/bwrap": program, "usr/local/bin/socat": program}, ""},
		"no bwrap":     {required, fstest.MapFS{"usr/bin/socat": program}, missing},
		"no socat":     {required, fstest.MapFS{"usr/bin/bwrap": program}, missing},
		"root's alone": {required, fstest.MapFS{"usr/bin/bwrap": file(0o700, "a stand-in"), "usr/bin/socat": program}, missing},
		"empty":        {required, fstest.MapFS{"usr/bin/bwrap": file(0o755, ""), "usr/bin/socat": program}, missing},
		"a directory":  {required, fstest.MapFS{"usr/bin/bwrap": dir(0o755), "usr/bin/socat": program}, missing},
		"not required": {`{"sandbox": {"enabled": true}}`, fstest.MapFS{"usr/bin/socat": program}, ""},
	} {
		if found, failed := verified(t, catalog.Linux, c.settings, c.tools); failed != c.want || !found.MatchesStamp {
			t.Errorf("%s: want %q, got %+v", name, c.want, found.Diagnostics)
		}
	}
}

func TestOnlyRootMayAddAManagedFile(t *testing.T) {
	const etc, loose, dangling = "etc/claude-code/", "loose-permissions", "dangling-link"
	const dropIn = etc + "managed-settings.d/10.json"
	for name, c := range map[string]struct {
		more fstest.MapFS
		want string
	}{
		"closed directories": {fstest.MapFS{etc + ".claude/rules/deep": dir(0o755), "opt/ccfleet/files": dir(0o755)}, ""},
		"open elsewhere":     {fstest.MapFS{"tmp": dir(0o777), "etc/other": dir(0o777), "opt/other": dir(0o777)}, ""},
		"among":              {fstest.MapFS{etc + ".claude/rules/deep": dir(0o777)}, loose},
		"sticky":             {fstest.MapFS{etc + ".claude": dir(fs.ModeSticky | 0o777)}, loose},
		"a group's":          {fstest.MapFS{etc + ".claude/skills": dir(0o775)}, loose},
		"ccfleet's own":      {fstest.MapFS{"opt/ccfleet/files/hooks": dir(0o777)}, loose},
		"above":              {fstest.MapFS{"etc": dir(0o777)}, loose},
		"the root":           {fstest.MapFS{".": dir(0o777)}, loose},
		"linked, closed":     {fstest.MapFS{etc + ".claude": link("/srv/rules"), "srv/rules/back": link("/etc/claude-code")}, ""},
		"linked, open":       {fstest.MapFS{etc + ".claude": link("/srv/rules"), "srv/rules/deep": dir(0o777)}, loose},
		"a file of root's":   {fstest.MapFS{dropIn: link("/srv/10.json"), "srv/10.json": file(0o644, "{}")}, ""},
		"a file in a home":   {fstest.MapFS{dropIn: link("/home/a/10.json"), "home/a/10.json": file(0o644, "{}")}, loose},
		"nothing in a home":  {fstest.MapFS{dropIn: link("/home/a/10.json"), "home/a": dir(0o755)}, dangling + " " + loose},
		"no home yet":        {fstest.MapFS{dropIn: link("../../../home/a/10.json")}, dangling},
		"no mount yet":       {fstest.MapFS{etc + "managed-settings.d": link("/media/a/stick")}, dangling},
		"servers":            {fstest.MapFS{etc + "managed-mcp.json": link("/home/a/mcp.json")}, dangling},
		"instructions":       {fstest.MapFS{etc + "CLAUDE.md": link("/srv/next"), "srv/next": link("/home/a/notes.md")}, dangling},
	} {
		if found, failed := verified(t, catalog.Linux, `{"model": "opus"}`, c.more); failed != c.want {
			t.Errorf("%s: want %q, got %+v", name, c.want, found.Diagnostics)
		}
	}
	for target, want := range map[string]string{"/Users/a/rules": loose, "/ProgramData/rules": ""} {
		more := fstest.MapFS{"Program Files/ClaudeCode/.claude": link(target), target[1:]: dir(0o777)}
		if _, failed := verified(t, catalog.Windows, `{"model": "opus"}`, more); failed != want {
			t.Errorf("a link to %s on Windows: %q, want %q", target, failed, want)
		}
	}
}

const withMinimum = `{"requiredMinimumVersion": "2.1.345"}`

func npmManifest(version string) *fstest.MapFile {
	return file(0o644, `{"name": "`+npmPackage+`", "version": "`+version+`"}`)
}

func TestAnOldClientIsFoundWhoeverInstalledIt(t *testing.T) {
	const npm, extension = "/node_modules/" + npmPackage + "/package.json", "/extensions/anthropic.claude-code-VERSION"
	for system, places := range map[catalog.System][]string{
		catalog.Linux: {
			"home/a/.nvm/versions/node/v22.1.0/lib" + npm, "root/.nvm/versions/node/v18.0.0/lib" + npm, "home/a/.npm-global/lib" + npm,
			"home/a/.claude/local" + npm, "home/a/.bun/install/global" + npm, "home/a/.local/share/pnpm/global/5" + npm,
			"home/a/.local/share/fnm/node-versions/v22.1.0/installation/lib" + npm, "home/a/.asdf/installs/nodejs/22.1.0/lib" + npm,
			"home/a/.local/share/mise/installs/node/22/lib" + npm, "home/a/.volta/tools/image/packages/" + npmPackage + "/lib" + npm,
			"home/a/n/lib" + npm, "usr/local/share/nvm/versions/node/v22.1.0/lib" + npm, "usr/lib" + npm,
			"home/a/.vscode" + extension + "-linux-x64/package.json", "home/a/.vscode-server" + extension + "/package.json",
			"home/a/.cursor-server" + extension + "-linux-arm64/package.json",
		},
		catalog.MacOS: {
			"Users/a/.nvm/versions/node/v22.1.0/lib" + npm, "Users/a/Library/pnpm/global/5" + npm, "opt/homebrew/lib" + npm,
			"Users/a/Library/Application Support/fnm/node-versions/v22.1.0/installation/lib" + npm,
			"Users/a/.cursor" + extension + "-darwin-arm64/package.json",
		},
		catalog.Windows: {
			"Users/a/AppData/Roaming/npm" + npm, "Users/a/AppData/Local/nvm/v22.1.0" + npm, "Users/a/AppData/Local/pnpm/global/5" + npm,
			"Users/a/.bun/install/global" + npm, "Users/a/.vscode" + extension + "-win32-x64/package.json",
		},
	} {
		for _, place := range places {
			for version, want := range map[string]string{"2.1.300": "client-version", "2.1.345": ""} {
				more := fstest.MapFS{strings.Replace(place, "VERSION", version, 1): npmManifest(version)}
				found, failed := verified(t, system, withMinimum, more)
				if failed != want || len(found.Clients) != 1 || found.Clients[0].Version != version {
					t.Errorf("%s at %s: %q, %+v", version, place, failed, found.Clients)
				}
			}
		}
	}
}

func TestACopyThatNothingStartsIsNoClient(t *testing.T) {
	const extensions, old = "home/a/.vscode/extensions/", "anthropic.claude-code-2.1.300-linux-x64"
	found, failed := verified(t, catalog.Linux, withMinimum, fstest.MapFS{
		"usr/local/lib/node_modules/" + npmPackage + "/package.json": npmManifest("2.1.358"),
		"usr/local/lib/node_modules/" + npmPackage + "/cli.js":       file(0o755, "a stand-in"),

		"usr/local/bin/claude":                        link("../lib/node_modules/" + npmPackage + "/cli.js"),
		"home/a/.local/share/claude/versions/2.1.300": file(0o755, "a stand-in"),
		extensions + old:                              dir(0o755),
		extensions + ".obsolete":                      file(0o644, `{"`+old+`": true}`),
	})
	want := []result.InstalledClient{{Path: "usr/local/bin/claude", Version: "2.1.358"}}
	if failed != "" || !slices.Equal(found.Clients, want) {
		t.Errorf("%q, %+v", failed, found.Clients)
	}
}
