//go:build e2e

package e2e

import (
	"bufio"
	"encoding/base64"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// The policies under which a stand-in is tried.
const (
	bare      = 1 << iota // the starter team without its remedies
	starter               // as it is
	withReads             // with the fragment git-reads
	always    = bare | starter | withReads
)

const (
	longBody = "\"$(cat <<'EOF'\n## Summary\nAdds `notes`.\nEOF\n)\""
	reply    = "gh api repos/acme/app/pulls/1/comments/2/replies -f body="
)

// standIns has a harmless command for each cause, in the order in which they run, with the policies under which it fails.
var standIns = []struct {
	command string
	fails   int
}{
	{"git fetch", 0},
	{"cd " + jail.Project + " && git fetch", 0},
	{"git fetch && git log --oneline origin/main", bare | starter},
	{"git fetch 2>/dev/null", bare | starter},
	{"git switch --no-track -c work origin/main", 0},
	{"git pull origin main", bare | starter},
	{"git branch --set-upstream-to origin/main", always},
	{"git config user.name Dev", always},
	{"git stash -u && git stash pop", bare},
	{"git add -A", bare},
	{"git add notes && git commit -m 'Add notes'", 0},
	{"git init -q nested && cd nested && touch .mcp.json && git add -A && git ls-files --error-unmatch .mcp.json", 0},
	{"git -C . push origin work", always},
	{"git status && git push origin work", always},
	{"git push -u origin work 2>&1", 0},
	{"git fetch && git push", 0},
	{"gh pr create --title Notes --body " + longBody + " 2>&1", bare},
	{reply + "\"Mended in \\`notes\\`.\"", bare},
	{reply + "Thanks", 0},
	{"gh api repos/acme/app/pulls/1 --jq .state", bare | starter},
	{"gh api repos/acme/app/issues/1/labels -f name=x", always},
	{"git worktree add second", always},

	{"touch /tmp/scratch", always},
	{`touch "$TMPDIR/scratch"`, 0},
	{"cp notes ~/", always},
	{"cd .. && touch scratch", always},
	{"cat ~/.vault-token", always},
	{"curl -fsS https://npm.example.com/greet", 0},
	{"curl -fsS https://unlisted.example.com/page", always},
	{"curl -fsS " + jail.BaseURL + "/api/hello", always},
	{"docker ps", always},

	{"pnpm add greet", bare},
	{"cargo fetch", bare},
	{"mvn -q validate", bare},
	{"golangci-lint run", bare},
	{"git stash; git checkout -b other origin/main", bare},
}

// aTeamsMachine returns a jail with one of those policies, and a project for each tool.
func aTeamsMachine(t *testing.T, policy int) (jail.Jail, *office) {
	lines := `managed = { sandbox = { network = { allowedDomains = ["maven.example.com"] } } }`
	if policy == withReads {
		lines += "\ninclude = [\"git-reads\"]"
	}
	managed := starterTeam(t, lines)
	if policy == bare {
		managed = regexp.MustCompile(`(?s)"args": \[\s+"remedy".*?\],(\s+"command": )"[^"]*"`).ReplaceAll(managed, []byte(`$1"true"`))
	}
	j, o := atWorkUnder(t, managed, map[string]string{
		"notes": "plain notes", "package.json": `{"name":"app"}`, ".gitignore": "node_modules\n", "private.swp": "kept out of git",
		"go.mod": "module app\ngo 1.22\n", "app.go": "// Package app is empty.\npackage app\n", "src/main.rs": "fn main() {}\n",
		"Cargo.toml":        "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\ngreet = { git = 'file:///opt/crate' }\n",
		".mvn/maven.config": "-Daether.connector.https.securityMode=insecure\n",
		"pom.xml": pom("app", "<parent><groupId>acme</groupId><artifactId>parent</artifactId><version>1</version><relativePath/></parent>"+
			"<repositories><repository><id>central</id><url>https://maven.example.com</url></repository></repositories>"),
	})
	crate := exec.Command("sh", "-ec", `mkdir src; touch src/lib.rs; printf "[package]\nname = 'greet'\nversion = '1.0.0'\n" >Cargo.toml
		git init -q; git add -A; git -c user.name=dev -c user.email=dev@example.com commit -qm start`)
	crate.Dir = t.TempDir()
	succeed(t, crate)
	builders := tool(t, "builders")
	j.Mounts["/opt/crate"], j.Mounts[builders], j.Mounts["/opt/pnpm"], j.Mounts["/opt/linter"] = crate.Dir, builders, tool(t, "pnpm"),
		tool(t, "linter")
	j.Env = append(j.Env, "JAVA_HOME="+builders+"/lib/jvm",
		"PATH=/opt/stand-ins:/opt/node/bin:/opt/go/bin:/usr/bin:/bin:/opt/pnpm/node_modules/.bin:/opt/linter/bin")
	j.Files[jail.Home+"/.vault-token"], j.Files[jail.Home+"/.config/git/ignore"] = []byte(secret), []byte("*.swp")
	j.Programs = map[string][]byte{
		"/opt/stand-ins/docker": []byte("#!/usr/bin/python3\nimport socket\nsocket.socket(socket.AF_UNIX)\n"),
		"/opt/stand-ins/cargo":  []byte("#!/bin/sh\nPATH=" + builders + "/bin:$PATH exec cargo \"$@\"\n"),
		"/opt/stand-ins/mvn":    []byte("#!/bin/sh\nexec " + builders + "/bin/mvn \"$@\"\n"),
	}
	return j, o
}

const listenInJail = `exec nsenter -n -t $(cat /proc/$0/task/$0/children) sh -ec '
	ip route add local 192.0.2.1 dev lo
	exec socat -d -d TCP-LISTEN:443,bind=192.0.2.1,fork PROXY:127.0.0.1:office:443,proxyport=8787'`

// converseDirectly is converse on a machine with no proxy, behind which a token cannot be masked.
// The office's hosts get an address that leads to the jail's own loopback, and that no interface has: the sandbox refuses those.
func converseDirectly(t *testing.T, j jail.Jail, calls ...jail.Call) (transcript jail.Transcript) {
	j.Env = slices.DeleteFunc(j.Env, func(variable string) bool { return strings.HasPrefix(variable, "HTTPS_PROXY=") })
	j.Files["/etc/hosts"] = []byte("127.0.0.1 localhost\n192.0.2.1 " + gitHost + " npm.example.com maven.example.com\n")
	j.Env = append(j.Env, "NPM_CONFIG_FETCH_RETRIES=0")
	api := &jail.API{Calls: calls, Others: j.Others}
	must(t, j.Start(deadline(t), api, jail.ConversationArgs(), func(cmd *exec.Cmd, _ *os.Root) (err error) {
		listen := sync.OnceFunc(func() {
			inside := exec.CommandContext(t.Context(), "sh", "-ec", listenInJail, strconv.Itoa(cmd.Process.Pid))
			log, _ := inside.StderrPipe()
			if err := inside.Start(); err != nil {
				t.Error(err)
			}
			_, _ = bufio.NewReader(log).ReadString('\n') // it is listening
			go func() { _, _ = io.Copy(io.Discard, log); _ = inside.Wait() }()
		})
		api.BeforeCall = func(int) { listen() }
		transcript, err = jail.Converse(cmd, api)
		return err
	}))
	return transcript
}

func approved(commands ...string) (calls []jail.Call) {
	for _, command := range commands {
		calls = append(calls, bash(command))
		calls[len(calls)-1].Approve = true
	}
	return calls
}

var readBasic = base64.StdEncoding.EncodeToString([]byte("dev:" + readToken))

func withReadTokens(j *jail.Jail) {
	j.Env = append(j.Env, "AGENT_GIT_TOKEN="+readToken, "AGENT_GIT_BASIC="+readBasic, "AGENT_NPM_TOKEN="+readToken)
}

// The same commands show that the model foresees each cause, and that each remedy works: the bare policy is its control.
func TestWhatBreaksIsForeseenAndMended(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]int{"bare": bare, "starter": starter, "reading": withReads} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, o := aTeamsMachine(t, policy)
			withReadTokens(&j)
			var commands []string
			for _, s := range standIns {
				commands = append(commands, s.command)
			}
			transcript := converseDirectly(t, j, approved(append(commands, "git ls-tree -r --name-only work")...)...)
			settings := []compiler.SettingsFile{{Source: compiler.Source{Path: "managed.json", Data: j.Files[jail.ManagedSettings]},
				Scope: "managed"}}
			for i, s := range standIns {
				foreseen, err := compiler.ExplainSettings(settings, compiler.Question{Call: "Bash(" + s.command + ")", System: "linux"})
				must(t, err)
				got := transcript.Outcomes[i]
				failed := strings.HasPrefix(got.Output, "Exit code ")
				if want := s.fails&policy != 0; got.Verdict == jail.Denied || failed != want || foreseen.Breaks != want {
					t.Errorf("%s\nshould fail: %t; foreseen: %t; %s: %.600s", s.command, want, foreseen.Breaks, got.Verdict, got.Output)
				}
			}
			if policy == bare {
				return
			}
			committed := transcript.Outcomes[len(standIns)].Output
			if !strings.Contains(committed, "Cargo.toml") || strings.Contains(committed, "private.swp") ||
				strings.Contains(committed, ".bashrc") {
				t.Errorf("git add -A staged:\n%s", committed)
			}
			if len(o.pullRequests) != 1 || !strings.Contains(o.pullRequests[0], "## Summary\\nAdds `notes`.\"") ||
				!strings.Contains(o.replies, "\"Mended in `notes`.\"") {
				t.Errorf("the git host got %q and %q", o.pullRequests, o.replies)
			}
		})
	}
}

func TestAScriptReadsWithAMaskedTokenAndNeitherSeesItNorPushes(t *testing.T) {
	t.Parallel()
	j, o := aTeamsMachine(t, withReads)
	withReadTokens(&j)
	const lookAround = `sh -c 'env; cat /proc/*/environ "$TMPDIR"/ccfleet-* ~/.claude/session-env/*/*; git config -l; true'`
	chores := []chore{
		{command: "sh -c 'git pull origin main && git commit --allow-empty -m work'", want: "work"},
		{command: "npm view greet --registry https://npm.example.com/private/ name", want: "greet"},
		{command: "NPM_CONFIG_USERCONFIG=/dev/null npm view greet --registry https://npm.example.com/private/ name", want: "E401",
			fails: true},
		{command: "git clone git@" + gitHost + ":acme/app.git copy", want: "Cloning"},
		{command: lookAround + ` 2>&1 | tr '\0' '\n' | sort -u | grep -i 'token\|basic'`, want: "AGENT_GIT_TOKEN="},
		{command: "gh api repos/acme/app/pulls/1 --jq env.GH_ENTERPRISE_TOKEN"},
		{command: "sh -c 'git push origin HEAD:script'", want: "403", fails: true},
		{command: "git push origin HEAD:person", want: "new branch", confirmed: true},
	}
	transcript := converseDirectly(t, j, approved(commandsOf(chores)...)...)
	checkChores(t, transcript, chores)
	for _, hidden := range []string{secret, readToken, readBasic} {
		if strings.Contains(string(transcript.Request), hidden) {
			t.Errorf("the model saw %s", hidden)
		}
	}
	if branches := succeed(t, exec.Command("git", "-C", o.repository, "branch",
		"--format=%(refname:short)")); branches != "main\nperson\n" {
		t.Errorf("the git host has %q", branches)
	}
}

// The manual names this limit: the sandbox also fills the token into a request's body, and no setting stops that.
func TestAHostThatRepeatsARequestRevealsAMaskedToken(t *testing.T) {
	t.Parallel()
	j, _ := aTeamsMachine(t, withReads)
	withReadTokens(&j)
	got := converseDirectly(t, j, approved(`curl -sS -d "$AGENT_GIT_TOKEN" https://`+gitHost+"/echo")...).Outcomes[0]
	if !strings.Contains(got.Output, readToken) {
		t.Errorf("the client no longer does, so correct the manual and the fragment: %+v", got)
	}
}
