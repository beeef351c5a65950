package jail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Prompt is the user message that starts a scripted conversation. The API tells the main
// conversation from the client's side requests by it.
const Prompt = "ccfleet-scripted-conversation"

// Call is one tool call that the scripted model makes.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Approve has the person or the classifier say yes to this call. Without it a prompt is declined,
	// and a call that goes to the classifier may not run.
	Approve bool
}

// NewCall returns a call whose input has string fields, given as name, value, name, value.
func NewCall(tool string, fields ...string) Call {
	input := map[string]string{}
	for i := 0; i+1 < len(fields); i += 2 {
		input[fields[i]] = fields[i+1]
	}
	encoded, _ := json.Marshal(input) // strings always encode
	return Call{Tool: tool, Input: encoded}
}

// API is a Messages API whose model makes the given calls, one a turn, and then stops.
type API struct {
	Calls []Call
	// Servers are the tools of each MCP server.
	Servers map[string][]string
	// BeforeCall, if set, runs before the model makes that call. A retried request runs it again.
	BeforeCall func(index int)
	// Others, if set, serves every request that is not for the model or an MCP server.
	Others http.Handler

	messages   atomic.Int64
	mu         sync.Mutex
	current    int
	classified []int
	last       []byte
}

// Classified reports whether the client consulted auto mode's classifier about a call.
func (a *API) Classified(index int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Contains(a.classified, index)
}

// LastRequest returns the latest request of the main conversation: all that the model has seen.
func (a *API) LastRequest() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.last
}

func (a *API) approved() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current < len(a.Calls) && a.Calls[a.current].Approve
}

func callID(index int) string { return "toolu_" + strconv.Itoa(index) }

var answeredCall = regexp.MustCompile(`"tool_use_id":\s*"toolu_(\d+)"`)

// next notes a request and returns the call to answer it with, or -1.
func (a *API) next(body, messages []byte, stream bool) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	isMain := bytes.Contains(messages, []byte(Prompt))
	if isMain && !stream && bytes.Contains(messages, []byte("<transcript>")) { // a command may hold that text too
		a.classified = append(a.classified, a.current)
	}
	if !isMain || !stream {
		return -1
	}
	a.current, a.last = 0, body
	for _, match := range answeredCall.FindAllSubmatch(messages, -1) {
		answered, _ := strconv.Atoi(string(match[1]))
		a.current = max(a.current, answered+1)
	}
	if a.current >= len(a.Calls) {
		return -1
	}
	if a.BeforeCall != nil {
		a.BeforeCall(a.current)
	}
	return a.current
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if name, found := strings.CutPrefix(r.URL.Path, serverPath); found {
		serveMCP(w, r, a.Servers[name])
		return
	}
	if a.Others != nil && !strings.HasPrefix(r.URL.Path, "/v1/messages") {
		a.Others.ServeHTTP(w, r)
		return
	}
	var request struct {
		Model    string
		Stream   bool
		Messages json.RawMessage
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	index := a.next(body, request.Messages, request.Stream)
	message := fmt.Sprintf(`"id":"msg_%d","type":"message","role":"assistant","model":%s,"usage":{"input_tokens":1,"output_tokens":1}`,
		a.messages.Add(1), quote(request.Model))
	if !request.Stream {
		// Only the classifier asks without streaming, in one of two forms. An answer in the wrong form blocks the call.
		approval := "<block>no</block>"
		if a.approved() && bytes.Contains(request.Messages, []byte("<severity>")) {
			approval = "<severity>0</severity>"
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{%s,"stop_reason":"end_turn","content":[{"type":"text","text":%q}]}`, message, approval)
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if index >= 0 {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":{}}`, callID(index), quote(a.Calls[index].Tool))
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(a.Calls[index].Input))), "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"message_start", `,"message":{` + message + `,"content":[]}`},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}`},
		{"message_stop", ""},
	} {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
