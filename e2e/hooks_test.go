//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// Each filter is meant for one of the calls. lint must call it dead exactly if the client does not run its hook.
func TestLintKnowsWhichHooksFire(t *testing.T) {
	type filter struct{ matcher, condition string }
	var filters []filter
	for _, matcher := range []string{
		"Bash", "bash", "Bash, Edit", "Bash Edit", "Bash*", "*Bash", "Bash|*", "Bash(.*)", "Bash(*)", "Bash(touch *)", "Bash(touch.*)",
		"Bash:*", "Bash:.*", "Bash.*touch", "(?i)bash", `tool == "Bash"`, `.*\.ts`, "^(?!Read).*",
		"mcp__jira", "mcp__jira__.*", "mcp__jira__get",
	} {
		filters = append(filters, filter{matcher, ""})
	}
	for _, condition := range []string{
		"Bash", "Bash(touch *)", "Bash(touch:*)", "bash(touch *)", "touch *", "Bash|Write", "Bash(touch *)|Bash(mkdir *)",
		"Bash(touch *), Bash(mkdir *)", "Bash(touch a*|touch b*)", "Bash(command:touch*)", "Write(*.ts)", "Edit(*.ts)", "Write(*.{ts,js})",
	} {
		filters = append(filters, filter{"Bash|Write", condition})
	}
	var groups []string
	var dead []bool
	for i, f := range filters {
		hook := map[string]string{"type": "command", "command": fmt.Sprintf("echo '<%d>' >> /tmp/fired", i)}
		if f.condition != "" {
			hook["if"] = f.condition
		}
		written, err := json.Marshal(hook)
		must(t, err)
		groups = append(groups, fmt.Sprintf(`{"matcher":%q,"hooks":[%s]}`, f.matcher, written))
		source := compiler.Source{Path: "a.json", Data: []byte(`{"hooks":{"PreToolUse":[` + groups[i] + `]}}`)}
		findings, err := compiler.Lint([]compiler.SettingsFile{{Source: source, Scope: "user"}}, compiler.LintOptions{})
		must(t, err)
		dead = append(dead, slices.ContainsFunc(findings, func(d result.Diagnostic) bool { return d.Check == "hook-never-fires" }))
	}
	hooks := `"hooks":{"PreToolUse":[` + strings.Join(groups, ",") + `]}`
	j := jailWith(t, []byte(`{"permissions":{"allow":["Bash","Write","mcp__jira"]},`+hooks+`}`))
	j.Servers = map[string][]string{"jira": {"get"}}
	j.Args = []string{"--mcp-config", fmt.Sprintf(`{"mcpServers":{"jira":{"type":"http","url":%q}}}`, jail.ServerURL("jira"))}
	fired := converse(t, j, bash("touch a"), jail.NewCall("Write", "file_path", jail.Project+"/a.ts", "content", "a"),
		jail.NewCall("mcp__jira__get"), bash("cat /tmp/fired")).Outcomes[3].Output
	for i, f := range filters {
		if ran := strings.Contains(fired, fmt.Sprintf("<%d>", i)); ran == dead[i] {
			t.Errorf("%+v: the hook ran: %t; lint says that it never fires: %t", f, ran, dead[i])
		}
	}
}

func TestTheClientHasEveryListedVariable(t *testing.T) {
	binary := readFile(t, clientBinary(t))
	// The binary's strings follow one another with nothing between them.
	var names []byte
	isPart := func(b byte) bool { return b == '_' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' }
	for start, i := 0, 0; i < len(binary); i++ {
		if !isPart(binary[i]) {
			if run := binary[start:i]; len(run) > len("A_B") && bytes.IndexByte(run, '_') >= 0 {
				names = append(names, run...)
			}
			start = i + 1
		}
	}
	compound := regexp.MustCompile(`^[A-Z]{2,}_`)
	for _, name := range catalog.VariableNames() {
		if compound.MatchString(name) && !bytes.Contains(names, []byte(name)) {
			t.Errorf("the client lacks %s", name)
		}
	}
}
