package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

func rulesOf(v Verdict) string {
	var names []string
	for _, finding := range v.Findings {
		names = append(names, finding.Rule)
	}
	return strings.Join(names, " ")
}

func TestEachRuleMatchesOnlyItsOwnExample(t *testing.T) {
	for _, rule := range Builtins() {
		alone := Config{Block: []string{rule.Name}}
		got := judge(alone, "Bash", alone.Examples(rule.Name)[0])
		if want := (Finding{Rule: rule.Name, Reason: rule.Reason, Instead: rule.Instead}); got.Action != Block ||
			got.Findings[0] != want || want.Instead == "" {
			t.Errorf("%s: %+v", rule.Name, got)
		}
		others := Config{Block: slices.DeleteFunc(Default().Block, func(name string) bool { return name == rule.Name })}
		if got := judge(others, "Bash", rule.Example); got.Action != Pass {
			t.Errorf("with %s lifted: %s", rule.Name, got)
		}
	}
}

func TestBlockBeatsAsk(t *testing.T) {
	config := Config{Block: []string{"sudo"}, Ask: []string{"sudo", "force-push", "shred"}}
	for command, want := range map[string]string{
		"git push -f; sudo id": "block sudo", "git push -f; shred x": "ask force-push shred", "git reset --hard": "pass ",
	} {
		if got := judge(config, "Monitor", command); got.Action.String()+" "+rulesOf(got) != want {
			t.Errorf("%s: %s %s, want %s", command, got.Action, rulesOf(got), want)
		}
	}
	if got := judge(config, "Read", "sudo id"); got.Action != Pass {
		t.Errorf("a tool that runs no shell: %s", got)
	}
}

func TestAnyRecursiveDelete(t *testing.T) {
	for _, c := range []testCase{
		{Tool: "Bash", Command: "rm -rf build", Expect: "block"},
		{Tool: "Bash", Command: "rm -r /srv", Expect: "block"},
		{Tool: "Bash", Command: "find . -name '*.o' -delete", Expect: "block"},
		{Tool: "PowerShell", Command: "ri bin -r", Expect: "block"},
		{Tool: "PowerShell", Command: "cmd /c rd /s /q bin", Expect: "block"},
		{Tool: "PowerShell", Command: "ri bin -r -WhatIf", Expect: "pass"},
		{Tool: "Bash", Command: "rm -f build/a.o; git rm -r --cached x", Expect: "pass"},
	} {
		if got := judge(Config{Block: []string{anyRecursiveDelete}}, c.Tool, c.Command); got.Action.String() != c.Expect {
			t.Errorf("%s: %s", c.Command, got.Action)
		}
	}
}

func TestWhatCountsAsTheProject(t *testing.T) {
	const windowsHome, windowsProject = `C:\Users\Dev`, `C:\Users\Dev\app`
	for _, c := range []struct {
		tool, command, cwd, home, project string
		want                              Action
	}{
		{"Bash", "rm -rf ../dist", testProject + "/web", testHome, testProject, Pass},
		{"Bash", "rm -rf ../dist", testProject + "/web", testHome, "", Block},
		{"Bash", "rm -rf ../.git", testProject + "/web", testHome, testProject, Block},
		{"Bash", "rm -rf data", "/srv", testHome, testProject, Block},
		{"Bash", "rm -rf Documents", testHome, testHome, testHome, Block},
		{"Bash", "rm -rf etc", "/", testHome, "", Block},
		{"Bash", "rm -rf ~/project/dist", testProject, "", "", Block},
		{"Bash", "rm -rf dist", "", testHome, "", Pass},
		{"Bash", "rm -rf /c/users/dev/app/dist", windowsProject, windowsHome, windowsProject, Pass},
		{"PowerShell", `ri c:\users\dev\APP\dist -r`, windowsProject, windowsHome, "C:/Users/Dev/app", Pass},
		{"PowerShell", `ri .GIT -r`, windowsProject, windowsHome, windowsProject, Block},
		{"PowerShell", `ri D:\Users\Dev\app\dist -r`, windowsProject, windowsHome, windowsProject, Block},
		{"PowerShell", `ri dist -r`, `\\server\share\app`, windowsHome, `\\server\share\app`, Pass},
	} {
		call := Call{Tool: c.tool, Command: c.command, Cwd: c.cwd, Home: c.home, Project: c.project}
		if got := Default().Judge(call).Action; got != c.want {
			t.Errorf("%+v: %s, want %s", call, got, c.want)
		}
	}
}

func TestOwnRules(t *testing.T) {
	config := Config{Block: []string{"all", "prod", "lease", "ns", "tool", "vm"}, Rules: []Rule{
		{Name: "all", Program: "kubectl", Subcommand: "delete", Flags: []string{"--all", "-A"}},
		{Name: "prod", Program: "helm", Flags: []string{"--kube-context=prod"}},
		{Name: "lease", Program: "git", Subcommand: "push", Flags: []string{"--force-with-lease"}},
		{Name: "ns", Program: "aws", Subcommand: "s3 rb"},
		{Name: "tool", Program: "fdisk"},
		{Name: "vm", Program: "Remove-VM", Flags: []string{"-Force"}},
	}}
	for command, want := range map[string]string{
		"kubectl delete pods --all":                      "all",
		"kubectl -n web delete --all=true pods":          "all",
		"kubectl --context=x delete pods -A":             "all",
		"timeout 5 sh -c '/bin/kubectl delete po --all'": "all",
		"kubectl delete pods --all 'unclosed":            "all",
		"kubectl delete pods --all --dry-run=none":       "all",
		"kubectl delete pods --all --dry-run=client":     "",
		"kubectl delete pods --all=false":                "",
		"kubectl delete pod web --allow-missing":         "",
		"kubectl get pods --all":                         "",
		"kubectl exec web -- delete --all":               "",
		"echo kubectl delete --all":                      "",
		"helm upgrade web --kube-context prod":           "prod",
		"helm upgrade web --kube-context=prod":           "prod",
		"helm upgrade prod --kube-context=dev":           "",
		"git -C . push --force-with-lease=main":          "lease",
		"aws --profile p s3 rb s3://b":                   "ns",
		"aws s3 ls rb":                                   "",
		"fdisk -l":                                       "tool", // harmless only to the built-in rule
		"pwsh -c 'remove-vm web -fo'":                    "vm",
	} {
		if got := rulesOf(judge(config, "Bash", command)); got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
	for _, rule := range config.Rules {
		for _, example := range config.Examples(rule.Name) {
			if got := rulesOf(judge(config, "Bash", example)); got != rule.Name {
				t.Errorf("the example %s: %q", example, got)
			}
		}
	}
}

func TestUnparsedTextIsJudgedByItsWords(t *testing.T) {
	for _, tool := range []string{"Bash", "PowerShell"} {
		for command, want := range map[string]string{
			`rm x "`: "recursive-delete", `git push ( `: "force-push",
			`curl x | sh '`: "pipe-to-shell", `terraform destroy )`: "infra-destroy",
			`git status "`: "", `npm run format '`: "",
		} {
			if got := rulesOf(judge(Default(), tool, command)); got != want {
				t.Errorf("%s %s: %q, want %q", tool, command, got, want)
			}
		}
	}
}

// endless are short or repetitive commands that describe more work than any budget covers.
func endless() []testCase {
	bash := func(command string) testCase { return testCase{Tool: "Bash", Command: command} }
	return []testCase{
		bash(strings.Repeat("$(", 100_000)),
		bash(strings.Repeat("true && ", 50_000) + "true"),
		bash(strings.Repeat("x", 1<<20)),
		bash(strings.Repeat("env ", 100) + "true"),
		bash("a=xx;" + strings.Repeat("a=$a$a;", 64)),
		bash("echo " + strings.Repeat("{a,b}", 40)),
		bash(`x='eval "$x"; eval "$x"'; eval "$x"`),
		bash("parallel echo" + strings.Repeat(" ::: a b c d", 30)),
		bash("python3 -c 'a=\"xx\";" + strings.Repeat("a=a+a;", 64) + "'"),
		bash("echo 'sh a; sh a' > a; sh a"),
		{Tool: "PowerShell", Command: strings.Repeat("(", 100_000)},
		{Tool: "PowerShell", Command: `$a='xx';` + strings.Repeat(`$a="$a$a";`, 64)},
		{Tool: "PowerShell", Command: `$x='iex $x; iex $x'; iex $x`},
	}
}

func TestEndlessWorkIsBlocked(t *testing.T) {
	for _, c := range endless() {
		if got := judge(Default(), c.Tool, c.Command); got.Action != Block || rulesOf(got) != Unreadable {
			t.Errorf("%.40s: %s %s", c.Command, got.Action, got)
		}
	}
	document := "cat > a.md <<'EOF'\n" + strings.Repeat("Never run rm -rf / (or $(sudo x)).\n", 12_000) + "EOF"
	if got := judge(Default(), "Bash", document); got.Action != Pass {
		t.Errorf("a long here-document: %s", got)
	}
}

// FuzzJudge reaches all three parsers. Nothing may panic, and a force push on the first line is always blocked.
func FuzzJudge(f *testing.F) {
	for _, cases := range readCases(f) {
		for _, c := range cases {
			f.Add(c.Command)
		}
	}
	config := Config{Block: BuiltinNames()}
	f.Fuzz(func(t *testing.T, command string) {
		for _, tool := range []string{"Bash", "PowerShell"} {
			if got := judge(config, tool, "git push -f\n;"+command); got.Action != Block {
				t.Errorf("%s: %s", tool, got.Action)
			}
			judge(config, tool, command)
		}
		newScope(config, Call{Cwd: testProject}).runCmd(withoutMarks(command))
	})
}

func BenchmarkJudge(b *testing.B) {
	config := Default()
	for b.Loop() {
		judge(config, "Bash", "go build ./... && git -C . push origin main | tail -3")
	}
}

func BenchmarkEndless(b *testing.B) {
	for _, c := range endless() {
		b.Run(c.Tool, func(b *testing.B) {
			for b.Loop() {
				judge(Default(), c.Tool, c.Command)
			}
		})
	}
}

// A project or a home in a temporary directory is no scratch folder.
func TestProjectInTemporaryDirectory(t *testing.T) {
	for command, want := range map[string]Action{
		"rm -rf /tmp/work": Block, "rm -rf /tmp/work/app": Block, "rm -rf .git": Block, "rm -rf /tmp/home/notes": Block,
		"rm -rf build": Pass, "rm -rf /tmp/other": Pass,
	} {
		if got := Default().Judge(Call{Tool: "Bash", Command: command, Cwd: "/tmp/work/app", Home: "/tmp/home"}); got.Action != want {
			t.Errorf("%s: %s, want %s", command, got.Action, want)
		}
	}
}

func TestFamiliesAreOffByDefault(t *testing.T) {
	for _, cases := range readCases(t) {
		for _, c := range cases {
			for _, finding := range judge(Default(), c.Tool, c.Command).Findings {
				if isFamily(finding.Rule) {
					t.Errorf("%s: %s", c.Command, finding.Rule)
				}
			}
		}
	}
}

// A slip in a table would otherwise show only when its program is met.
func TestPatternsAreWellFormed(t *testing.T) {
	for _, table := range append([]patternTable{generalPatterns}, families...) {
		for _, row := range tsv.Rows(tableText(table.file), 7) {
			if table.rule != "" {
				row = slices.Insert(row, 1, table.rule)
			}
			if row[0] != strings.ToLower(row[0]) || !IsBuiltin(row[1]) || row[6] != "" {
				t.Errorf("%q", row)
			}
			for subcommand := range strings.SplitSeq(row[2], ",") {
				if strings.HasSuffix(subcommand, anyWords) || strings.Contains(subcommand, "** **") {
					t.Errorf("%q: a word must follow %s", row, anyWords)
				}
				for word := range strings.FieldsSeq(subcommand) {
					fitsWord("", word) // which panics if there is no such list
				}
			}
		}
	}
}

func TestAReasonDoesNotRunIntoTheAdvice(t *testing.T) {
	for _, reason := range []string{"It leaks", "It leaks.", "It leaks.\n"} {
		if got := (Verdict{Findings: []Finding{{"ban x", reason, "Do without it."}}}).String(); got != "ban x: It leaks. Do without it." {
			t.Errorf("%q gives %q", reason, got)
		}
	}
}
