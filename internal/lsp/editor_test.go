package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/source"
)

type (
	object = map[string]any
	files  = map[string]string
)

type finding struct {
	Range              protocol.Range
	Severity           int
	Code, Message      string
	RelatedInformation []struct{ Location protocol.Location }
}

// editor drives a server through the protocol alone. Files are named from its scratch directory.
type editor struct {
	*testing.T
	dir      string
	stream   jsonrpc2.Stream
	raw      io.Writer
	messages chan jsonrpc2.Message
	count    int // of versions and requests

	buffers  files
	findings map[string][]finding
	versions map[string]int
	asked    []string // the methods that the server called
}

func start(t *testing.T, saved files) *editor {
	return startAt(t, saved, func() time.Time { return policytest.Today })
}

func startAt(t *testing.T, saved files, now func() time.Time) *editor {
	fromEditor, toServer := io.Pipe()
	fromServer, toEditor := io.Pipe()
	e := &editor{
		T: t, dir: filepath.ToSlash(t.TempDir()) + "/a b+é", raw: toServer, messages: make(chan jsonrpc2.Message, 10_000),
		buffers: files{}, findings: map[string][]finding{}, versions: map[string]int{},
		stream: jsonrpc2.NewStream(struct {
			io.Reader
			io.WriteCloser
		}{fromServer, toServer}),
	}
	e.save(".git/HEAD", "")
	for name, text := range saved {
		e.save(name, text)
	}
	go func() {
		_, _ = Serve(fromEditor, toEditor, "test", now)
		toEditor.Close()
	}()
	go func() {
		defer close(e.messages)
		for {
			message, _, err := e.stream.Read(context.Background())
			if err != nil {
				return
			}
			encoded, _ := jsonrpc2.EncodeMessage(message) // the stream reuses its buffer
			message, _ = jsonrpc2.DecodeMessage(encoded)
			e.messages <- message
		}
	}()
	t.Cleanup(func() {
		toServer.Close()
		for range e.messages {
			continue
		}
	})
	watches := object{"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}}}
	e.ask("initialize", object{"capabilities": watches}, new(object))
	e.tell("initialized", object{})
	return e
}

func (e *editor) save(name, text string) {
	path := filepath.Join(e.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		e.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) uri(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return string(uri.File(e.dir + "/" + name))
}

func (e *editor) name(address string) string {
	if _, open := e.buffers[address]; open {
		return address
	}
	return strings.TrimPrefix(pathOf(address), e.dir+"/")
}

func (e *editor) tell(method string, params any) {
	encoded, _ := json.Marshal(params)
	if _, err := e.stream.Write(context.Background(), jsonrpc2.NewNotification(method, encoded)); err != nil {
		e.Fatal(err)
	}
}

// next takes in one message, and returns it if it is a response.
func (e *editor) next() *jsonrpc2.Response {
	e.Helper()
	select {
	case message := <-e.messages:
		switch m := message.(type) {
		case nil:
			e.Fatal("the server has ended")
		case *jsonrpc2.Response:
			return m
		case *jsonrpc2.Call:
			e.asked = append(e.asked, m.Method())
		case *jsonrpc2.Notification:
			var published struct {
				URI         string
				Version     int
				Diagnostics []finding
			}
			if err := json.Unmarshal(m.Params(), &published); err != nil || published.Diagnostics == nil {
				e.Fatalf("%s: %v", m.Params(), err)
			}
			e.findings[e.name(published.URI)], e.versions[e.name(published.URI)] = published.Diagnostics, published.Version
		}
	case <-time.After(2 * time.Minute):
		e.Fatal("the server is silent")
	}
	return nil
}

func (e *editor) try(method string, params any) *jsonrpc2.Response {
	e.Helper()
	e.count++
	encoded, _ := json.Marshal(params)
	if _, err := e.stream.Write(context.Background(), jsonrpc2.NewCall(jsonrpc2.NewNumberID(int64(e.count)), method, encoded)); err != nil {
		e.Fatal(err)
	}
	for {
		if response := e.next(); response != nil {
			return response
		}
	}
}

func (e *editor) ask(method string, params, result any) {
	e.Helper()
	if response := e.try(method, params); response.Err() != nil {
		e.Fatalf("%s %v: %v", method, params, response.Err())
	} else if err := json.Unmarshal(response.Result(), result); err != nil {
		e.Fatalf("%s: %v", response.Result(), err)
	}
}

func (e *editor) read(name string) string {
	if text, open := e.buffers[name]; open {
		return text
	}
	data, _ := os.ReadFile(filepath.Join(e.dir, name))
	return string(data)
}

// write opens a buffer, or replaces its text. A "|" in the text is the cursor, whose position it returns.
func (e *editor) write(name, text string) object {
	before, after, _ := strings.Cut(text, "|")
	e.set(name, before+after)
	return e.at(name, len(before))
}

func (e *editor) set(name, text string) {
	e.count++
	if _, open := e.buffers[name]; open {
		e.tell("textDocument/didChange", object{
			"textDocument": object{"uri": e.uri(name), "version": e.count}, "contentChanges": []object{{"text": text}},
		})
	} else {
		e.tell("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(name), "version": e.count, "text": text}})
	}
	e.buffers[name] = text
}

func (e *editor) open(name string) { e.set(name, e.read(name)) }

// edit replaces some bytes of a buffer by an incremental change.
func (e *editor) edit(name string, start, end int, text string) {
	e.count++
	old := e.buffers[name]
	e.tell("textDocument/didChange", object{
		"textDocument":   object{"uri": e.uri(name), "version": e.count},
		"contentChanges": []object{{"range": protocol.Range{Start: positionIn(old, start), End: positionIn(old, end)}, "text": text}},
	})
	e.buffers[name] = old[:start] + text + old[end:]
}

func (e *editor) close(name string) {
	e.tell("textDocument/didClose", object{"textDocument": object{"uri": e.uri(name)}})
	delete(e.buffers, name)
}

func (e *editor) at(name string, offset int) object {
	return object{"textDocument": object{"uri": e.uri(name)}, "position": positionIn(e.buffers[name], offset)}
}

// on is the position just inside the first occurrence of a text.
func (e *editor) on(name, text string) object {
	e.Helper()
	if !strings.Contains(e.buffers[name], text) {
		e.Fatalf("%s lacks %s", name, text)
	}
	return e.at(name, strings.Index(e.buffers[name], text)+1)
}

func positionIn(text string, offset int) protocol.Position {
	lines := strings.Split(text[:offset], "\n")
	return protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(len(utf16.Encode([]rune(lines[len(lines)-1]))))}
}

func offsetIn(text string, at protocol.Position) int {
	lines := strings.SplitAfter(text, "\n")
	return len(strings.Join(lines[:at.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[at.Line]))[:at.Character])))
}

func (e *editor) textAt(name string, r protocol.Range) string {
	text := e.read(name)
	return text[offsetIn(text, r.Start):offsetIn(text, r.End)]
}

func (e *editor) apply(name string, edits []protocol.TextEdit) {
	for _, edit := range edits {
		e.edit(name, offsetIn(e.buffers[name], edit.Range.Start), offsetIn(e.buffers[name], edit.Range.End), edit.NewText)
	}
}

// settle waits for the findings of all that was sent. It edits a buffer whose name sorts last, and so is published last.
func (e *editor) settle() {
	e.Helper()
	const last = "untitled:~"
	e.set(last, `profile "last" {}`)
	for version := e.count; e.versions[last] != version; {
		e.next()
	}
}

// marks returns "FILE CHECK MARKED-TEXT" for each error and warning, sorted.
func (e *editor) marks() (marks []string) {
	e.Helper()
	e.settle()
	for name, findings := range e.findings {
		for _, f := range findings {
			if f.Severity <= 2 && name != "untitled:~" {
				marks = append(marks, strings.TrimSpace(name+" "+f.Code+" "+e.textAt(name, f.Range)))
			}
		}
	}
	slices.Sort(marks)
	return marks
}

func (e *editor) wantMarks(want ...string) {
	e.Helper()
	if got := e.marks(); !slices.Equal(got, want) {
		e.Errorf("findings:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// listed returns the findings as validated does.
func (e *editor) listed() (lines []string) {
	e.settle()
	for _, name := range slices.Sorted(maps.Keys(e.findings)) {
		for _, f := range e.findings[name] {
			if name != "untitled:~" {
				at := f.Range.Start
				lines = append(lines, fmt.Sprintf("%s:%d:%d %s %s", name, at.Line+1, at.Character+1, f.Code, f.Message))
			}
		}
	}
	return lines
}

// validated saves every buffer, and checks a directory afresh as the command does.
func (e *editor) validated(dir string) (lines []string) {
	for name, text := range e.buffers {
		if !strings.Contains(name, ":") {
			e.save(name, text)
		}
	}
	policy, err := source.Open(e.dir + "/" + dir)
	if err != nil {
		e.Fatal(err)
	}
	defer policy.Close()
	_, findings, _ := compiler.Load(policy.Sources, policytest.Today, compiler.WithFiles(policy.Path, policy.FS)).Validate()
	for _, d := range findings {
		name := strings.TrimPrefix(d.File, e.dir+"/")
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s:%d:%d %s %s\n%s", name, d.Line, d.Column, d.Check, d.Summary, d.Detail)))
	}
	return lines
}

const (
	base = `fleet { root = "base" }
locals { hosts = ["a.example.com"] }
fragment "go" {
  managed = { permissions = { allow = ["Bash(go test *)"] } }
}
file "notes" { source = "notes.md" }
profile "base" {
  description = "For everyone"
  abstract    = true
  floor = {
    model       = "opus"
    permissions = { deny = ["Bash(sudo *)"] }
  }
  ignore "guard-can-be-bypassed" { reason = "A test" }
  ignore "provider-unnamed" { reason = "A test" }
  guard {
    block = ["force-push", "no-deploy"]
    rule "no-deploy" {
      program = "deploy"
      reason  = "Use the pipeline"
    }
  }
}
`
	web = `profile "web" {
  extends = "base"
  include = ["go"]
  managed = {
    cleanupPeriodDays    = 7
    companyAnnouncements = local.hosts
  }
  test "root" {
    deny = ["Bash(sudo id)"]
  }
}
`
	baseFile, webFile = "profiles/base.hcl", "profiles/teams/web.hcl"
)

func smallPolicy() files { return files{baseFile: base, webFile: web, "profiles/notes.md": "Notes\n"} }
