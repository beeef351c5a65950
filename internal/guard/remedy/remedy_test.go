package remedy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func serve(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := Serve(args[0], args[1:], strings.NewReader(stdin), &stdout, &stderr); status != 0 {
		t.Fatalf("%v: exit %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

func scratchHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("CLAUDE_ENV_FILE", filepath.Join(home, "env"))
	t.Setenv("GIT_CONFIG_PARAMETERS", "'kept=1'")
	return home
}

func TestABodyMovesOnlyIfTheLineThenDoesTheSame(t *testing.T) {
	const document = "\"$(cat <<'EOF'\n## A `b` $c \\d\n\nEOF\n)\""
	for line, want := range map[string]string{
		"gh pr create --title x --body " + document + " 2>&1":     "gh pr create --title x --body-file |## A `b` $c \\d| 2>&1",
		"git push && gh pr create -b " + document:                 "git push && gh pr create --body-file |## A `b` $c \\d|",
		"gh pr comment 7 --body \"a \\`b\\` \\\"c\\\" \\d\\\ne\"": "gh pr comment 7 --body-file |a `b` \"c\" \\de|",
		"gh api repos/a/b/2/replies -f body='`a`' -X POST":        "gh api repos/a/b/2/replies -F body=@|`a`| -X POST",
		"gh pr edit 7 --body \"$(cat <<EOF\nplain \\$1\nEOF\n)\"": "gh pr edit 7 --body-file |plain $1|",

		"gh pr create --body \"$(cat <<EOF\n$GH_TOKEN\nEOF\n)\"": "",
		"gh pr create --body \"$(cat ~/.ssh/id_ed25519)\"":       "",
		"gh pr create --body \"$(cat - .env <<'E'\nx\nE\n)\"":    "",
		"gh pr create --body \"$(sh <<'E'\nid\nE\n)\"":           "",
		"gh pr create --body $(cat <<'E'\na b\nE\n)":             "",
		"gh pr create --body \"`id`\"":                           "",
		"gh pr create --body \"$HOME\"":                          "",
		"gh pr create --body plain":                              "",
		"gh pr create --body " + document + " | tail":            "",
		"make && gh pr create --body " + document:                "",
		"echo gh pr create --body " + document:                   "",
		"gh pr merge 7 --body " + document:                       "",
		"gh pr create --body \"$(X=$(make) cat <<'E'\na\nE\n)\"": "", // moving the text would skip make
		"gh pr create --body \"$(":                               "",
	} {
		got := ""
		if before, body, after, found := CutBody(line); found {
			got = before + "|" + body + "|" + after
		}
		if got != want {
			t.Errorf("%s\ngot %q, want %q", line, got, want)
		}
	}
}

func TestAMovedBodyIsShownAndGetsNoApproval(t *testing.T) {
	scratchHome(t)
	output := serve(t, `{"hook_event_name": "PreToolUse", "tool_input": {"command": "gh pr create --body '$1'", "timeout": 5}}`,
		HookCommand, Git)
	var answer struct {
		SystemMessage      string
		HookSpecificOutput struct {
			UpdatedInput struct {
				Command string
				Timeout int
			}
		}
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil {
		t.Fatal(err)
	}
	input := answer.HookSpecificOutput.UpdatedInput
	body, _ := os.ReadFile(strings.Trim(strings.TrimPrefix(input.Command, "gh pr create --body-file "), "'"))
	if string(body) != "$1" || input.Timeout != 5 || !strings.HasSuffix(answer.SystemMessage, "$1") ||
		strings.Contains(output, "permissionDecision") {
		t.Errorf("%q in %s", body, output)
	}
	if output = serve(t, `{"hook_event_name": "PreToolUse", "tool_input": {"command": "ls"}}`, HookCommand, Git); output != "" {
		t.Error(output)
	}
}

func TestCachesAreMadeOnceAndExportedOnlyInTheSandbox(t *testing.T) {
	home := scratchHome(t)
	args := []string{Caches, "~/it's $(here)", "GOCACHE=go"}
	serve(t, `{"hook_event_name": "SessionStart"}`, append([]string{HookCommand}, args...)...)
	line, _ := os.ReadFile(filepath.Join(home, "env"))
	if !strings.HasPrefix(string(line), `if [ -n "${SANDBOX_RUNTIME:-}" ]`) ||
		!strings.Contains(string(line), ` '~/it'\''s $(here)' 'GOCACHE=go')`) {
		t.Error(string(line))
	}
	if _, err := os.Stat(filepath.Join(home, "it's $(here)")); err != nil {
		t.Error(err)
	}
	if got := serve(t, "", append([]string{ExportsCommand}, args...)...); got != "export GOCACHE='"+home+`/it'\''s $(here)/go'`+"\n" {
		t.Error(got)
	}
}

func TestOnlyDevicesInTheProjectAreIgnored(t *testing.T) {
	mounts := "1 2 0:5 /null /dev/null rw - tmpfs x rw\n1 2 0:5 / /dev/shm rw - tmpfs x rw\n1 2 0:5 / /proc rw - proc x rw\n"
	if got := placeholders(mounts, "/dev"); got != "/null\n" {
		t.Errorf("%q", got)
	}
	if got := placeholders(mounts, "/de"); got != "" {
		t.Errorf("%q", got)
	}
}

func TestADirectorysNameCannotEndASettingsName(t *testing.T) {
	if got := gitDirPattern("/a=b/[c] d/.git"); got != `/a?b/\[c]\ d/.git` {
		t.Error(got)
	}
}

func TestTokensGoOnlyToTheirHostsAndOnlyIfGiven(t *testing.T) {
	scratchHome(t)
	exports := func() string { return serve(t, "", ExportsCommand, GitReads, "git.example.com", "npm.example.com") }
	for _, name := range []string{gitToken, gitBasic, npmToken} {
		t.Setenv(name, "")
	}
	if got := exports(); got != "" {
		t.Error(got)
	}
	t.Setenv(gitToken, "false-token")
	t.Setenv(gitBasic, "false-basic")
	for _, want := range []string{`kept=1`, "http.https://git.example.com/.extraHeader=Authorization: Basic false-basic",
		"GH_TOKEN='false-token'"} {
		if got := exports(); !strings.Contains(got, want) || strings.Contains(got, "NPM") {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}

func TestWrongArgumentsAreRefused(t *testing.T) {
	for _, args := range [][]string{{}, {"cache"}, {Caches}, {Caches, "dir", "A"}, {Caches, "dir", "A;id=b"}, {Git, "x"}, {GitReads},
		{GitReads, "a", "b", "c"}} {
		var stdout, stderr strings.Builder
		if status := Serve(ExportsCommand, args, nil, &stdout, &stderr); status != 1 || stdout.Len() > 0 || stderr.Len() == 0 {
			t.Errorf("%q: exit %d: %s", args, status, &stdout)
		}
	}
}
