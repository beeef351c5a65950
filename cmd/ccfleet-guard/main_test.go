package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func event(command string) string {
	return fmt.Sprintf(`{"new_field":[1],"cwd":"/srv/app","tool_name":"Bash","tool_input":{"command":%q}}`, command)
}

func hook(input string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(args, strings.NewReader(input), &out, &errs)
	return status, out.String(), errs.String()
}

func TestPassIsSilent(t *testing.T) {
	t.Setenv("CLAUDE_PROJECT_DIR", "/srv")
	for _, input := range []string{
		event("git push"), event(""), event("rm -rf ../dist"), "\ufeff" + event("ls") + "\r\n",
		`{"tool_name":"Read","tool_input":{"command":"sudo id"}}`,
		`{"tool_name":"Monitor","tool_input":{"ws":{"url":"wss://example.com"}}}`,
	} {
		if status, stdout, stderr := hook(input); status != 0 || stdout+stderr != "" {
			t.Errorf("%s: exit %d: %s%s", input, status, stdout, stderr)
		}
	}
}

func TestBlockNamesRuleReasonAndSaferWay(t *testing.T) {
	status, stdout, stderr := hook(event("git -C . push -f"))
	var answer struct{ HookSpecificOutput map[string]string }
	_ = json.Unmarshal([]byte(stdout), &answer)
	said := answer.HookSpecificOutput
	if status != 2 || said["permissionDecision"] != "deny" || said["permissionDecisionReason"]+"\n" != stderr ||
		!strings.HasPrefix(stderr, "force-push: A forced push overwrites") ||
		!strings.Contains(stderr, "push to a new branch") {
		t.Errorf("exit %d: %s%s", status, stdout, stderr)
	}
}

func TestAsk(t *testing.T) {
	status, stdout, stderr := hook(event("sudo id"), "--ask", "shred,sudo")
	var answer map[string]map[string]string
	err := json.Unmarshal([]byte(stdout), &answer)
	if got := answer["hookSpecificOutput"]; err != nil || status != 0 || stderr != "" || got["hookEventName"] != "PreToolUse" ||
		got["permissionDecision"] != "ask" || !strings.Contains(got["permissionDecisionReason"], "sudo: ") {
		t.Errorf("exit %d: %s%s", status, stdout, stderr)
	}
}

func TestWhatCannotBeJudgedIsBlocked(t *testing.T) {
	for _, input := range []string{
		"", "{", "null", "[]", "{}", event("ls") + event("ls"), event("ls") + strings.Repeat(" ", 4<<20), strings.Repeat("[", 100_000),
		`{"tool_name":1}`, `{"tool_name":"Bash"}`, `{"tool_name":"Bash","tool_input":null}`,
		`{"tool_name":"Bash","tool_input":{"Command":"ls"}}`,
		`{"tool_name":"Bash","tool_input":{"command":null}}`, `{"tool_name":"Bash","tool_input":{"command":["ls"]}}`,
		`{"tool_name":"Bash","cwd":1,"tool_input":{"command":"ls"}}`,
	} {
		if status, stdout, stderr := hook(input); status != 2 || stdout != "" || !strings.Contains(stderr, "the hook event: ") {
			t.Errorf("%.80s: exit %d: %s%s", input, status, stdout, stderr)
		}
	}
	for _, args := range [][]string{{"--block=sodo"}, {"--block=sudo", "--help"}, {"--block=sudo", "--version"}} {
		if status, _, stderr := hook(event("ls"), args...); status != 2 || !strings.Contains(stderr, "the hook's arguments: ") {
			t.Errorf("%q: exit %d: %s", args, status, stderr)
		}
	}
}

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("broken") }

func TestPanicBlocks(t *testing.T) {
	var output strings.Builder
	if status := run(nil, panickingReader{}, &output, &output); status != 2 ||
		!strings.Contains(output.String(), "internal error: broken") {
		t.Errorf("exit %d: %s", status, &output)
	}
}

func TestHelpAndVersion(t *testing.T) {
	for flag, want := range map[string]string{"--help": "any-recursive-delete  off", "--version": "ccfleet-guard "} {
		if status, stdout, _ := hook("", flag); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: exit %d: %s", flag, status, stdout)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(event("git push -f"))
	f.Fuzz(func(t *testing.T, input string) {
		status, stdout, stderr := hook(input)
		if status == 0 && stdout != "" || (status == 0) != (stderr == "") ||
			status == 0 && !json.Valid([]byte(strings.TrimPrefix(input, "\ufeff"))) || strings.Contains(stderr, "internal error") {
			t.Errorf("exit %d: %s%s", status, stdout, stderr)
		}
	})
}

func TestEveryRefusalEndsInTheLineOfHelp(t *testing.T) {
	const help = `--help-line="Ask in #help, 100%s"`
	for name, c := range map[string]struct {
		input string
		args  []string
	}{
		"a block": {event("sudo id"), []string{help}}, "a prompt": {event("sudo id"), []string{help, "--ask=sudo"}},
		"a bad event": {"{", []string{help}}, "an unknown rule": {event("ls"), []string{"--block=newer", help}},
	} {
		if _, stdout, stderr := hook(c.input, c.args...); !strings.Contains(stdout+stderr, "Ask in #help, 100%s") {
			t.Errorf("%s: %s%s", name, stdout, stderr)
		}
	}
	if status, stdout, stderr := hook(event("ls"), help); status != 0 || stdout+stderr != "" {
		t.Errorf("a harmless command: exit %d: %s%s", status, stdout, stderr)
	}
}
