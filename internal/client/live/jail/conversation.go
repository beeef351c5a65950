package jail

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
)

// Verdict is what the client did with a call.
type Verdict string

// The verdicts.
const (
	Ran        Verdict = "allow"
	Asked      Verdict = "ask" // the prompt is declined, unless the call says Approve
	Denied     Verdict = "deny"
	Classifier Verdict = "classifier" // it is sure to have run only if the call says Approve
	Failed     Verdict = "error"      // the tool refused its input, or gave no result
)

// Outcome is what happened to one call.
type Outcome struct {
	Verdict Verdict
	Reason  string // the client's kind of reason for a prompt or a denial, if it gave one
	Output  string // what the model was told
}

// Transcript is a finished conversation.
type Transcript struct {
	Mode     string // the permission mode that the client started in
	Outcomes []Outcome
	Stderr   string
	Request  []byte // the last request to the model: all that it has seen
}

// ConversationArgs make the client take its prompt, and put its permission questions, on standard streams.
func ConversationArgs() []string {
	return []string{
		"-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json", "--permission-prompt-tool", "stdio",
	}
}

// event is a line of the client's output.
type event struct {
	Type, Subtype  string
	PermissionMode string
	RequestID      string `json:"request_id"`
	decision
	Request decision
	Message json.RawMessage
	Denials []decision `json:"permission_denials"`
}

type decision struct {
	Call   string `json:"tool_use_id"`
	Reason string `json:"decision_reason_type"`
	Words  string `json:"decision_reason"`
	// Input is the call as a prompt shows it, which a hook may have rewritten.
	Input json.RawMessage
}

// conversation collects the client's events by call.
type conversation struct {
	calls                  []Call
	mode                   string
	asked, denied, outputs map[string]string
}

// Converse runs cmd, a client started with ConversationArgs that talks to api, until the script ends.
func Converse(cmd *exec.Cmd, api *API) (Transcript, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return Transcript{}, err
	}
	if err := cmd.Start(); err != nil {
		return Transcript{}, err
	}
	c := conversation{calls: api.Calls, asked: map[string]string{}, denied: map[string]string{}, outputs: map[string]string{}}
	err := c.follow(stdin, stdout)
	_ = stdin.Close()
	_, _ = io.Copy(io.Discard, stdout)
	exit := cmd.Wait()
	transcript := Transcript{Mode: c.mode, Stderr: stderr.String(), Request: api.LastRequest()}
	if err != nil {
		return transcript, fmt.Errorf("the client stopped before the conversation ended (%w): %s",
			errors.Join(exit, err), strings.TrimSpace(transcript.Stderr))
	}
	for i := range api.Calls {
		transcript.Outcomes = append(transcript.Outcomes, c.outcome(callID(i), api.Classified(i)))
	}
	return transcript, nil
}

func (c *conversation) follow(stdin io.Writer, stdout io.Reader) error {
	fmt.Fprintf(stdin, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", Prompt)
	for events := json.NewDecoder(stdout); ; {
		var e event
		if err := events.Decode(&e); err != nil {
			return err
		}
		switch {
		case e.Subtype == "init" && c.mode == "":
			c.mode = e.PermissionMode
		case e.Subtype == "permission_denied":
			c.denied[e.Call] = e.Reason
		case e.Type == "control_request":
			c.asked[e.Request.Call] = e.Request.Reason
			fmt.Fprintf(stdin, `{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}`+"\n",
				quote(e.RequestID), c.answer(e.Request))
		case e.Type == "user":
			c.noteResults(e.Message)
		case e.Type == "result":
			for _, denial := range e.Denials {
				if _, known := c.denied[denial.Call]; !known {
					c.denied[denial.Call] = ""
				}
			}
			return nil
		}
	}
}

// answer is the person's reply to a prompt. The words of a declined one come back as the call's output.
func (c *conversation) answer(prompt decision) string {
	for i, call := range c.calls {
		if call.Approve && callID(i) == prompt.Call {
			return fmt.Sprintf(`{"behavior":"allow","updatedInput":%s}`, prompt.Input)
		}
	}
	return fmt.Sprintf(`{"behavior":"deny","message":%s}`, quote(strings.TrimSuffix("declined: "+prompt.Words, ": ")))
}

func (c *conversation) noteResults(message json.RawMessage) {
	var results struct {
		Content []struct {
			decision
			Content json.RawMessage
		}
	}
	_ = json.Unmarshal(message, &results) // a message of plain text holds no results
	for _, result := range results.Content {
		output := string(result.Content)
		_ = json.Unmarshal(result.Content, &output) // a list of blocks stays as JSON
		c.outputs[result.Call] = output
	}
}

// Some denials come as a tool's error, and a whole-tool deny removes the tool.
var deniedOutput = regexp.MustCompile(`^(<tool_use_error>|Agent type ).*(denied by ` +
	`(your )?permission (settings|rule)|covered by a Read deny rule|No such tool available)`)

func (c *conversation) outcome(id string, classified bool) Outcome {
	output, answered := c.outputs[id]
	askReason, asked := c.asked[id]
	denyReason, denied := c.denied[id]
	switch {
	case classified || denyReason == "classifier":
		return Outcome{Classifier, "", output}
	case asked:
		return Outcome{Asked, askReason, output}
	case denied || deniedOutput.MatchString(output):
		return Outcome{Denied, denyReason, output}
	case !answered || strings.HasPrefix(output, "<tool_use_error>"):
		return Outcome{Failed, "", output}
	}
	return Outcome{Ran, "", output}
}
