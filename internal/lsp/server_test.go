package lsp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestLifecycleAndBadMessages(t *testing.T) {
	const (
		initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`
		shutdown   = `{"jsonrpc":"2.0","id":2,"method":"shutdown"}`
		exit       = `{"jsonrpc":"2.0","method":"exit"}`
		hover      = `{"jsonrpc":"2.0","id":"h","method":"textDocument/hover","params":%s}`
	)
	for name, c := range map[string]struct {
		sent    []string
		replies string
		orderly bool
	}{
		"orderly":            {[]string{initialize, shutdown, exit, shutdown}, "1 ok, 2 ok", true},
		"exit alone":         {[]string{initialize, exit}, "1 ok", false},
		"the input ends":     {[]string{initialize}, "1 ok", false},
		"before initialize":  {[]string{shutdown, initialize, initialize}, "2 -32002, 1 ok, 1 -32600", false},
		"after shutdown":     {[]string{initialize, shutdown, fmt.Sprintf(hover, "{}"), exit}, `1 ok, 2 ok, "h" -32600`, true},
		"not JSON":           {[]string{"{oops", "", initialize, shutdown}, "null -32700, null -32700, 1 ok, 2 ok", true},
		"not a request":      {[]string{"[]", `{"id":3}`, initialize}, "null -32600, null -32600, 1 ok", false},
		"wrong parameters":   {[]string{initialize, fmt.Sprintf(hover, `{"position":7}`)}, `1 ok, "h" -32602`, false},
		"a file is not open": {[]string{initialize, fmt.Sprintf(hover, `{"textDocument":{"uri":"file:///x.hcl"}}`)}, `1 ok, "h" ok`, false},
		"unknown methods": {[]string{
			initialize, `{"jsonrpc":"2.0","id":3,"method":"x"}`, `{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":3}}`,
			`{"jsonrpc":"2.0","method":"textDocument/didChange","params":[1]}`, `{"jsonrpc":"2.0","id":9,"result":null}`, shutdown,
		}, "1 ok, 3 -32601, 2 ok", true},
	} {
		var in, out bytes.Buffer
		for _, message := range c.sent {
			fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n%s", len(message), message)
		}
		orderly, err := Serve(&in, &out, "test", time.Now)
		var replies []string
		idAndCode := regexp.MustCompile(`"id":([^,]+),"(?:result|error":\{"code":(-\d+))`)
		for _, reply := range idAndCode.FindAllStringSubmatch(out.String(), -1) {
			replies = append(replies, reply[1]+" "+cmp.Or(reply[2], "ok"))
		}
		if got := strings.Join(replies, ", "); got != c.replies || orderly != c.orderly || err != nil {
			t.Errorf("%s: replies %s, orderly %v, error %v", name, got, orderly, err)
		}
	}
	_, err := Serve(strings.NewReader("Content-Length: 9\r\n\r\n{"), io.Discard, "test", time.Now)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a message that is cut short: %v", err)
	}
}

// The clock is read once for each check, which lets a test count checks and hold one up.
func TestABurstIsCheckedOnceAndCompletionDoesNotWait(t *testing.T) {
	var checks atomic.Int32
	entered, release := make(chan bool), make(chan bool)
	e := startAt(t, smallPolicy(), func() time.Time {
		if checks.Add(1) == 1 {
			entered <- true
			<-release
		}
		return policytest.Today
	})
	e.open(webFile)
	<-entered
	for i := range 50 {
		e.set(webFile, strings.Replace(web, "7", fmt.Sprint(i+1), 1))
	}
	if labels := e.labels(e.write(webFile, `profile "web" { extends = "|" }`)); !slices.Contains(labels, "base") {
		t.Errorf("completion during a check: %v", labels)
	}
	close(release)
	e.ask("shutdown", nil, new(any))
	if checks.Load() != 2 || len(e.findings[webFile]) != 1 {
		t.Errorf("%d checks, and the findings %v", checks.Load(), e.findings)
	}
}

func TestAPanicEndsNothing(t *testing.T) {
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	var failing atomic.Bool
	failing.Store(true)
	e := startAt(t, smallPolicy(), func() time.Time {
		parallel.Each([]bool{failing.Load()}, func(fails bool) {
			if fails {
				panic("in a worker")
			}
		})
		return policytest.Today
	})
	e.open(webFile)
	if err := e.try("textDocument/hover", e.on(webFile, `"base"`)).Err(); !errors.Is(err, jsonrpc2.ErrInternal) {
		t.Errorf("the request that panics: %v", err)
	}
	failing.Store(false)
	e.set(webFile, strings.Replace(web, `"go"`, `"gone"`, 1))
	e.wantMarks(webFile + ` unknown-name "gone"`)
}

// Each of these would take minutes if any step were quadratic.
func TestRepetitiveText(t *testing.T) {
	e := start(t, smallPolicy())
	for _, piece := range []string{`"${`, "{a=", "[", "/*", "local.x, "} {
		at := e.write(newFile, "profile \"x\" {\n  managed = ["+strings.Repeat(piece, 90_000/len(piece))+"|]\n}")
		at["range"] = protocol.Range{End: protocol.Position{Line: 2}}
		for method := range answers {
			e.ask(method, at, new(any))
		}
		if e.settle(); len(e.findings[newFile]) == 0 {
			t.Errorf("%s has no finding", piece)
		}
	}
}

func TestPositionsPastTheEnd(t *testing.T) {
	e := start(t, smallPolicy())
	e.set(webFile, "profile \"web\" {\r\n  extends = \"base\"\r\n")
	change := func(line, character uint32, text string) object {
		at := protocol.Position{Line: line, Character: character}
		return object{"range": protocol.Range{Start: at, End: at}, "text": text}
	}
	e.tell("textDocument/didChange", object{
		"textDocument":   object{"uri": e.uri(webFile), "version": 0},
		"contentChanges": []object{change(99, 5, "}"), change(1, 999, "\r\n  oops = 1")},
	})
	e.buffers[webFile] = "profile \"web\" {\r\n  extends = \"base\"\r\n  oops = 1\r\n}"
	e.wantMarks(webFile + " invalid-block oops")
	far := protocol.Position{Line: 1<<32 - 1, Character: 1<<32 - 1}
	for method := range answers {
		e.ask(method, object{"textDocument": object{"uri": e.uri(webFile)}, "position": far, "range": protocol.Range{End: far}}, new(any))
	}
}
