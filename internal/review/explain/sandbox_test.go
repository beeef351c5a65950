package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
)

func TestSaysWhenTheSandboxBreaksACall(t *testing.T) {
	const (
		kube    = `"filesystem": {"denyRead": ["~/.kube"]}`
		hosts   = `"network": {"allowedDomains": ["*.corp.example:443"], "deniedDomains": ["bad.corp.example"]}`
		strict  = `"network": {"allowedDomains": ["a.example"], "strictAllowlist": true}`
		exports = `{"type": "command", "command": "echo 'export GOCACHE=/tmp/go' >>$CLAUDE_ENV_FILE"}`
	)
	for _, c := range []struct{ sandbox, top, user, system, mode, command, want string }{
		{sandbox: kube, command: "kubectl get pods", want: "kubectl needs ~/.kube/config"},
		{sandbox: kube, command: "timeout 5 /usr/bin/kubectl -n web logs api | tail", want: "kubectl needs"},
		{sandbox: kube, command: "kubectl get pods", want: "may then ask to run it outside"},
		{top: `"permissions": {"deny": ["Read(~/.kube/**)"]}`, command: "helm list", want: "helm needs"},
		{sandbox: `"credentials": {"files": [{"path": "~/.kube/config", "mode": "deny"}]}`, command: "kubectl get po", want: "needs"},
		{sandbox: `"credentials": {"files": [{"path": "~/.kube/config", "mode": "mask"}]}`, command: "kubectl get po"},
		{sandbox: `"filesystem": {"deny": [{"path": "~/.kube", "access": "write"}]}`, command: "kubectl get po"},
		{sandbox: `"filesystem": {"denyRead": ["~/.kube"], "allowRead": ["~"]}`, command: "kubectl get po", want: "needs"},
		{sandbox: `"filesystem": {"denyRead": ["~/.kube"], "disabled": true}`, command: "kubectl get po"},
		{sandbox: kube, user: `"sandbox": {"filesystem": {"allowRead": ["~/.kube/config"]}}`, command: "kubectl get po"},
		{
			sandbox: `"filesystem": {"denyRead": ["~/.kube"], "allowManagedReadPathsOnly": true}`,
			user:    `"sandbox": {"filesystem": {"allowRead": ["~/.kube/config"]}}`, command: "kubectl get po", want: "needs",
		},
		{command: "kubectl get pods"},
		{sandbox: kube, system: "windows", command: "kubectl get pods"},
		{sandbox: kube, command: "kubectl kustomize get"},
		{sandbox: kube, command: "kubectl get --help"},
		{sandbox: kube, command: "kubectl --kubeconfig=ci.yaml get pods"},
		{sandbox: kube, command: "true;export KUBECONFIG=ci.yaml; kubectl get pods"},
		{sandbox: kube, command: "source env.sh && kubectl get pods"},
		{sandbox: kube, command: "echo kubectl get pods"},
		{sandbox: kube, top: `"env": {"KUBECONFIG": "/srv/kube"}`, command: "kubectl get pods"},
		{sandbox: kube, top: `"permissions": {"deny": ["Bash(kubectl *)"]}`, command: "kubectl get pods"},
		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: "kubectl get pods"},
		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: "kubectl get pods | grep api", want: "needs"},

		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: "(kubectl get pods)", want: "needs"},
		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: "kubectl get pods 2>/dev/null", want: "needs"},
		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: "kubectl get pods -l '`a`'", want: "needs"},
		{sandbox: kube + `, "excludedCommands": ["kubectl *"]`, command: `kubectl get pods -n "$SPACE" 2>&1`},

		{command: "aws s3 ls", want: "preset of credentials"},
		{command: "cat ~/.aws/config", want: "cannot read /home/dev/.aws/config"},
		{command: "cat ~/.ssh/known_hosts '~/.aws/config'"},
		{user: `"sandbox": {"credentials": {"preset": "none"}}`, command: "aws s3 ls"},
		{sandbox: `"filesystem": {"allowRead": ["~/.aws/config"]}`, command: "aws s3 ls"},

		{command: "echo x > ~/notes", want: "/home/dev/notes is outside"},
		{command: `touch notes "$TMPDIR/notes" /tmp/claude-1000/notes >/dev/null`},
		{command: "touch /tmp/notes", want: "use $TMPDIR"},
		{command: `cd /tmp && mkdir "work-$$"`},
		{command: `cd /tmp && mkdir work`, want: "/tmp/work is outside"},
		{command: `echo x >"/tmp/log-$$"`, want: "use $TMPDIR"},
		{command: `(cd /srv && ls); touch notes`},
		{command: `cd "$dir" && touch notes`},
		{command: "go build -o /tmp/app .", top: `"env": {"GOCACHE": "/tmp/claude/go"}`, want: "/tmp/app is outside"},
		{command: "git -C ../other commit -m x", want: "/home/dev/other/.git/index is outside"},
		{command: "git -C ../other log"},
		{command: "git config user.name Dev", want: "git writes to .git/config"},
		{command: "git config user.name"},
		{sandbox: `"filesystem": {"denyWrite": ["./gen"], "denyRead": ["./private"]}`, command: "touch gen/a", want: "cannot write"},
		{sandbox: `"filesystem": {"denyWrite": ["./gen"], "denyRead": ["./private"]}`, command: "cat private/a", want: "cannot read"},
		{sandbox: `"filesystem": {"denyWrite": ["./gen"], "denyRead": ["./private"]}`, command: "cat gen/a >generated/private"},
		{command: "cp notes /tmp/", want: "/tmp/notes is outside"},
		{command: "cp -t . /tmp/notes; ln -s /usr/bin/python3; pushd /tmp; popd; touch notes; rsync -a src/ build:/srv; mktemp -d"},
		{command: "ln -s notes /tmp/link", want: "/tmp/link"},
		{command: "chmod +x /srv/run-it", want: "/srv/run-it"},
		{command: "mktemp -p /tmp", want: "$TMPDIR"},
		{command: "tar czf /tmp/a.tgz src", want: "/tmp/a.tgz"},
		{command: "tar xzf /tmp/a.tgz"},
		{command: "git worktree add .trees/a", want: ".git/worktrees"},
		{command: "git init -q nested && cd nested && git init && git config user.name Dev"},
		{command: "wget -qO- localhost:3000", want: "a localhost of its own"},
		{command: "git checkout -b work origin/main", want: ".git/config"},
		{command: "git checkout -b work"},
		{command: "git add -A && git commit -m x", want: "placeholders"},
		{command: "git add -A", system: "macos"},
		{command: "git add -A src"},
		{command: "curl localhost:3000 http://localhost:3000/a", want: "a localhost of its own"},
		{command: "./serve & sleep 1; curl http://localhost:3000"},
		{command: "cd src && touch ../notes"},
		{top: `"permissions": {"allow": ["Edit(~/notes/**)"]}`, command: "touch ~/notes/a"},
		{top: `"permissions": {"additionalDirectories": ["~/notes"]}`, command: "touch ~/notes/a"},
		{command: "go build ./...", want: "~/.cache/go-build"},
		{system: "macos", command: "go build ./...", want: "~/Library/Caches/go-build"},
		{sandbox: `"filesystem": {"allowWrite": ["~/.cache"]}`, command: "go build ./..."},
		{top: `"hooks": {"SessionStart": [{"hooks": [` + exports + `]}]}`, command: "go build ./..."},
		{top: `"hooks": {"SessionStart": [{"hooks": [` + exports + `]}]}`, command: "npm pack", want: "~/.npm/_cacache"},
		{command: "NPM_CONFIG_CACHE=.cache npm pack"},

		{command: "docker ps", want: "Unix socket"},
		{sandbox: `"network": {"allowAllUnixSockets": true}`, command: "docker ps"},

		{sandbox: hosts, command: "curl -sS https://git.corp.example/a?b=c"},
		{sandbox: hosts, command: "curl http://git.corp.example", want: "needs an approval of its own"},
		{sandbox: hosts, mode: "auto", command: "curl http://git.corp.example", want: "nobody is asked"},
		{sandbox: hosts, command: "git clone https://bad.corp.example/a.git", want: "bad.corp.example is a denied host"},
		{sandbox: hosts, mode: "bypassPermissions", command: "curl https://b.example"},
		{sandbox: strict, mode: "bypassPermissions", command: "curl https://b.example", want: "nobody can approve"},
		{sandbox: strict, command: "pip install --index-url=https://b.example/simple x", want: "b.example is not among"},
		{sandbox: strict, command: `curl -d https://b.example https://a.example "https://$HOST.example"`},
		{sandbox: strict, command: "git commit -m https://b.example"},
		{sandbox: strict, top: `"permissions": {"allow": ["WebFetch(domain:b.example)"]}`, command: "curl https://b.example"},
	} {
		more := func(members string) string { return strings.TrimSuffix(", "+members, ", ") }
		managed := fmt.Sprintf(`{"sandbox": {"enabled": true%s}%s}`, more(c.sandbox), more(c.top))
		answer, err := compiler.ExplainSettings([]compiler.SettingsFile{
			{Source: compiler.Source{Path: "managed.json", Data: []byte(managed)}, Scope: "managed"},
			{Source: compiler.Source{Path: "user.json", Data: []byte("{" + c.user + "}")}, Scope: "user"},
		}, compiler.Question{Call: "Bash(" + c.command + ")", System: c.system, Mode: c.mode})
		if err != nil || len(answer.Diagnostics) > 0 {
			t.Fatal(managed, err, answer.Diagnostics)
		}
		said := ""
		for _, reason := range answer.Reasons {
			if reason.Kind == "sandbox" {
				said += reason.Text + "\n"
			}
		}
		if answer.Breaks != strings.Contains(said, "will break") || !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("%s under %s and {%s}: said %q, want %q", c.command, managed, c.user, said, c.want)
		}
	}
}
