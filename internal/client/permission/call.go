package permission

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// MaxCallBytes bounds a call's text and its JSON input.
const MaxCallBytes = 1 << 20

// Call is one use of a tool, as the model sends it.
type Call struct {
	Tool  string                     `json:"tool"`
	Input map[string]json.RawMessage `json:"input"`
}

// subjects name the input that Tool(text) fills in.
var subjects = map[string]string{"Agent": "subagent_type", "Skill": "skill", "WebSearch": "query"}

func subjectOf(tool string) string { return cmp.Or(lists.First(tools[tool]), subjects[tool]) }

// NewCall returns a call whose main input, such as the command, path or URL, is subject.
func NewCall(tool, subject string) Call {
	call := Call{tool, map[string]json.RawMessage{}}
	if name := subjectOf(tool); name != "" && subject != "" {
		return call.With(name, subject)
	}
	return call
}

// With returns a copy of the call with one more string input.
func (c Call) With(name, value string) Call {
	encoded, _ := json.Marshal(value) // a string always encodes
	return c.withJSON(name, encoded)
}

func (c Call) withJSON(name string, value json.RawMessage) Call {
	input := map[string]json.RawMessage{}
	maps.Copy(input, c.Input)
	input[name] = value
	return Call{c.Tool, input}
}

// ParseCall reads Bash(git push), Read(.env), WebFetch(https://example.com), mcp__server__tool
// or Tool({"json": "input"}). Paths stay as written.
func ParseCall(source string) (Call, error) {
	if len(source) > MaxCallBytes {
		return Call{}, fmt.Errorf("the call is longer than %d bytes", MaxCallBytes)
	}
	tool, subject, parentheses := strings.Cut(strings.TrimSpace(source), "(")
	subject, closed := strings.CutSuffix(subject, ")")
	switch {
	case parentheses && !closed:
		return Call{}, errors.New("the call does not end with a closing parenthesis")
	case strings.HasPrefix(subject, `{"`) || subject == "{}":
		return CallFromJSON(tool, []byte(subject))
	case tool == "WebFetch" && subject != "" && !strings.Contains(subject, "://"):
		subject = "https://" + strings.TrimPrefix(subject, "domain:")
	}
	call, err := NewCall(canonical(tool), subject).checked()
	if err == nil && subject != "" && subjectOf(call.Tool) == "" {
		err = fmt.Errorf(`%s takes its input as JSON, as in %s({"name": "value"})`, tool, tool)
	}
	return call, err
}

// CallFromJSON returns the call of a tool with that JSON object as its input.
func CallFromJSON(tool string, input []byte) (Call, error) {
	if len(input) > MaxCallBytes {
		return Call{}, fmt.Errorf("the input is longer than %d bytes", MaxCallBytes)
	}
	call := Call{Tool: canonical(tool)}
	var wrongType *json.UnmarshalTypeError
	if err := json.Unmarshal(input, &call.Input); errors.As(err, &wrongType) || err == nil && call.Input == nil {
		return Call{}, errors.New("the input is not a JSON object")
	} else if err != nil {
		return Call{}, fmt.Errorf("the input is not JSON: %w", err)
	}
	return call.checked()
}

func canonical(tool string) string { return cmp.Or(lists.First(aliases[tool]), tool) }

func (c Call) checked() (Call, error) {
	server, tool := c.Server()
	name := subjectOf(c.Tool)
	switch optional := c.Tool == "Agent" || name == "path" || name == ""; {
	case isMCP(c.Tool) && (server == "" || tool == "" || strings.ContainsAny(c.Tool, "* ")):
		return Call{}, errors.New("a call names one MCP tool, as in mcp__server__tool")
	case len(c.Input) == 0 && !isMCP(c.Tool) && program.MatchString(c.Tool) && !strings.EqualFold(text.Nearest(c.Tool, Tools()), c.Tool):
		return Call{}, fmt.Errorf("no tool is named %q; write a call as in Bash(%s)", c.Tool, c.Tool)
	case !isMCP(c.Tool) && !tools.Defines(c.Tool):
		return Call{}, fmt.Errorf("no tool is named %q; write a call as in Bash(git push) or Read(.env). %s",
			c.Tool, text.Suggest(c.Tool, Tools()))
	case !optional && (strings.TrimSpace(c.Subject()) == "" || c.Input[name][0] != '"'):
		return Call{}, fmt.Errorf("a call of %s needs its %s, as a string", c.Tool, name)
	case c.Tool == "WebFetch" && c.Host() == "":
		return Call{}, fmt.Errorf("%q is not a URL with a host", c.Subject())
	}
	return c, nil
}

// Subject returns the call's main input: its command, path, URL or name.
func (c Call) Subject() string {
	subject, _ := c.scalar(subjectOf(c.Tool))
	return subject
}

// scalar returns a string, number or boolean input as text.
func (c Call) scalar(name string) (string, bool) {
	raw := c.Input[name]
	if len(raw) == 0 || strings.IndexByte("{[n", raw[0]) >= 0 {
		return "", false
	}
	if raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) { // most strings need no decoding
		return string(raw[1 : len(raw)-1]), true
	}
	var value string
	if json.Unmarshal(raw, &value) != nil {
		return string(raw), true
	}
	return value, true
}

func (c Call) flag(name string) bool { return string(c.Input[name]) == "true" }

// Host returns the host of a WebFetch call as the client compares it, or "".
func (c Call) Host() string {
	// In a web URL a backslash is a slash.
	address, err := url.Parse(strings.ReplaceAll(strings.TrimSpace(c.Subject()), `\`, "/"))
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if strings.Contains(host, ":") {
		return "[" + host + "]"
	}
	host, _ = idna.ToASCII(host) // on an error the host comes back as far as it was converted
	return host
}

// String writes the call as ParseCall reads it.
func (c Call) String() string {
	switch subject := c.Subject(); {
	case len(c.Input) == 0:
		return c.Tool
	case len(c.Input) == 1 && subject != "":
		return c.Tool + "(" + subject + ")"
	}
	return c.JSON()
}

// JSON writes the call as Tool({...}).
func (c Call) JSON() string {
	input, _ := json.Marshal(c.Input) // each value is JSON already
	return c.Tool + "(" + string(input) + ")"
}

// Complete returns the call as the client would accept it: its path absolute, and with a
// placeholder for each required input that it lacks.
func (c Call) Complete(place Place) Call {
	if pathRuleFor(c.Tool) != "" {
		c = c.With(subjectOf(c.Tool), place.Resolve(c.Subject()))
	}
	for _, input := range required[c.Tool] {
		if name, value, _ := strings.Cut(input, "="); c.Input[name] == nil {
			c = c.With(name, value)
		}
	}
	return c
}

var required = readTable("required")

// Server splits the name of an MCP tool.
func (c Call) Server() (server, tool string) {
	if name, found := strings.CutPrefix(c.Tool, mcpPrefix); found {
		server, tool, _ = strings.Cut(name, "__")
	}
	return server, tool
}
