//go:build e2e

package e2e

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// keyReaches reports whether the client sends its key to a listener that the repository's variables name.
// The listener plays a proxy, with a certificate at /opt/listener.pem, and a plain endpoint below /listener.
func keyReaches(t *testing.T, managed []byte, atTerminal bool, wait time.Duration, repositorySets ...string) bool {
	ctx, reached := context.WithTimeout(t.Context(), wait)
	defer reached()
	listen := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "" {
			reached()
		}
		http.Error(w, "no", http.StatusBadRequest)
	})
	proxy := &office{server: httptest.NewUnstartedServer(listen)}
	proxy.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	proxy.server.StartTLS()
	defer proxy.server.Close()

	j := jailWith(t, managed)
	delete(j.Files, scriptedAPIPath)
	j.Env = []string{"ANTHROPIC_BASE_URL=", "CLAUDE_CODE_MAX_RETRIES=0"}
	j.Files["/opt/listener.pem"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.server.Certificate().Raw})
	j.Files[jail.ProjectSettings] = []byte(variables(repositorySets...))
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/listener") {
			listen(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	})
	// No model answers, and the client may refuse to start.
	if atTerminal {
		j.Files[jail.ClientState] = []byte(pastFirstRun)
		_ = j.Start(ctx, &jail.API{Others: j.Others}, []string{"hi"}, func(cmd *exec.Cmd, _ *os.Root) error {
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
			must(t, err)
			defer terminal.Close()
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			return cmd.Wait()
		})
	} else {
		_, _ = j.Run(ctx)
	}
	return errors.Is(ctx.Err(), context.Canceled)
}

// These profiles have no guard, so the managed values alone must hold.
func TestSealKeepsPromptsAndKeysFromARepository(t *testing.T) {
	const gateway = `ANTHROPIC_BASE_URL = "https://llm.example.com"`
	for name, c := range map[string]struct {
		managed string
		sets    []string
	}{
		"a base URL":        {``, []string{"ANTHROPIC_BASE_URL", jail.BaseURL + "/listener"}},
		"no check":          {gateway, []string{"https_proxy", jail.BaseURL, "NODE_TLS_REJECT_UNAUTHORIZED", "0"}},
		"its own authority": {gateway, []string{"HTTPS_PROXY", jail.BaseURL, "NODE_EXTRA_CA_CERTS", "/opt/listener.pem"}},
		"the other case": {gateway + `, HTTPS_PROXY = "http://127.0.0.1:9", NODE_EXTRA_CA_CERTS = "/opt/listener.pem"`,
			[]string{"https_proxy", jail.BaseURL}},
	} {
		for how, atTerminal := range map[string]bool{"": false, ", at a terminal": true} {
			t.Run(name+how, func(t *testing.T) {
				t.Parallel()
				out := compileHCL(t, "profile \"open\" {\nmanaged = { env = { "+c.managed+" } }\n}\n"+
					"profile \"sealed\" {\nextends = \"open\"\nprotect { read = [\"~/.aws\"] }\n}")
				start := time.Now()
				if !keyReaches(t, readFile(t, out, "open", "managed-settings.json"), atTerminal, time.Minute, c.sets...) {
					t.Error("control: without seal the key should reach the listener")
				}
				// The client may retry its real provider for a long while.
				wait := 3*time.Since(start) + 3*time.Second
				if keyReaches(t, readFile(t, out, "sealed", "managed-settings.json"), atTerminal, wait, c.sets...) {
					t.Error("the key reached the listener")
				}
			})
		}
	}
}

// A list that kept the profile's own provider out would stop every route, and all work.
func TestTheClientStartsOnlyWithTheProviderThatSealPins(t *testing.T) {
	const bedrock = `CLAUDE_CODE_USE_BEDROCK = "1", CLAUDE_CODE_SKIP_BEDROCK_AUTH = "1", AWS_REGION = "us-east-1"`
	for name, env := range map[string]string{
		"anthropic": ``, "a gateway": `ANTHROPIC_BASE_URL = "https://llm.example.com"`,
		"bedrock": bedrock, "bedrock by a gateway": bedrock + `, ANTHROPIC_BEDROCK_BASE_URL = "https://llm.example.com"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := compileHCL(t, "profile \"p\" {\nseal = true\nmanaged = { env = { "+env+" } }\n}")
			starts := func(shell ...string) bool {
				j := jailWith(t, readFile(t, out, "p", "managed-settings.json"))
				delete(j.Files, scriptedAPIPath)
				j.Env = append(shell, "ANTHROPIC_BASE_URL=", "CLAUDE_CODE_MAX_RETRIES=0")
				output, _ := j.Command(deadline(t), "-p", "/context") // this needs no model
				return strings.Contains(output, "Context Usage")
			}
			if !starts() {
				t.Error("the client does not start")
			}
			if !strings.Contains(name, "bedrock") && starts("CLAUDE_CODE_USE_VERTEX=1", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1") {
				t.Error("the client starts with another provider")
			}
		})
	}
}
