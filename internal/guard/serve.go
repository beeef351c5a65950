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
	var config Config
	withHelp := func(message string) string { return strings.TrimSpace(message + "\n" + config.Help) }
	refuse := func(cause error) int {
		fmt.Fprintln(stderr, withHelp("ccfleet-guard blocked this call because it could not judge it: "+cause.Error()))
		return exitBlock
	}
	defer func() {
		if cause := recover(); cause != nil {
			status = refuse(fmt.Errorf("internal error: %v", cause))
		}
	}()
	config, err := ParseArgs(args)
	if err != nil {
		return refuse(fmt.Errorf("the hook's arguments: %w", err))
	}
	e, err := readEvent(stdin)
	if err != nil {
		return refuse(fmt.Errorf("the hook event: %w", err))
	}
	if why, err := config.Seal.refusal(e); err != nil {
		return refuse(err)
	} else if why != "" {
		fmt.Fprintln(stderr, withHelp("ccfleet-guard blocked this under your organisation's policy. "+why))
		return exitBlock
	}
	switch verdict := config.Judge(e.Call); verdict.Action {
	case Block:
		fmt.Fprintf(stderr,
			"ccfleet-guard blocked this command under your organisation's policy. Do not try another spelling of it.\n%s\n",
			withHelp(verdict.String()))
		return exitBlock
	case Ask:
		if err := ask(stdout, withHelp(verdict.String())); err != nil {
			return refuse(err)
		}
	}
	// Silence, since "allow" would skip the permission prompt.
	return 0
}

// event is what the client tells a hook. For one of SealEvents, the call has no tool.
type event struct {
	Call
	session                     string
	startsClient, leavesSandbox bool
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
	e.Project, e.session = os.Getenv("CLAUDE_PROJECT_DIR"), word("session_id")
	e.startsClient = word("hook_event_name") == StartEvent && word("source") == "startup"
	if !slices.Contains(SealEvents, word("hook_event_name")) && (json.Unmarshal(fields["tool_name"], &e.Tool) != nil || e.Tool == "") {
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
	e.leavesSandbox = bytes.Contains(input["dangerouslyDisableSandbox"], []byte("true"))
	err = json.Unmarshal(input["command"], &e.Command)
	return e, err
}

func ask(stdout io.Writer, reason string) error {
	return json.NewEncoder(stdout).Encode(map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName":            "PreToolUse",
		"permissionDecision":       "ask",
		"permissionDecisionReason": "ccfleet-guard: " + reason,
	}})
}
