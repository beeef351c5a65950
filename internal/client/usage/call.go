package usage

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/secret"
)

// Outcome is what became of a call.
type Outcome string

// The outcomes.
const (
	Ran      Outcome = "ran"      // with no prompt, as far as the record shows
	Approved Outcome = "approved" // by a person
	Rejected Outcome = "rejected" // by a person
	Denied   Outcome = "denied"   // by a rule, a hook, the mode or the classifier
)

// A Call is one recorded use of a tool. As JSON it is a line of ccfleet's own form. Only Tool and Input are sure to be set.
type Call struct {
	Tool  string `json:"tool"`
	Input Input  `json:"input"`
	// Cwd is where the shell stood. Project is where the session started, if that is elsewhere.
	Cwd     string  `json:"cwd,omitempty"`
	Project string  `json:"project,omitempty"`
	Home    string  `json:"home,omitempty"`
	Mode    string  `json:"mode,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	Session string  `json:"session,omitempty"`
	User    string  `json:"user,omitempty"`
	Profile string  `json:"profile,omitempty"`
	System  string  `json:"system,omitempty"`
	Time    string  `json:"time,omitempty"`
	// ID is the client's name for the call, by which a second record of it is known.
	ID string `json:"id,omitempty"`
}

// Input is the part of a tool's input that a decision can rest on.
type Input []Field

// A Field is a string, or the JSON of a number or a boolean.
type Field struct {
	Name, Value string
	IsString    bool
}

// Get returns a field's value, or "".
func (in Input) Get(name string) string {
	return lists.Find(in, func(f Field) bool { return f.Name == name }).Value
}

// MarshalJSON writes an object, and leaves the shell's <, > and & readable.
func (in Input) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, f := range in {
		if i > 0 {
			out.WriteByte(',')
		}
		_ = encoder.Encode(f.Name) // a string always encodes
		if out.WriteByte(':'); f.IsString {
			_ = encoder.Encode(f.Value)
		} else {
			out.WriteString(f.Value)
		}
	}
	return append(out.Bytes(), '}'), nil
}

// Redacted returns the call as it may be shown to others.
func (c Call) Redacted() Call {
	c.Input = slices.Clone(c.Input)
	for i, f := range c.Input {
		if f.IsString && f.Name == "command" {
			c.Input[i].Value = secret.MaskCommand(f.Value)
		} else if f.IsString {
			c.Input[i].Value = secret.Mask(f.Value)
		}
	}
	return c
}

var (
	shellInputs = []string{"command", "dangerouslyDisableSandbox", "run_in_background", "timeout"}
	// deciding lists each tool's inputs that are neither a prompt nor a file's content. The first says what the call acts on.
	deciding = map[string][]string{
		"Bash": shellInputs, "PowerShell": shellInputs, "Monitor": shellInputs,
		"Read": {"file_path"}, "Edit": {"file_path"}, "MultiEdit": {"file_path"}, "Write": {"file_path"}, "NotebookEdit": {"notebook_path"},
		"Glob": {"path", "pattern"}, "Grep": {"path"}, "WebFetch": {"url"}, "Skill": {"skill"},
		"Agent": {"subagent_type", "model", "isolation", "run_in_background"}, "Task": {"subagent_type", "model", "run_in_background"},
	}
)

// inputOf takes the deciding inputs from an object, and those that also names.
func inputOf(tool string, object *fastjson.Value, also []string) (in Input) {
	for _, names := range [][]string{deciding[tool], also} {
		for _, name := range names {
			value := object.Get(name)
			if value == nil || slices.ContainsFunc(in, func(f Field) bool { return f.Name == name }) {
				continue
			}
			// The parser takes more for a number than JSON does.
			switch kind, text := value.Type(), literal(value); {
			case kind == fastjson.TypeString, kind == fastjson.TypeTrue, kind == fastjson.TypeFalse,
				kind == fastjson.TypeNumber && json.Valid([]byte(text)):
				in = append(in, Field{name, text, kind == fastjson.TypeString})
			}
		}
	}
	if tool == "WebSearch" && in.Get("query") == "" {
		in = append(in, Field{"query", secret.Omitted, true})
	}
	return in
}

// Subject returns the command, path, URL or name that the call acts on.
func (c Call) Subject() string {
	if names := deciding[c.Tool]; names != nil {
		return c.Input.Get(names[0])
	}
	return ""
}

// IsEdit reports whether a tool writes the file that it names.
func IsEdit(tool string) bool {
	return tool == "Edit" || tool == "MultiEdit" || tool == "Write" || tool == "NotebookEdit"
}

// answer reads the client's record of who decided a call.
func answer(accepted, byPerson bool) Outcome {
	switch {
	case accepted && byPerson:
		return Approved
	case accepted:
		return Ran
	case byPerson:
		return Rejected
	}
	return Denied
}
