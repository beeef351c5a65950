package jail

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

const serverPath = "/mcp/"

// ServerURL returns where the client finds the scripted MCP server of that name.
func ServerURL(name string) string { return BaseURL + serverPath + name }

// serveMCP plays a server whose tools take any input and do nothing.
func serveMCP(w http.ResponseWriter, r *http.Request, tools []string) {
	var request struct {
		ID     json.RawMessage
		Method string
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	answer := `"error":{"code":-32601,"message":"no such method"}`
	switch {
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case request.Method == "initialize":
		answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"scripted","version":"1"}}`
	case request.Method == "tools/list":
		var listed []string
		for _, tool := range tools {
			listed = append(listed, fmt.Sprintf(`{"name":%s,"description":"scripted","inputSchema":{"type":"object"}}`, quote(tool)))
		}
		answer = `"result":{"tools":[` + strings.Join(listed, ",") + `]}`
	case request.Method == "tools/call":
		answer = `"result":{"content":[{"type":"text","text":"done"}]}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
}
