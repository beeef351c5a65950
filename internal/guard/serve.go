package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// The client runs the call after any exit status but this one, unless the hook has onFailure.
const exitBlock = 2

const maxEventBytes = 4 << 20

// Serve answers one hook event, and returns the exit status. Whatever it cannot judge, it blocks.
func Serve(args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	config, argsErr := ParseArgs(args)
	if config.Advises {
		config.advise(stdin, stdout)
		return 0
	}
	var e event
	// The client shows the JSON's reason as it is, whereas it puts the hook's whole command line in front of standard error.
	// The exit status blocks even if the JSON is lost.
	block := func(why, then string) int {
		message := config.withHelp(why) + " " + then
		if e.name == PromptEvent {
			_ = json.NewEncoder(stdout).Encode(answer{Decision: "block", Reason: message})
		} else if e.Tool != "" {
			_ = decide(stdout, "deny", message)
		}
		fmt.Fprintln(stderr, message)
		return exitBlock
	}
	refuse := func(cause error) int {
		return block("ccfleet-guard blocked this call because it could not judge it: "+cause.Error()+".", "Tell the user.")
	}
	defer func() {
		if cause := recover(); cause != nil {
			status = refuse(fmt.Errorf("internal error: %v", cause))
		}
	}()
	e, err := readEvent(stdin)
	if argsErr != nil {
		return refuse(fmt.Errorf("the hook's arguments: %w", argsErr))
	} else if err != nil {
		e = event{} // it gets no JSON, whose form depends on the event
		return refuse(fmt.Errorf("the hook event: %w", err))
	}
	const byPolicy = "ccfleet-guard blocked this under your organisation's policy."
	if why, err := config.Seal.refusal(e, config.Excluded); err != nil {
		return refuse(err)
	} else if why != "" {
		return block(why, byPolicy)
	}
	switch verdict := config.Judge(e.Call); verdict.Action {
	case Block:
		return block(verdict.String(), byPolicy+" Do not try another spelling of it.")
	case Ask:
		if err := decide(stdout, "ask", config.withHelp(verdict.String())); err != nil {
			return refuse(err)
		}
	}
	// Silence, since "allow" would skip the permission prompt.
	return 0
}

// withHelp keeps to one line, since the client may show a person only the first.
func (c Config) withHelp(message string) string { return strings.TrimSpace(message + " " + c.Help) }

// event is what the client tells a hook. For one of SealEvents, the call has no tool.
type event struct {
	Call
	name, session string
	startsClient  bool
}

func readEvent(stdin io.Reader) (e event, err error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes+1))
	if err != nil {
		return e, err
	}
	if len(data) > maxEventBytes {
		return e, fmt.Errorf("it is larger than %d MiB", maxEventBytes>>20)
	}
	// Maps, because a struct would also take "Command" for "command", which the client does not.
	var fields, input map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &fields); err != nil {
		return e, err
	}
	word := func(field string) string { return string(bytes.Trim(fields[field], `"`)) }
	e.Home, _ = os.UserHomeDir() // without one, a path under ~ counts as unknown
	e.Project, e.name, e.session = os.Getenv("CLAUDE_PROJECT_DIR"), word("hook_event_name"), word("session_id")
	e.startsClient = e.name == StartEvent && word("source") == "startup"
	if !slices.Contains(SealEvents, e.name) && (json.Unmarshal(fields["tool_name"], &e.Tool) != nil || e.Tool == "") {
		return e, errors.New("it has no tool_name")
	}
	if cwd := fields["cwd"]; cwd != nil && json.Unmarshal(cwd, &e.Cwd) != nil {
		return e, errors.New("its cwd is not a string")
	}
	if !Judges(e.Tool) {
		return e, nil
	}
	if json.Unmarshal(fields["tool_input"], &input) != nil {
		return e, errors.New("it has no tool_input object")
	}
	// A Monitor may watch a WebSocket instead, and can be reported as Bash.
	if input["command"] == nil && input["ws"] != nil {
		return e, nil
	}
	if !bytes.HasPrefix(input["command"], []byte(`"`)) {
		return e, errors.New("its tool_input.command is not a string")
	}
	e.LeavesSandbox = bytes.Contains(input["dangerouslyDisableSandbox"], []byte("true"))
	err = json.Unmarshal(input["command"], &e.Command)
	return e, err
}

// answer is what a hook may print.
type answer struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Shown    string    `json:"systemMessage,omitempty"` // to the person
	Specific *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	Context  string `json:"additionalContext,omitempty"` // for the model
}

func decide(stdout io.Writer, decision, reason string) error {
	said := answer{Specific: &specific{Event: "PreToolUse", Decision: decision, Reason: reason}}
	if decision == "deny" {
		said.Shown = reason // the terminal cuts a denial's reason short, and folds it away
	}
	return json.NewEncoder(stdout).Encode(said)
}
