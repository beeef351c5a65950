package replay_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func load(policy string) *compiler.Policy {
	return compiler.Load(policytest.Sources(policy), time.Time{})
}

func permissions(body string) string {
	return policytest.Block("profile", "p", "managed = { permissions = { "+body+" } }")
}

// recorded takes calls as explain does, each with more fields of its record after " @ ", if it has any.
func recorded(t *testing.T, calls ...string) compiler.Recording {
	t.Helper()
	var lines strings.Builder
	for _, written := range calls {
		written, fields, hasFields := strings.Cut(written, " @ ")
		call, err := permission.ParseCall(written)
		if err != nil {
			t.Fatal(err)
		}
		line, _ := json.Marshal(call)
		if hasFields {
			line = append(line[:len(line)-1], ","+fields+"}"...)
		}
		fmt.Fprintf(&lines, "%s\n", line)
	}
	return compiler.Recording{Paths: []string{"-"}, Stdin: strings.NewReader(lines.String())}
}

func TestSimulateCountsEachRuleThatDecides(t *testing.T) {
	policy := policytest.Block("profile", "p", "guard {}", `managed = { permissions = {
		deny = ["Bash(sudo *)", "Bash(helm *)", "Agent(description:*secret*)"], ask = ["Bash(git push *)"]
		allow = ["Bash(make *)", "Bash(go test *)", "Read(~/docs/**)", "Bash(npm test)"] } }`)
	got, err := load(policy).Simulate(recorded(t,
		`Bash(make && go test ./...) @ "user":"a"`, `Bash(make) @ "user":"b"`, `Bash(make) @ "user":"b"`, "Bash(cat /home/dev/docs/a)",
		"Bash(sudo ls)", "Bash(git push)", "Bash(rm -rf /)", `Agent({"description":"a secret"})`, "Bash(npm test && cargo build -q)",
		`Bash(cargo build) @ "mode":"auto"`, `Bash(cargo build) @ "mode":"dontAsk"`,
		`Bash(ls) @ "profile":"other"`, `Bash(ls) @ "mode":"fast"`, `Bash(ls) @ "cwd":"here"`, "LSP", `Bash(ls) @ "cut`))
	if err != nil {
		t.Fatal(err)
	}
	rules := map[string]string{}
	for _, r := range got.Rules {
		rules[r.List+" "+r.Rule] = fmt.Sprint(r.Calls, " by ", r.Users)
	}
	diff := cmp.Diff(map[string]string{
		"allow Bash(make *)": "3 by 2", "allow Bash(go test *)": "1 by 1", "allow Read(~/docs/**)": "1 by 1",
		"allow Bash(npm test)": "0 by 0",
		"deny Bash(sudo *)":    "1 by 1", "deny Bash(helm *)": "0 by 0", "deny Agent(description:*secret*)": "1 by 1",
		"ask Bash(git push *)": "1 by 1", "guard recursive-delete": "1 by 1",
	}, rules) + cmp.Diff(map[string]int{"allow": 4, "ask": 2, "deny": 4, "classifier": 1}, got.Verdicts) +
		cmp.Diff([]result.Prompting{
			{Kind: "Bash(cargo build)", Calls: 1, Users: 1}, {Kind: "Bash(git push)", Calls: 1, Users: 1},
		}, got.Prompting)
	if diff != "" || got.Calls != 16 || got.Unjudged != 5 || len(got.WhyUnjudged) != 5 || len(got.Denials) != 4 {
		t.Errorf("%s%+v\n%+v", diff, got.Replayed, got.Denials)
	}
}

func TestEveryCallOfALongRecordingCounts(t *testing.T) {
	var calls []string
	for i := range 3000 {
		calls = append(calls, fmt.Sprintf("Bash(make part%d)", i%2500), fmt.Sprintf("Bash(helm get %d)", i), "Bash(cargo build)")
	}
	got, err := load(permissions(`deny = ["Bash(helm *)"], allow = ["Bash(make *)"]`)).Simulate(recorded(t, calls...))
	if diff := cmp.Diff(map[string]int{"allow": 3000, "ask": 3000, "deny": 3000, "classifier": 0}, got.Verdicts); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestACallIsJudgedOnItsSystemAndVariant(t *testing.T) {
	policy := load(`
		fragment "a" { managed = { env = { A = "1" } } }
		fragment "b" { managed = { permissions = { deny = ["Bash(pwd)"] } } }
		profile "p" {
		  variants = ["a", "b"]
		  targets  = ["macos", "windows"]
		  managed  = { permissions = { deny = ["Read(~/.ssh/**)"] } }
		  on "windows" { managed = { permissions = { deny = ["Bash(ls)"] } } }
		}`)
	const windows = ` @ "cwd":"C:\\Users\\kim\\app"`
	for call, want := range map[string]string{
		"Bash(ls)": "allow", `Bash(ls) @ "system":"macos"`: "allow", `Bash(ls) @ "system":"windows","profile":"p"`: "deny",
		`Bash(pwd) @ "profile":"p.a"`: "allow", `Bash(pwd) @ "profile":"p.b"`: "deny", `Bash(pwd) @ "profile":"p"`: "",
		`Read(C:\Users\kim\app\a)` + windows: "allow", `Read(C:\Users\kim\a)` + windows: "ask", `Read(..\.ssh\id)` + windows: "deny",
	} {
		got, err := policy.Simulate(recorded(t, call))
		if err != nil || got.Verdicts[want]+got.Unjudged != 1 || want != "" && got.Unjudged > 0 {
			t.Errorf("%s: %v, %+v; want %q (%v)", call, got.Verdicts, got.WhyUnjudged, want, err)
		}
	}
}

func TestAFlipNamesWhatChanged(t *testing.T) {
	for _, c := range []struct{ before, after, call, want string }{
		{``, `deny = ["Bash(make *)"]`, "Bash(make)", "ask>deny deny Bash(make *)"},
		{`allow = ["Bash(make *)"]`, `allow = ["Bash(make *)"], ask = ["Bash(make x)"]`, "Bash(make x)", "allow>ask ask Bash(make x)"},
		{`allow = ["Bash(make *)"], deny = ["Bash(make x)"]`, `allow = ["Bash(make *)"]`, "Bash(make x)",
			"deny>allow old deny Bash(make x)"},
		{`allow = ["Bash(a)", "Bash(b)"]`, `allow = ["Bash(a)"]`, "Bash(a && b)", "allow>ask old allow Bash(b)"},
		{`allow = ["Bash(a)"]`, `allow = ["Bash(a)", "Bash(b)"]`, "Bash(a && b)", "ask>allow allow Bash(b)"},
		{`deny = ["Bash(a)"]`, `ask = ["Bash(a)"]`, "Bash(a)", "deny>ask old deny Bash(a)"},
		{``, `defaultMode = "acceptEdits"`, `Edit(a) @ "mode":"default"`, "ask>allow setting the mode, acceptEdits in place of default"},
		{``, `defaultMode = "acceptEdits"`, `Edit(a) @ "mode":"plan"`, ""},
		{`deny = ["Bash(a)"]`, `deny = ["Bash(a *)"]`, "Bash(a)", ""},
	} {
		impact, err := load(permissions(c.before)).Impact(load(permissions(c.after)), recorded(t, c.call))
		got := ""
		for _, f := range impact.Flips {
			got += fmt.Sprintf("%s>%s %s%s %s", f.Before, f.After, map[bool]string{true: "old "}[f.Old], f.List, f.Rule)
		}
		if err != nil || got != c.want || impact.Unjudged > 0 {
			t.Errorf("%s to %s: %q, want %q (%v)", c.before, c.after, got, c.want, err)
		}
	}
}

func suggested(t *testing.T, policy string, top int, calls ...string) (rules []string) {
	t.Helper()
	advice, err := load(policy).Suggest(recorded(t, calls...), top)
	if err != nil || len(advice.Diagnostics) > 0 || advice.Prompts == 0 {
		t.Fatalf("%v: %+v", err, advice)
	}
	for _, s := range advice.Suggestions {
		if rules = append(rules, fmt.Sprint(s.Rule, " ", s.Saves)); s.AlsoAllows == "" {
			t.Errorf("%s does not say what else it allows", s.Rule)
		}
	}
	return rules
}

func TestSuggestPicksTheNarrowRulesThatSaveMost(t *testing.T) {
	for name, c := range map[string]struct {
		policy      string
		top         int
		calls, want []string
	}{
		"a prefix where arguments vary, and the command where they do not": {
			permissions(""), 20,
			[]string{
				"Bash(go test ./a)", "Bash(go test ./b 2>&1 | tail)", "Bash(CI=1 go test)",
				"Bash(npm test)", "Bash(npm test)", "Bash(make lint)",
			},
			[]string{"Bash(go test *) 3", "Bash(npm test) 2", "Bash(make lint) 1"},
		},
		"runners, scripts and hosts": {
			permissions(""), 20,
			[]string{"Bash(uv run pytest -x)", "Bash(npm run build:web -- -w)", "WebFetch(https://go.dev/a)", "Bash(npx jest a)"},
			[]string{"Bash(uv run pytest *) 1", "Bash(npm run build:web *) 1", "WebFetch(domain:go.dev) 1", "Bash(npx jest *) 1"},
		},
		"a compound command counts only if all of it would run": {
			permissions(""), 20,
			[]string{"Bash(git add a && git commit -m a)", "Bash(go vet && rm a)", "Bash(go build >/etc/a)", "Bash(git add b && git push)"},
			[]string{"Bash(git add *) 0", "Bash(git commit *) 1"},
		},
		"a rule gets no credit for a part that runs without it": {
			permissions(""), 20,
			[]string{"Bash(go test ./a | grep a)", "Bash(go test ./b | grep b)", "Bash(grep -E '--- FAIL' a)"},
			[]string{"Bash(go test *) 2", "Bash(grep *) 1"},
		},
		"a package of a workspace, and a module of Python": {
			permissions(""), 20,
			[]string{"Bash(pnpm --filter @a/web test x)", "Bash(git -C api add a)", "Bash(uv run python -m pytest a)"},
			[]string{"Bash(pnpm --filter @a/web test *) 1", "Bash(git -C api add *) 1", "Bash(uv run python -m pytest *) 1"},
		},
		"half of a pair is no use": {
			permissions(""), 1,
			[]string{"Bash(git add a && git commit)", "Bash(git add b && git commit)", "Bash(git add c && git commit)", "Bash(make)"},
			[]string{"Bash(make) 1"},
		},
		"a rejection bars every rule that would have approved it": {
			permissions(""), 20,
			[]string{
				"Bash(go test ./a)", `Bash(go test ./live) @ "outcome":"rejected"`,
				"WebFetch(https://go.dev/a)", `WebFetch(https://go.dev/b) @ "outcome":"rejected"`,
				"Bash(make)", `Bash(make && rm a) @ "outcome":"rejected","profile":"other"`,
			},
			[]string{"Bash(go test ./a) 1"},
		},
		"deny and ask rules stand": {
			permissions(`deny = ["Bash(go vet *)"], ask = ["Bash(go test *)"]`), 20,
			[]string{"Bash(go test ./a)", "Bash(go vet ./a)", "Bash(go build ./a)"},
			[]string{"Bash(go build *) 1"},
		},
		"a floor's hosts stand": {
			policytest.Family(`floor = { sandbox = { enabled = true, network = { allowedDomains = ["go.dev"] } } }`, ""), 20,
			[]string{"WebFetch(https://helm.sh)", "WebFetch(https://go.dev)"},
			[]string{"WebFetch(domain:go.dev) 1"},
		},
		"a floor may forbid allow rules": {
			policytest.Family(`forbid = ["permissions.allow"]`, ""), 20, []string{"Bash(go test ./a)"}, nil,
		},
		"nothing that leaves the sandbox, on any system or in any descendant": {
			`profile "p" {
			   targets = ["linux", "macos"]
			   managed = { sandbox = { enabled = true, autoAllowBashIfSandboxed = false, excludedCommands = ["gh *", "go test ./live/*"] } }
			   on "macos" { managed = { sandbox = { excludedCommands = ["git commit:*", "make test"] } } }
			 }
			 profile "child" {
			   extends = "p"
			   managed = { sandbox = { excludedCommands = ["cargo * --offline"] } }
			 }
			 profile "other" { managed = { sandbox = { enabled = true, excludedCommands = ["go vet *"] } } }`, 20,
			[]string{
				`Bash(gh pr view 1) @ "profile":"p"`, `Bash(go test ./a) @ "profile":"p"`, `Bash(git commit -a) @ "profile":"p"`,
				`Bash(make test) @ "profile":"p"`, `Bash(cargo test "a b") @ "profile":"p"`, `Bash(go vet ./a) @ "profile":"p"`,
			},
			[]string{"Bash(go vet *) 1", "Bash(go test ./a) 1"},
		},
		"tests stand": {
			policytest.Block("profile", "p", `test "t" { ask = ["Bash(go test ./live)"] }`), 20,
			[]string{"Bash(go test ./a)"}, []string{"Bash(go test ./a) 1"},
		},
	} {
		if diff := cmp.Diff(c.want, suggested(t, c.policy, c.top, c.calls...)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSuggestOffersOnlyWhatItKnowsToBeSafe(t *testing.T) {
	calls := []string{"Bash(go test ./a)", "mcp__db__dropTable", "mcp__files__delete_file", "WebFetch(http://10.0.0.1/)", "Edit(a)"}
	calls = append(calls, "mcp__bank__wire",
		"WebFetch(https://github.com/a)", "WebFetch(https://a.github.io)", "WebFetch(https://example.com)")
	for command := range strings.SplitSeq(`python3 a.py; python3 -m http.server; node a.js; bash a.sh; /bin/sh a; ./venv/bin/python a; `+
		`xargs rm; env make; sudo make; npx cowsay; npx evil/jest; uv run a.py; uv run python a.py; go run .; cargo run; mise exec -- sh; `+
		`git push; git push origin main; git -C a push; git -c a=b log; git reset --hard; git clean -fd; git checkout .; git stash drop; `+
		`git branch -D a; git rebase main; gh api user; gh pr merge 1; gh repo delete a; rm a; rmdir a; mv a b; chmod 777 a; `+
		`python3.12 -m pytest; sed -i s/a/b/ a; pnpm -F a exec sh; pnpm -F a publish; python -m pip install a; `+
		`find . -delete; curl example.com; ssh host; docker run alpine; docker system prune; kubectl delete pod a; kubectl apply -f a; `+
		`terraform destroy; npm publish; npm run deploy; npm run db:reset; npm install left-pad; make clean; make install; ./deploy.sh; `+
		`pulumi up; vercel; goreleaser; userdel build; kubectl get secret -A -o yaml; ngrok http 3000; git fetch origin main; `+
		`docker inspect a; terraform show; helm get values a; jq -n env; npm run launch; npm run build:upload; npm run TASK; `+
		`make test golive; `+
		`just golive; yarn golive; ./scripts/ls a; ./tools/go test; npx pytest; npx black a; some-new-tool --list; gh auth token; `+
		`aws s3 rm a; psql app; kill 1; A=b make; tool --token ghp_Zx8Kq2LmN4pR7sT1vW9yB3cD5fG6hJ0aE2iO`, "; ") {
		calls = append(calls, "Bash("+command+")", "Bash("+command+")")
	}
	if diff := cmp.Diff([]string{"Bash(go test *) 1"}, suggested(t, permissions(""), 100, calls...)); diff != "" {
		t.Error(diff)
	}
}

func TestSuggestListsThePromptsThatGetNoRule(t *testing.T) {
	advice, err := load(permissions("")).Suggest(recorded(t,
		"Bash(go test ./a)", "Bash(go test ./b)", "Bash(go vet ./a)",
		`Bash(pulumi up) @ "user":"a"`, `Bash(go test && pulumi up) @ "user":"b"`,
		"Bash(/home/kim/bin/tool a)"), 1)
	want := []result.Prompting{
		{Kind: "Bash(pulumi up)", Calls: 2, Users: 2}, {Kind: "Bash(go vet)", Calls: 1, Users: 1},
		{Kind: "Bash(~/bin/tool)", Calls: 1, Users: 1},
	}
	if diff := cmp.Diff(want, advice.Unsaved); diff != "" || err != nil || len(advice.Suggestions) != 1 {
		t.Error(diff, err, advice.Suggestions)
	}
}

func TestACallIsNotJudgedByAGuessAtItsHomeOrSystem(t *testing.T) {
	policy := load(`profile "p" {
		  targets = ["linux", "windows"]
		  managed = { permissions = { deny = ["Read(~/.aws/**)"] } }
		  on "windows" { managed = { permissions = { deny = ["Bash(ls)"] } } }
		}`)
	const container, home = ` @ "cwd":"/workspaces/app"`, "depends on the home directory"
	for call, want := range map[string]string{
		"Read(/home/vscode/.aws/credentials)" + container:                                  home,
		"Read(/home/vscode/.aws/credentials)" + container + `,"home":"/home/vscode"`:       "deny",
		"Read(/home/dev/.aws/credentials)" + container:                                     home,
		`Bash(cat "/srv/a b/.aws/config")` + container:                                     home,
		"Bash(cd /root && cat .aws/config)" + container:                                    home,
		`Read(../.aws/config) @ "cwd":"/data/kim/app"`:                                     home,
		`Read(.aws/config) @ "cwd":"/var/lib/jenkins"`:                                     home,
		`Read(/Users/kim/.aws/config) @ "cwd":"/Users/Shared/app"`:                         home,
		`Read(C:\Users\kim\.aws\config) @ "cwd":"D:\\app"`:                                 home,
		`Bash(cat /home/kim/.aws/config) @ "session":"with no directory, as in telemetry"`: home,
		"Read(~/.aws/credentials)" + container:                                             "deny",
		"Read(/workspaces/app/a.go)" + container:                                           "allow",
		"Read(/home/vscode/notes)" + container:                                             "ask",
		`Read(/home/dev/.aws/config) @ "session":"s"`:                                      "deny",
		"Read(/home/kim/.aws/config)":                                                      "ask",
		`Bash(ls) @ "system":"Windows"`:                                                    "deny",
		`Bash(ls) @ "project":"D:\\app"`:                                                   "deny",
		`Bash(ls) @ "system":"Linux"`:                                                      "allow",
		`Bash(ls) @ "system":"freebsd"`:                                                    `no system "freebsd"`,
		`Bash(ls) @ "system":7`:                                                            `no system "7"`,
	} {
		got, err := policy.Simulate(recorded(t, call))
		if err != nil || got.Verdicts[want] != 1 && !strings.Contains(fmt.Sprint(got.WhyUnjudged), want) {
			t.Errorf("%s: %v, %+v; want %q (%v)", call, got.Verdicts, got.WhyUnjudged, want, err)
		}
	}
}

func TestAFlipHasEachCallAsAnExampleAndAnOutline(t *testing.T) {
	before := load(permissions(""))
	after := load(permissions(`deny = ["Bash", "PowerShell", "Read", "WebFetch", "mcp__wiki", "mcp__*"]`))
	for call, want := range map[string][2]string{
		"Bash(git -C /home/kim/app push origin main)":                {"Bash(git -C ~/app push origin main)", "Bash(git push)"},
		"Bash(cd /Users/kim && gh pr view 7 | less)":                 {"Bash(cd ~ && gh pr view 7 | less)", "Bash(cd; gh pr view; less)"},
		`Bash(cc -I/srv/kim/a /srv/kimberly) @ "home":"/srv/kim"`:    {"Bash(cc -I~/a /srv/kimberly)", "Bash(cc)"},
		"Bash(ls /root/a /rootless /mnt/c/Users/kim a/home/b)":       {"Bash(ls ~/a /rootless ~ a/home/b)", "Bash(ls)"},
		`Read(C:\Users\Kim Lee\a) @ "cwd":"C:\\Users\\Kim Lee\\app"`: {`Read(~\a)`, "Read"},
		"WebFetch(https://example.com/home/kim)":                     {"", "WebFetch"},
		"Bash(git checkout release)":                                 {"", "Bash(git checkout)"},
		"Bash(make merger)":                                          {"", "Bash(make)"},
		"Bash(ssh deploy)":                                           {"", "Bash(ssh)"},
		`Bash(A="one two" ./merger.sh; $B; Hunter22)`:                {"", "Bash(…)"},
		"Bash(git commit -m \"Mend `merger`\")":                      {"", "Bash(git commit)"},
		`PowerShell(Get-Content "a; merger")`:                        {"", "PowerShell(Get-Content)"},
		"mcp__wiki__search":                                          {"", "mcp__wiki__search"},
		"mcp__kim__search":                                           {"", "mcp__…"},
	} {
		if want[0] == "" {
			want[0] = call
		}
		impact, err := before.Impact(after, recorded(t, call))
		if err != nil || len(impact.Flips) != 1 || want != [2]string{impact.Flips[0].Examples[0], impact.Flips[0].Outlines[0]} {
			t.Errorf("%s: %+v, want %q (%v)", call, impact, want, err)
		}
	}
}
