package usage

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func read(t *testing.T, stdin string, paths ...string) (calls []Call, reading Reading) {
	t.Helper()
	reading, err := Source{Paths: paths, Stdin: strings.NewReader(stdin)}.Calls(func(c Call) { calls = append(calls, c) })
	if err != nil {
		t.Fatal(err)
	}
	return calls, reading
}

func lost(reading Reading) map[string]int {
	counts := map[string]int{}
	for _, loss := range reading.Lost {
		counts[loss.Reason] = loss.Calls
	}
	return counts
}

// The files in testdata are what client 2.1.358 recorded of 46 scripted calls, and truth.tsv what the script did with each.
func TestRealRecordsGiveEachCallsModeAndOutcome(t *testing.T) {
	table, err := os.ReadFile("testdata/truth.tsv")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for row := range strings.Lines(string(table)) {
		fields := strings.Split(row, "\t")
		for start, outcome := range map[string]Outcome{
			"allowed": Ran, "denied": Denied, "prompt-approved": Approved, "prompt-rejected": Rejected,
		} {
			if strings.HasPrefix(fields[4], start) {
				want[fields[1]] = fmt.Sprint(fields[2], " ", fields[3], " ", outcome)
			}
		}
	}
	check := func(file string, wantLost map[string]int) {
		calls, reading := read(t, "", "testdata/"+file)
		got := map[string]string{}
		for _, c := range calls {
			got[c.ID] = fmt.Sprint(c.Mode, " ", c.Tool, " ", c.Outcome)
		}
		if diff := cmp.Diff(want, got) + cmp.Diff(wantLost, lost(reading)); diff != "" || len(calls) != len(want) {
			t.Errorf("%s, %d calls: %s", file, len(calls), diff)
		}
	}
	check("transcript.jsonl.gz", map[string]int{invalidInput: 1})
	for _, id := range []string{"read_deny", "write_deny", "read_out", "fetch_deny"} {
		delete(want, "toolu_"+id)
	}
	// Under -p, telemetry records a person's own rule as their answer.
	want["toolu_user_allow"], want["toolu_again"] = want["toolu_approve"], want["toolu_approve"]
	want["toolu_user_deny"] = want["toolu_reject"]
	check("otlp.jsonl.gz", map[string]int{neverRan: 2})
	clear(want)
	check("otlp-no-details.jsonl.gz", map[string]int{noDetails: 43})
}

func TestACallSeenTwiceCountsOnce(t *testing.T) {
	const transcript, export = "testdata/transcript.jsonl.gz", "testdata/otlp.jsonl.gz"
	calls, _ := read(t, "", transcript)
	var handedIn, resumed strings.Builder
	for _, c := range calls {
		_ = json.NewEncoder(&handedIn).Encode(c)
		c.Session = "resumed"
		_ = json.NewEncoder(&resumed).Encode(c)
	}
	for _, paths := range [][]string{{transcript, export}, {export, transcript, "./" + transcript}, {transcript, "-"}} {
		if _, reading := read(t, handedIn.String()+resumed.String(), paths...); reading.Calls != 45 || reading.Lost.Calls() != 1 {
			t.Errorf("%v: %+v", paths, reading)
		}
	}
	again, _ := read(t, handedIn.String(), "-")
	if diff := cmp.Diff(calls, again); diff != "" {
		t.Error(diff)
	}
	const alike = `{"tool":"Bash","input":{"command":"ls"}}` + "\n"
	const numbered = `{"tool":"Bash","input":{"command":"ls"},"id":"call_1","session":"%d"}` + "\n"
	if _, reading := read(t, alike+alike+fmt.Sprintf(numbered+numbered, 1, 2), "-"); reading.Calls != 4 {
		t.Errorf("%d of 4 calls that only look alike", reading.Calls)
	}
	if _, reading := read(t, fmt.Sprintf(strings.Repeat(numbered, 8), 1, 2, 3, 4, 4, 3, 2, 1), "-"); reading.Calls != 4 {
		t.Errorf("%d calls of 4 sessions, each recorded twice", reading.Calls)
	}
}

func TestADirectoryOfOlderTranscripts(t *testing.T) {
	const (
		envelope = `"sessionId":"s","cwd":"C:\\Users\\kim\\app","timestamp":"2026-01-01T00:00:0%d.000Z"`
		use      = `"type":"assistant","message":{"content":[{"type":"tool_use","id":"%s","name":"Bash","input":{"command":"%[1]s"}}]}`
	)
	line := func(second int, rest string) string { return "{" + fmt.Sprintf(envelope, second) + "," + rest + "}\n" }
	dir := directory(t, map[string]string{
		"s.jsonl": line(1, `"type":"user","permissionMode":"plan","message":{"content":"hello"}`) +
			line(2, `"type":"progress","data":{"message":{`+fmt.Sprintf(use, "nested")+`}}`) +
			line(4, `"type":"user","permissionMode":"default"`) + line(5, fmt.Sprintf(use, "refused")) +
			line(6, `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"refused","is_error":true,`+
				`"content":"The user doesn't want to proceed with this tool use."}]}`) + `{"type":"assist`,
		"s/subagents/agent-1.jsonl":     line(3, fmt.Sprintf(use, "sub")) + line(2, fmt.Sprintf(use, "nested")),
		"s/subagents/agent-1.meta.json": `{"agentType":"Explore"}`,
		"s/tool-results/1.txt":          `{"tool":"Bash","input":{"command":"output"}}`,
		"notes.txt":                     "not\ncalls\n",
	})
	calls, reading := read(t, "", dir)
	var got []string
	for _, c := range calls {
		got = append(got, strings.Join([]string{c.ID, c.Mode, string(c.Outcome), c.User, c.Home, c.System}, " "))
	}
	const who = ` kim C:\Users\kim windows`
	if diff := cmp.Diff([]string{"refused default rejected" + who, "nested plan " + who, "sub plan " + who}, got); diff != "" {
		t.Error(diff)
	}
	if len(reading.Lost) != 1 || reading.Lost[0].Calls != 1 || !strings.HasSuffix(reading.Lost[0].First, "s.jsonl:6") {
		t.Errorf("%+v", reading.Lost)
	}
}

func TestASubagentTakesTheModeOfItsTime(t *testing.T) {
	var session, agent strings.Builder
	// The clock is set back once, and the later line wins.
	for _, change := range []string{"1 plan", "3 default", "7 auto", "5 acceptEdits", "8 plan"} {
		at, mode, _ := strings.Cut(change, " ")
		fmt.Fprintf(&session, `{"type":"user","sessionId":"s","timestamp":%q,"permissionMode":%q}`+"\n", at, mode)
	}
	for at := range 9 {
		fmt.Fprintf(&agent, `{"type":"assistant","sessionId":"s","timestamp":"%d",`+
			`"message":{"content":[{"type":"tool_use","name":"LS"}]}}`+"\n", at)
	}
	calls, _ := read(t, "", directory(t, map[string]string{"s.jsonl": session.String(), "agent-1.jsonl": agent.String()}))
	var got []string
	for _, c := range calls {
		got = append(got, c.Mode)
	}
	if diff := cmp.Diff(",plan,plan,default,default,acceptEdits,acceptEdits,acceptEdits,plan", strings.Join(got, ",")); diff != "" {
		t.Error(diff)
	}
}

func TestTelemetryIsJoinedInEitherOrder(t *testing.T) {
	event := func(pairs ...string) string {
		var attributes []string
		for i := 0; i < len(pairs); i += 2 {
			attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pairs[i], pairs[i+1]))
		}
		return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"attributes":[` + strings.Join(attributes, ",") + "]}]}]}]}\n"
	}
	const result, decision = "tool_result", "tool_decision"
	calls, reading := read(t,
		event("event.name", result, "tool_use_id", "1", "tool_name", "Edit", "tool_input", `{"file_path":"/Users/kim/app/src/a"}`)+
			event("event.name", decision, "tool_use_id", "1", "tool_name", "Edit", "decision", "accept", "source", "user_temporary")+
			event("event.name", decision, "tool_name", "Bash", "decision", "accept", "source", "config")+
			event("event.name", result, "tool_name", "Bash", "decision_type", "accept", "tool_parameters", `{"full_command":"ls"}`)+
			event("event.name", result, "tool_use_id", "2", "tool_name", "Bash", "tool_input", `{"command":"ls aaa…[600 chars]"}`), "-")
	want := []Call{
		{Tool: "Edit", Input: Input{{"file_path", "/Users/kim/app/src/a", true}}, Outcome: Approved, ID: "1"},
		{Tool: "Bash", Input: Input{{"command", "ls", true}}, Outcome: Ran},
	}
	for i := range want {
		want[i].Project, want[i].Home = "/Users/kim/app", "/Users/kim"
	}
	if diff := cmp.Diff(want, calls) + cmp.Diff(map[string]int{cutInput: 1}, lost(reading)); diff != "" {
		t.Error(diff)
	}
}

// Whatever is read, and then written in ccfleet's own form, reads again with nothing lost.
func FuzzCalls(f *testing.F) {
	f.Add(`{"tool":"Bash","input":{"command":"ls","timeout":5},"cwd":"/home/a/p","outcome":"ran","id":"1","session":2}`)
	f.Add(gzipped("[\n{\"tool\":\"Read\",\"input\":{\"file_path\":\"C:\\\\a\"}}\r\n]"))
	f.Add(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"claude_code.tool_result"},"attributes":[` +
		`{"key":"tool_parameters","value":{"stringValue":"{\"full_command\":\"no tool is named\"}"}}]}]}]}]}`)
	for _, file := range []string{"testdata/transcript.jsonl.gz", "testdata/otlp.jsonl.gz"} {
		var lines []string
		(&Reader{}).Documents(File{Path: file}, func(doc Document) {
			if line := string(doc.Data); strings.Contains(line, "tool_use") && len(line) < 12<<10 && len(lines) < 6 {
				lines = append(lines, line)
			}
		})
		f.Add(strings.Join(lines, "\n"))
	}
	f.Fuzz(func(t *testing.T, records string) {
		var own strings.Builder
		first, _ := Source{Paths: []string{"-"}, Stdin: strings.NewReader(records)}.Calls(func(c Call) {
			c.ID = "" // so that none is taken for a repeat
			if err := json.NewEncoder(&own).Encode(c); err != nil {
				t.Fatalf("%+v: %v", c, err)
			}
		})
		if first.Calls == 0 {
			return
		}
		if _, again := read(t, own.String(), "-"); again.Calls != first.Calls || len(again.Lost) > 0 {
			t.Errorf("%d calls became %+v:\n%s", first.Calls, again, own.String())
		}
	})
}
