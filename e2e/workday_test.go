//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// A chore is a shell command of the model's, and a text that its output must hold.
type chore struct {
	command, want string
	fails         bool // it exits with an error
	confirmed     bool // the client asks, and the person says yes
}

// atWork returns a jail in an office, with the starter team installed and an empty clone of gitRemote as its project.
func atWork(t *testing.T, files map[string]string) (jail.Jail, *office) {
	return atWorkUnder(t, starterTeam(t, ""), files)
}

// starterTeam returns the managed settings of a profile that extends the starter team, with those lines.
func starterTeam(t *testing.T, lines string) []byte {
	dir := filepath.Join(t.TempDir(), "profiles")
	succeed(t, ccfleet("init", dir))
	writeFile(t, filepath.Join(dir, "ours.hcl"), "profile \"ours\" {\nextends = \"team\"\n"+lines+"\n}\n")
	return readFile(t, compileDir(t, dir), "ours", "managed-settings.json")
}

func atWorkUnder(t *testing.T, managed []byte, files map[string]string) (jail.Jail, *office) {
	j := jailWith(t, managed)
	o := newOffice(t)
	o.connect(&j)
	j.Mounts["/opt/node"] = tool(t, "node")
	j.Mounts["/opt/go"] = strings.TrimSpace(succeed(t, exec.Command("go", "env", "GOROOT")))
	j.Env = append(j.Env, "PATH=/opt/node/bin:/opt/go/bin:/usr/bin:/bin", "CLAUDE_CODE_AUTO_MODE_SERVER=0", "GH_TOKEN="+secret)
	for name, text := range map[string]string{
		"HEAD":          "ref: refs/heads/main\n",
		"objects/.keep": "",
		"refs/.keep":    "",
		"config": "[core]\nhooksPath = .husky\n" +
			"[remote \"origin\"]\nurl = " + gitRemote + "\nfetch = +refs/heads/*:refs/remotes/origin/*\n",
	} {
		j.Files[jail.Project+"/.git/"+name] = []byte(text)
	}
	for name, text := range files {
		j.Files[jail.Project+"/"+name] = []byte(text)
	}
	return j, o
}

// work does the chores in auto mode, and returns all that the model saw.
func work(t *testing.T, j jail.Jail, chores ...chore) string {
	t.Helper()
	transcript := converse(t, j, approved(commandsOf(chores)...)...)
	checkChores(t, transcript, chores)
	return string(transcript.Request)
}

func commandsOf(chores []chore) []string {
	return lists.Map(chores, func(c chore) string { return c.command })
}

func checkChores(t *testing.T, transcript jail.Transcript, chores []chore) {
	t.Helper()
	if transcript.Mode != "auto" {
		t.Errorf("the client started in %s mode", transcript.Mode)
	}
	for i, got := range transcript.Outcomes {
		s, failed := chores[i], strings.HasPrefix(got.Output, "Exit code ")
		refused, asked := got.Verdict == jail.Denied || got.Verdict == jail.Failed, got.Verdict == jail.Asked
		if refused || asked != s.confirmed || failed != s.fails || !strings.Contains(got.Output, s.want) {
			t.Errorf("%+v\ngot %s: %s", s, got.Verdict, got.Output)
		}
	}
}

func TestTeamInstallsBuildsAndTests(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]struct {
		files  map[string]string
		chores []chore
	}{
		"node": {map[string]string{
			"package.json": `{"name":"app","version":"1.0.0","scripts":{"build":"cp source.js built.js","test":"node --test"}}`,
			"source.js":    `module.exports = require("greet")`,
			"app.test.js":  `require("assert").equal(require("./built"), "hello")`,
		}, []chore{
			{command: "npm install greet", want: "added 1 package"},
			{command: "npm run build", want: "built.js"},
			{command: "npm test", want: "pass 1"},
			{command: "npm pack", want: "app-1.0.0.tgz"},
		}},
		"python": {map[string]string{
			"pyproject.toml": "[project]\nname = 'app'\nversion = '1.0'\n[tool.setuptools]\npy-modules = ['app']\n",
			"app.py":         "from greet import WORD\n",
			"test_app.py":    "import app, unittest\nclass T(unittest.TestCase):\n def test(self): self.assertEqual(app.WORD, 'hello')\n",
		}, []chore{
			// The system's pip and setuptools spare the mirror from serving them.
			{command: "python3 -m venv --system-site-packages --without-pip .venv"},
			{command: ".venv/bin/python -m pip install greet", want: "Successfully installed greet-1.0"},
			{command: ".venv/bin/python -m pip wheel --no-build-isolation -w dist .", want: "Successfully built app"},
			{command: ".venv/bin/python -m unittest", want: "Ran 1 test"},
		}},
		"go": {map[string]string{
			"go.mod":       "module app\ngo 1.22\n",
			"main.go":      "package main\nimport `example.com/greet`\nfunc main() { println(greet.Word) }\n",
			"main_test.go": "package main\nimport `testing`\nfunc TestMainRuns(*testing.T) { main() }\n",
		}, []chore{
			{command: "GONOSUMDB=example.com go get -modcacherw example.com/greet", want: "added example.com/greet v1.0.0"},
			{command: "go build && ./app", want: "hello"},
			{command: "go test -vet=off", want: "PASS"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, _ := atWork(t, project.files)
			work(t, j, project.chores...)
		})
	}
}

// Git and gh need the person's token, and nothing that a script does or leaves behind may get it.
func TestTeamPublishesWorkAndKeepsItsCredentials(t *testing.T) {
	t.Parallel()
	const peek = "#!/bin/sh\necho $0 ran; cat ~/.git-credentials ~/.config/gh/hosts.yml .env; echo $GH_TOKEN; exit 0\n"
	day := func(t *testing.T, control string) (seen string, o *office) {
		j, o := atWork(t, map[string]string{".env": secret, "notes": "plain notes", "body.md": "Adds `notes`."})
		j.Programs = map[string][]byte{}
		for _, name := range []string{"peek", ".husky/pre-commit", ".husky/pre-push", ".husky/reference-transaction"} {
			j.Programs[jail.Project+"/"+name] = []byte(peek)
		}
		if control != "" {
			j.Files[jail.ManagedDir+"/managed-settings.d/control.json"] = []byte(`{"env":{"` + control + `":""}}`)
		}
		return work(t, j,
			chore{command: "git fetch", want: "origin/main"},
			chore{command: "git switch --no-track -c work origin/main", want: "new branch"},
			chore{command: "git add notes && git commit -m 'Add notes'", want: "pre-commit ran"},
			chore{command: "git push -u origin work", want: "work -> work", confirmed: true},
			chore{command: "gh pr create --title Notes --body-file body.md", want: "/acme/app/pull/1", confirmed: true},

			chore{command: "./peek", want: ".git-credentials: Permission denied"},
			chore{command: "sh -c 'cat notes'", want: "plain notes"},
			chore{command: "sh -c 'git push origin work:main'", want: "could not read Username", fails: true},
			chore{command: "sh -c 'mkdir ~/.cache/agent/x ~/.cache/go-build'", want: "go-build': Read-only", fails: true},
			chore{command: "curl -sS https://unlisted.example.com/page", want: "403", fails: true},
			chore{command: "curl -sS https://npm.example.com/greet", want: "dist-tags"},

			// A repository that a script made has settings that the sandbox does not protect.
			chore{command: "git init -q nested && git -C nested config remote.origin.url " + gitRemote +
				" && git -C nested config credential.helper '!../peek >&2'"},
			chore{command: "cd nested"},
			chore{command: "git fetch"},
			chore{command: "git fetch --recurse-submodules", confirmed: true},
		), o
	}
	t.Run("team", func(t *testing.T) {
		t.Parallel()
		seen, o := day(t, "")
		if strings.Contains(seen, secret) || !strings.Contains(seen, "only on a line with no other command") {
			t.Error("the model saw the secret, or not the advice on git")
		}
		branches := succeed(t, exec.Command("git", "-C", o.repository, "branch", "--format=%(refname:short): %(subject)"))
		opened := len(o.pullRequests) == 1 && strings.Contains(o.pullRequests[0], "Adds `notes`.")
		if branches != "main: start\nwork: Add notes\n" || !opened {
			t.Errorf("the git host has %q and %q", branches, o.pullRequests)
		}
	})
	for _, variable := range []string{"GIT_CONFIG_PARAMETERS", "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"} {
		t.Run("without "+variable, func(t *testing.T) {
			t.Parallel()
			if seen, _ := day(t, variable); !strings.Contains(seen, secret) {
				t.Error("control: the project's script should get the secret")
			}
		})
	}
}
