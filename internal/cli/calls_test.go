package cli

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestCallsDisclosesNoPromptContentOutputOrSecret(t *testing.T) {
	const private, token = "PRIVATE", "ghp_" + "Zx8Kq2LmN4pR7sT1vW9yB3cD5fG6hJ0aE2iO"
	type object = map[string]any
	inputs := []struct {
		tool  string
		input object
	}{
		{"Bash", object{"command": "GH_TOKEN=" + token + " gh pr list", "description": private}},
		{"Bash", object{"command": "curl -H 'Authorization: Bearer " + private + "8f3kQ92xLm0Zp7' https://example.com"}},
		{"Bash", object{"command": "psql postgres://app:" + private + "9x@db.example.com/app"}},
		{"Bash", object{"command": "mysql --password=" + private + "9x app"}},
		{"Bash", object{"command": "cat >notes <<'EOF'\n" + private + "\nEOF"}},
		{"Bash", object{"command": "echo '" + private + "' >notes"}},
		{"Write", object{"file_path": "/home/dev/project/notes", "content": private}},
		{"Edit", object{"file_path": "/home/dev/project/notes", "old_string": private, "new_string": private}},
		{"MultiEdit", object{"file_path": "/home/dev/project/notes", "edits": []object{{"new_string": private}}}},
		{"NotebookEdit", object{"notebook_path": "/home/dev/project/a.ipynb", "new_source": private}},
		{"Grep", object{"pattern": private}},
		{"WebFetch", object{"url": "https://example.com/a?access_token=" + token, "prompt": private}},
		{"WebSearch", object{"query": private}},
		{"Agent", object{"subagent_type": "Explore", "prompt": private, "description": private}},
		{"Skill", object{"skill": "review", "args": private}},
		{"TodoWrite", object{"todos": []object{{"content": private}}}},
		{"mcp__chat__post", object{"text": private, "command": private}},
		{"FutureTool", object{"file_path": private}},
	}
	var records strings.Builder
	add := json.NewEncoder(&records).Encode
	attribute := func(key, value string) object { return object{"key": key, "value": object{"stringValue": value}} }
	for i, c := range inputs {
		id := fmt.Sprint(i)
		encoded, _ := json.Marshal(c.input)
		for _, record := range []object{
			{"tool": c.tool, "input": c.input, "prompt": private},
			{"type": "user", "message": object{"content": private}},
			{"type": "assistant", "gitBranch": private, "message": object{"content": []object{
				{"type": "text", "text": private}, {"type": "tool_use", "id": id, "name": c.tool, "input": c.input},
			}}},
			{"type": "user", "toolUseResult": private, "message": object{"content": []object{
				{"type": "tool_result", "tool_use_id": id, "content": private},
			}}},
			{"resourceLogs": []object{{"scopeLogs": []object{{"logRecords": []object{{"attributes": []object{
				attribute("event.name", "tool_result"), attribute("tool_use_id", id), attribute("session.id", "other"),
				attribute("tool_name", c.tool), attribute("tool_input", string(encoded)), attribute("error", private),
			}}}}}}}},
		} {
			if err := add(record); err != nil {
				t.Fatal(err)
			}
		}
	}
	cmd := exec.Command("ccfleet", "calls", "-")
	cmd.Stdin = strings.NewReader(records.String() + `{"type":"user","message":"` + private)
	output, err := cmd.CombinedOutput()
	if got := string(output); err != nil || strings.Contains(got, private) || strings.Contains(got, token[4:]) ||
		strings.Count(got, `{"tool":`) != 3*len(inputs) || strings.Count(got, " gh pr list") != 3 {
		t.Errorf("%v:\n%s", err, got)
	}
}
