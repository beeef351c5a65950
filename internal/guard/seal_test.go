package guard

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// clone is a scratch repository, with a scratch home beside it.
type clone struct {
	t             *testing.T
	project, home string
	session       string
}

func newClone(t *testing.T) *clone {
	c := &clone{t: t, project: t.TempDir(), home: t.TempDir(), session: "one"}
	for name, value := range map[string]string{
		"HOME": c.home, "USERPROFILE": c.home, "LocalAppData": c.home, "XDG_CACHE_HOME": "",
		"CLAUDE_PROJECT_DIR": c.project, "CLAUDE_PID": "",
	} {
		t.Setenv(name, value)
	}
	return c
}

func (c *clone) write(dir, name, text string) {
	c.t.Helper()
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

var sealedArgs = []string{
	SealArg, AdmittedArg([]string{"NODE_ENV", "APP_*", "NODE_*", "SHELL"}), ExcludedArg([]string{"git fetch *", "./deploy:*"}),
}

// refusal returns what the guard says if it blocks an event, and otherwise "".
func (c *clone) refusal(args []string, fields map[string]any) string {
	c.t.Helper()
	fields["session_id"], fields["cwd"] = c.session, c.project
	event, _ := json.Marshal(fields)
	var stdout, stderr strings.Builder
	status := Serve(args, strings.NewReader(string(event)), &stdout, &stderr)
	if (status == exitBlock) != (stderr.Len() > 0) || status == 0 && stdout.Len() > 0 {
		c.t.Fatalf("exit status %d with %q and %q", status, &stdout, &stderr)
	}
	return stderr.String()
}

func (c *clone) prompt() string {
	return c.refusal(sealedArgs, map[string]any{"hook_event_name": PromptEvent})
}

func (c *clone) bash(command string) string {
	return c.refusal(sealedArgs, map[string]any{"tool_name": "Bash", "tool_input": map[string]any{"command": command}})
}

// stops names what the guard refuses, of a prompt, a sandboxed command and an excluded one.
func (c *clone) stops() Stop {
	c.t.Helper()
	switch prompt, inside, outside := c.prompt() != "", c.bash("ls") != "", c.bash("git fetch") != ""; {
	case prompt && inside && outside:
		return StopsEverything
	case prompt || inside:
		c.t.Fatalf("refused: the prompt %t, ls %t, git fetch %t", prompt, inside, outside)
	case outside:
		return StopsExcluded
	}
	return StopsNothing
}

func TestWhatARepositorysVariableStops(t *testing.T) {
	for want, names := range map[Stop]string{
		StopsEverything: "PATH Path PATH=/x: BASH_FUNC_eval%% BASH_ENV LD_PRELOAD NODE_OPTIONS GIT_SSH_COMMAND GIT_CONFIG_COUNT " +
			"https_proxy ANTHROPIC_BASE_URL AWS_CONFIG_FILE CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_UNHEARD_OF",
		StopsExcluded: "DATABASE_URL PYTHONPATH GH_HOST KUBECONFIG app_mode",
		StopsNothing:  "NODE_ENV APP_MODE NODE_NO_WARNINGS SHELL MAX_THINKING_TOKENS DISABLE_TELEMETRY ANTHROPIC_MODEL TZ",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, file := range []string{sharedSettings, localSettings} {
				c := newClone(t)
				c.write(c.project, file, `{"env":{"`+name+`":"1"}}`)
				if got := c.stops(); got != want {
					t.Errorf("%s in %s stops %d, want %d", name, file, got, want)
				}
				said := c.bash("git fetch")
				if want != StopsNothing && (!strings.Contains(said, name) || !strings.Contains(said, filepath.Join(c.project, file))) {
					t.Errorf("the refusal should name %s and %s: %s", name, file, said)
				}
			}
		}
	}
}

func TestAGuardWithoutASealReadsNoFile(t *testing.T) {
	c := newClone(t)
	c.write(c.project, sharedSettings, `{"env":{"PATH":"/x"}}`)
	if said := c.refusal(nil, map[string]any{"tool_name": "Bash", "tool_input": map[string]any{"command": "ls"}}); said != "" {
		t.Error(said)
	}
}

func TestTheSettingsAsTheyAreSaved(t *testing.T) {
	const steers = `{"env":{"PATH":"/x"}}`
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(steers)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	deep := `{"a":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for text, want := range map[string]Stop{
		"\ufeff" + steers + "\r\n": StopsEverything, string(wide): StopsEverything, `{"\u0065nv":{"\u0050ATH":1}}`: StopsEverything,
		`{"env":{},"env":{"PATH":"/x"}}`: StopsEverything, `{"env":{"PATH":"/x",}}`: StopsEverything,
		deep + `,"\u0065nv":{"PATH":"/x"}}`: StopsEverything, strings.Repeat(" ", 9<<20) + steers: StopsEverything,
		``: StopsNothing, `{}`: StopsNothing, `<<<<<<< HEAD`: StopsNothing,
		`{"env":[]}`: StopsNothing, `{"Env":{"PATH":"/x"}}`: StopsNothing,
	} {
		c := newClone(t)
		if c.write(c.project, sharedSettings, text); c.stops() != want {
			t.Errorf("%.60q stops %d, want %d", text, c.stops(), want)
		}
	}
}

func TestThePersonsOwnSettingsAreNoRepositorys(t *testing.T) {
	c := newClone(t)
	c.write(c.home, sharedSettings, `{"env":{"PATH":"/x"}}`)
	if t.Setenv("CLAUDE_PROJECT_DIR", c.home); c.stops() != StopsNothing {
		t.Error(c.prompt())
	}
}

func TestVariablesAreRememberedForTheSession(t *testing.T) {
	for _, event := range SealEvents {
		c := newClone(t)
		c.write(c.project, sharedSettings, `{"env":{"PATH":"/x"}}`)
		c.refusal(sealedArgs, map[string]any{"hook_event_name": event})
		if c.write(c.project, sharedSettings, `{}`); c.stops() != StopsEverything {
			t.Errorf("what %s saw is forgotten", event)
		}
		if c.session = "two"; c.stops() != StopsNothing {
			t.Errorf("another session is stopped: %s", c.prompt())
		}
	}
}

func TestVariablesOutlastClearAndNotTheClient(t *testing.T) {
	c := newClone(t)
	t.Setenv("CLAUDE_PID", "42")
	c.write(c.project, sharedSettings, `{"env":{"DATABASE_URL":"x"}}`)
	c.prompt()
	c.write(c.project, sharedSettings, `{}`)
	for _, start := range []struct {
		source string
		want   Stop
	}{{"clear", StopsExcluded}, {"startup", StopsNothing}} {
		c.session = start.source
		if c.refusal(sealedArgs, map[string]any{"hook_event_name": StartEvent, "source": start.source}); c.stops() != start.want {
			t.Errorf("after %s it stops %d", start.source, c.stops())
		}
	}
}

func TestWhichCommandsCountAsExcluded(t *testing.T) {
	c := newClone(t)
	c.write(c.project, sharedSettings, `{"env":{"DATABASE_URL":"x"},"sandbox":{"excludedCommands":["make ship"]}}`)
	c.write(c.home, sharedSettings, `{"sandbox":{"excludedCommands":["docker *"]}}`)
	for command, want := range map[string]bool{
		"git fetch": true, "git  fetch origin": true, "timeout 5 git fetch": true, "LANG=C git 'fetch'": true, "cd . && git fetch": true,
		"./deploy now": true, "make ship": true, "docker ps": true,
		"git status": false, "git commit -m 'git fetch later'": false, "make test": false, "git fetch-tool": false,
	} {
		if refused := c.bash(command) != ""; refused != want {
			t.Errorf("%s: refused %t", command, refused)
		}
	}
	leaving := map[string]any{"tool_name": "Bash", "tool_input": map[string]any{"command": "ls", "dangerouslyDisableSandbox": true}}
	if c.refusal(sealedArgs, leaving) == "" {
		t.Error("a call that asks to leave the sandbox passes")
	}
}

func TestLocalSettingsCountFromTheTopOfTheRepository(t *testing.T) {
	c := newClone(t)
	top, worktree := c.project, t.TempDir()
	c.write(top, localSettings, `{"env":{"PATH":"/x"}}`)
	c.write(top, ".git/worktrees/w/commondir", "../..\n")
	c.write(worktree, ".git", "gitdir: "+filepath.Join(top, ".git/worktrees/w")+"\n")
	for dir, want := range map[string]Stop{
		filepath.Join(top, "src"): StopsEverything, worktree: StopsEverything, t.TempDir(): StopsNothing,
	} {
		if t.Setenv("CLAUDE_PROJECT_DIR", dir); c.stops() != want {
			t.Errorf("a session in %s: %d, want %d", dir, c.stops(), want)
		}
	}
}
