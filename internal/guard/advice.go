package guard

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

// AdviceEvent is the one event that follows a rule's denial as well as a failure in the sandbox.
const AdviceEvent = "PostToolBatch"

//go:embed advice.tsv
var adviceTable string

// finished is one of the tool calls that an AdviceEvent reports. Its response is a string, unless it holds more than text.
type finished struct {
	Tool     string                     `json:"tool_name"`
	Input    map[string]json.RawMessage `json:"tool_input"`
	Response json.RawMessage            `json:"tool_response"`
}

// advise tells the person and the model why calls were stopped. It blocks nothing, so it passes over an event that it cannot read.
func (c Config) advise(stdin io.Reader, stdout io.Writer) {
	var batch struct {
		Calls []finished `json:"tool_calls"`
	}
	_ = json.NewDecoder(stdin).Decode(&batch)
	if lines := lists.Unique(lists.Collect(batch.Calls, c.adviceOn)); len(lines) > 0 {
		message := c.withHelp(strings.Join(lines, " "))
		_ = json.NewEncoder(stdout).Encode(answer{Shown: message, Specific: &specific{Event: AdviceEvent, Context: message}})
	}
}

func (c Config) adviceOn(call finished) string {
	response, command := stringOf(call.Response), stringOf(call.Input["command"])
	isAlone := !strings.ContainsAny(strings.ReplaceAll(command, "2>&1", ""), "|&;<>$`\n")
	leftSandbox := string(call.Input["dangerouslyDisableSandbox"]) == "true" ||
		isAlone && slices.ContainsFunc(c.Excluded, func(spec string) bool { return matchesCommand(spec, command) })
	// A pipe or a later command can hide a failure, but what a reader prints is only some file's text.
	program, _, _ := strings.Cut(command, " ")
	mayHaveFailed := strings.HasPrefix(response, "Exit code ") || strings.HasSuffix(response, "</sandbox_violations>") ||
		strings.ContainsAny(command, "|;\n") && !listed("reader", program)
	confined := c.Sandboxed && Judges(call.Tool) && !leftSandbox && mayHaveFailed
	const mostSearched = 16 << 10 // of a command's output, at its end, where errors are
	for _, row := range tsv.Rows(adviceTable, 4) {
		byRule := row[0] == "rule"
		if !byRule && !confined {
			continue
		} else if !byRule {
			response = response[max(0, len(response)-mostSearched):]
		}
		found := regexp.MustCompile(row[1]).FindStringSubmatch(response)
		if found == nil {
			continue
		}
		host := strings.Join(found[1:], "")
		what := strings.ReplaceAll(row[2], "HOST", host)
		if ban := c.banOn(host); ban != "" {
			return ban
		}
		if byRule {
			what = cmp.Or(denyingRule(call), what)
		}
		excluded := "No command leaves the sandbox."
		if len(c.Excluded) > 0 {
			excluded = "These leave the sandbox when nothing else is on their line: " + strings.Join(c.Excluded, ", ") + "."
		}
		return what + " " + strings.ReplaceAll(row[3], "EXCLUDED", excluded)
	}
	return ""
}

// banOn returns the message of a ban that covers the host, or "".
func (c Config) banOn(host string) string {
	if i := slices.IndexFunc(c.Bans, func(b Ban) bool { return b.Covers(host) }); i >= 0 {
		return c.Bans[i].Rule() + ": " + withFullStop(c.Bans[i].Reason) + " It covers " + host + "; do the work without that host."
	}
	return ""
}

// Says returns the reason, if the guard knows one, and the help for a call that something stops. host is where it was kept from, or "".
func (c Config) Says(call Call, host string) string {
	return c.withHelp(cmp.Or(c.Judge(call).String(), c.banOn(host)))
}

// denyingRule names the rule that denies a call, and its file, or returns "". It asks the ccfleet that a package installs beside
// the guard, since linking the model of the client would slow every start of the guard.
func denyingRule(call finished) string {
	subject := cmp.Or(stringOf(call.Input["command"]), stringOf(call.Input["file_path"]), stringOf(call.Input["url"]))
	self, _ := os.Executable()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), "ccfleet"), "explain", "--format=json", "--",
		call.Tool+"("+subject+")")
	ask.Dir = os.Getenv("CLAUDE_PROJECT_DIR")
	output, _ := ask.Output()
	var explained struct {
		Verdict string
		Reasons [1]struct{ Rule, File string }
	}
	if json.Unmarshal(output, &explained) != nil || explained.Verdict != "deny" || explained.Reasons[0].Rule == "" {
		return ""
	}
	return "The deny rule " + explained.Reasons[0].Rule + " in " + explained.Reasons[0].File + " stopped this call."
}

// stringOf returns a JSON string's text, and "" for any other value.
func stringOf(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}
