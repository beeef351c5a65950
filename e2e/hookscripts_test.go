//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Each script is meant to deny its call with the reason "halt". lint must warn of it exactly if the client does not.
func TestLintKnowsWhichInlineHooksWork(t *testing.T) {
	t.Parallel()
	const halt = `{ echo halt >&2; exit 2; }`
	answer := func(fields string) string {
		return `echo '{"hookSpecificOutput":{` + fields + `,"permissionDecisionReason":"halt"}}'`
	}
	var scripts []string
	for _, test := range []string{
		"true", "[ a = a ]", "[ ${A:-a} = a ]", "[ $((1 + 1)) = 2 ]", ". /dev/null", "bash -c '[[ a = a ]]'",
		"export A=1", "echo a | grep -q a",
		"[[ a = a ]]", "[ a == a ]", "(( 1 ))", "grep -q a <<< a", "source /dev/null", "set -o pipefail", "[ $'a' = a ]", "cat <(true)",
		"a=(b)", "a=b; [ ${a/b/c} = c ]", "a=bc; [ ${a:1} = c ]", "declare a", "function f { :; }",
		"sh -c '[[ a = a ]]'",
		"jq -e .tool_input.command >/dev/null", "jq -e '.command // .tool_input.command' >/dev/null",
		`echo '{"a":1}' | jq -e .a >/dev/null`,
		"jq -e .command >/dev/null", "jq -e .tool_input.file_path >/dev/null", "jq -e .tool_response >/dev/null",
		`in=$(cat); echo "$in" | jq -e .tool_name >/dev/null`, `in=$(cat); echo "$in" | jq -e .toolName >/dev/null`,
	} {
		scripts = append(scripts, test+" && "+halt)
	}
	scripts = append(scripts, "false &>/dev/null || "+halt,
		answer(`"hookEventName":"PreToolUse","permissionDecision":"deny"`), `echo '{"decision":"block","reason":"halt"}'`,
		`jq -n '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "halt"}}'`,
		answer(`"permissionDecision":"deny"`), answer(`"hookEventName":"PostToolUse","permissionDecision":"deny"`),
		answer(`"hookEventName":"PreToolUse","permissionDecision":"block"`), answer(`"hookEventName":"PreToolUse","decision":"block"`),
		`echo '{"permissionDecision":"deny","permissionDecisionReason":"halt"}'`, `echo '{"decision":"deny","reason":"halt"}'`,
		`echo '{"decision":"block","reason":"halt"}' >&2`, `echo '{"block":true,"message":"halt"}'`,
		"cat <<E\n{\"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"halt\"}\nE",
	)
	var hooks []string
	var calls []jail.Call
	for i, script := range scripts {
		hook, err := json.Marshal(map[string]string{"type": "command", "command": script, "if": fmt.Sprintf("Bash(echo %d)", i)})
		must(t, err)
		hooks, calls = append(hooks, string(hook)), append(calls, bash(fmt.Sprint("echo ", i)))
	}
	file := func(hooks ...string) []byte {
		return []byte(`{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[` + strings.Join(hooks, ",") + `]}]}}`)
	}
	for i, got := range converse(t, jailWith(t, file(hooks...)), calls...).Outcomes {
		findings := lintOf(t, map[catalog.Scope]*tree.Node{catalog.Managed: decode(t, file(hooks[i]))})
		warned := slices.ContainsFunc([]string{"hook-needs-bash", "hook-unknown-field", "hook-output-ignored"}, func(check string) bool {
			return strings.Contains(findings, check)
		})
		_, reason, _ := strings.Cut(strings.Replace(got.Output, scripts[i], "", 1), "hook error")
		if works := got.Verdict == jail.Denied && strings.Contains(reason, "halt"); works == warned {
			t.Errorf("%s: the client gives %+v, and lint:\n%s", scripts[i], got, findings)
		}
	}
}

// A field that the table lacks would be a false alarm.
func TestEventsCarryOnlyListedFields(t *testing.T) {
	t.Parallel()
	var settings *tree.Node
	record := decode(t, []byte(`[{"hooks":[{"type":"command","command":"jq -r '\"<\" + .hook_event_name + \" \" + keys[]' >>mark"}]}]`))
	for _, event := range catalog.Lookup(catalog.KeyHooks).Values {
		settings = settings.With(record, catalog.KeyHooks, event)
	}
	e := experiment{Calls: []string{"touch a", "false"}, Files: map[string]string{jail.Project + "/CLAUDE.md": "Be brief."}}
	events, table := map[string]bool{}, catalog.HookFields()
	for line := range strings.Lines(e.traces(t, map[catalog.Scope]*tree.Node{catalog.Managed: settings})) {
		event, field, _ := strings.Cut(strings.Trim(line, "<\n"), " ")
		if _, listed := table[event]; listed && line[0] == '<' {
			if events[event] = true; !slices.Contains(slices.Concat(table[event].Input, table[catalog.AnyEvent].Input), field) {
				t.Errorf("%s carries %s", event, field)
			}
		}
	}
	if len(events) < 8 {
		t.Errorf("only these events fired: %v", events)
	}
}
