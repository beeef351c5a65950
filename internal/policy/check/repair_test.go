package check_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// slips spoil a rule in the ways that people do.
var slips = [][2]string{
	{`^$`, ""}, {`^Bash`, "bash"}, {`^Read`, "read"}, {`^Edit`, "edit"}, {`^Edit`, "Write"}, {`^Edit`, "MultiEdit"}, {`\)$`, ""},
	{`\(`, " ("}, {`\((.*)\)`, " $1"}, {`\(`, "(path:"}, {`\(`, "(file_path:"}, {`\(`, "(command:"}, {`\(`, "(url:"}, {`\(`, "( "},
	{`(.*)`, `"$1"`}, {`\((.*)\)`, `("$1")`}, {`\)`, ", *.b)"}, {` `, "\u00a0"}, {`\(`, "(\u200b"}, {`--`, "–"}, {`domain:`, "https://"},
	{`domain:`, ""}, {`domain:`, "domain:https://"}, {` \*\)`, ":*)"}, {`git `, "git:"}, {`//`, "/"}, {`_b`, ".b"}, {`~/`, "$$HOME/"},
}

func denying(t *testing.T, rules ...string) compiler.SettingsFile {
	list, err := json.Marshal(rules)
	if err != nil {
		t.Fatal(err)
	}
	return policytest.Settings("managed", fmt.Sprintf(`{"permissions":{"deny":%s}}`, list))
}

func denies(t *testing.T, file compiler.SettingsFile, call string) bool {
	answer, err := compiler.ExplainSettings([]compiler.SettingsFile{file}, compiler.Question{Call: call})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Verdict == "deny"
}

// Each rule gets every pair of slips. Whatever --fix then writes must deny the call that the rule was meant for.
func TestEveryRepairEndsInARuleThatWorks(t *testing.T) {
	repaired, tried := 0, map[string]bool{}
	for rule, call := range map[string]string{
		"Bash(git push --force *)": "Bash(git push --force a)", "Bash(git * push *)": "Bash(git -C a push b)",
		"Edit(keep/**)":      "Write(keep/a)",
		"Read(//etc/shadow)": "Read(/etc/shadow)", "Read(~/.aws/**)": "Read(~/.aws/a)", "mcp__a_b__get": "mcp__a_b__get",
		"WebFetch(domain:a.example.com)": "WebFetch(https://a.example.com/b)",
	} {
		for _, first := range slips {
			for _, second := range slips {
				spoilt := rule
				for _, slip := range [][2]string{first, second} {
					spoilt = regexp.MustCompile(slip[0]).ReplaceAllString(spoilt, slip[1])
				}
				if tried[spoilt] {
					continue
				}
				tried[spoilt] = true
				file := denying(t, spoilt)
				before := string(file.Data)
				if file.Data = compiler.Fix(file, compiler.LintOptions{}); string(file.Data) == before {
					continue
				}
				if repaired++; !denies(t, file, call) {
					t.Errorf("%q became %s, which lets %s through", spoilt, file.Data, call)
				}
			}
		}
	}
	if repaired < 100 {
		t.Errorf("only %d of %d rules were repaired", repaired, len(tried))
	}
}

// The rule that lint advises for a path of the sandbox must close that path, and leave the project open.
func TestAdviceForAHiddenPathWorks(t *testing.T) {
	advised := regexp.MustCompile(`Add (\S+) to permissions.deny`)
	for list, tool := range map[string]string{"denyRead": "Read", "denyWrite": "Write"} {
		for path, inside := range map[string]string{
			"~/.aws": "~/.aws/a", "/etc/a/": "/etc/a/b", "//srv/**": "/srv/a", "./keep": "keep/a",
			"/": "", "/**": "", "~": "", "~/": "", "~/**": "", "/home": "", "/Users": "",
		} {
			findings := lint(t, policytest.Settings("managed", fmt.Sprintf(`{"sandbox":{"filesystem":{%q:[%q]}}}`, list, path)))
			switch rule := advised.FindStringSubmatch(fmt.Sprint(findings)); {
			case (rule == nil) != (inside == "") || !strings.Contains(fmt.Sprint(findings), path):
				t.Errorf("%s %s: %+v", list, path, findings)
			case rule != nil && (!denies(t, denying(t, rule[1]), tool+"("+inside+")") || denies(t, denying(t, rule[1]), tool+"(src/a)")):
				t.Errorf("%s %s: %s does not close just that", list, path, rule[1])
			}
		}
	}
}
