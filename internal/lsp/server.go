// Package lsp is the language server, for policies and for the client's settings files.
//
// One goroutine reads messages and keeps the buffers, and another checks the newest of them and publishes the findings.
// Each request has a goroutine of its own, and sees the buffers as they were when it came.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

type server struct {
	stream  jsonrpc2.Stream
	version string
	now     func() time.Time

	started, stopped, canWatch bool
	newest                     atomic.Pointer[workspace]
	changed                    chan struct{} // holds one signal, so that a burst of edits is checked once
	busy                       sync.WaitGroup

	checking sync.Mutex // guards outcomes
	outcomes map[unit]outcome
	shown    map[string]*protocol.PublishDiagnosticsParams // the findings that the editor has, by path
}

// params has what the server reads of any message. A URI stays as the editor spelt it.
type params struct {
	TextDocument struct {
		URI, Text string
		Version   int32
	}
	ContentChanges []struct {
		Range *protocol.Range
		Text  string
	}
	Position protocol.Position
	Range    protocol.Range
	Context  struct {
		IncludeDeclaration bool
		Only               []protocol.CodeActionKind
	}
	Capabilities struct {
		Workspace struct {
			DidChangeWatchedFiles struct{ DynamicRegistration bool }
		}
	}
}

// request is a question about an open file that is part of a policy, or is settings.
type request struct {
	params
	*workspace
	server *server
	doc    *document
	unit   unit
}

var answers = map[string]func(request) any{
	protocol.MethodTextDocumentCompletion: func(r request) any { return r.complete() },
	protocol.MethodTextDocumentHover:      func(r request) any { return r.hover() },
	protocol.MethodTextDocumentDefinition: func(r request) any { return r.locate(true, false) },
	protocol.MethodTextDocumentReferences: func(r request) any { return r.locate(r.Context.IncludeDeclaration, true) },
	protocol.MethodTextDocumentFormatting: func(r request) any { return r.format() },
	protocol.MethodTextDocumentCodeAction: func(r request) any { return r.fixes() },
}

// Serve answers an editor until it says exit or its input ends, and reports whether it asked for a shutdown first.
func Serve(in io.Reader, out io.Writer, version string, now func() time.Time) (orderly bool, err error) {
	s := &server{version: version, now: now, changed: make(chan struct{}, 1), stream: jsonrpc2.NewStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out})}
	s.outcomes = map[unit]outcome{}
	s.newest.Store(&workspace{buffers: map[string]*document{}, disk: &disk{documents: &sync.Map{}}})
	s.busy.Go(func() {
		for range s.changed {
			_ = survive(s.publish) // it is logged, and the next edit brings another try
		}
	})
	defer s.stop()
	for {
		message, _, err := s.stream.Read(context.Background())
		switch m := message.(type) {
		case *jsonrpc2.Call:
			s.call(m)
		case *jsonrpc2.Notification:
			if m.Method() == protocol.MethodExit {
				return s.stopped, nil
			} else if s.started && !s.stopped {
				_ = survive(func() { s.notice(m) }) // it is logged, and a notification has no reply
			}
		case nil:
			if errors.Is(err, io.EOF) {
				return s.stopped, nil
			} else if !errors.As(err, new(*jsonrpc2.Error)) && !errors.Is(err, jsonrpc2.ErrInvalidHeader) {
				return false, err
			}
			s.reply(jsonrpc2.ID{}, nil, errors.Join(err, jsonrpc2.ErrParse))
		}
	}
}

// survive turns a panic into an error, and logs it to standard error.
func survive(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%v\n%s", cause, debug.Stack())
			err = jsonrpc2.ErrInternal
		}
	}()
	work()
	return nil
}

// stop waits for the answers and findings that are owed.
func (s *server) stop() {
	if !s.stopped {
		s.stopped = true
		close(s.changed)
		s.busy.Wait()
	}
}

func (s *server) call(call *jsonrpc2.Call) {
	r, id, method := request{workspace: s.newest.Load(), server: s}, call.ID(), call.Method()
	switch answer := answers[method]; {
	case s.stopped, s.started && method == protocol.MethodInitialize:
		s.reply(id, nil, jsonrpc2.ErrInvalidRequest)
	case method == protocol.MethodInitialize:
		_ = json.Unmarshal(call.Params(), &r.params) // an editor that says nothing can do nothing special
		s.started, s.canWatch = true, r.Capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration
		s.reply(id, &protocol.InitializeResult{
			Capabilities: capabilities, ServerInfo: protocol.ServerInfo{Name: "ccfleet", Version: protocol.NewOptional(s.version)},
		}, nil)
	case !s.started:
		s.reply(id, nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first"))
	case method == protocol.MethodShutdown:
		s.stop()
		s.reply(id, nil, nil)
	case answer == nil:
		s.reply(id, nil, jsonrpc2.ErrMethodNotFound)
	case json.Unmarshal(call.Params(), &r.params) != nil || r.TextDocument.URI == "":
		s.reply(id, nil, jsonrpc2.ErrInvalidParams)
	default:
		s.busy.Go(func() {
			var result any
			err := survive(func() {
				r.doc = r.buffers[pathOf(r.TextDocument.URI)]
				if r.unit = r.unitOf(r.doc); r.unit != (unit{}) {
					result = answer(r)
				}
			})
			s.reply(id, result, err)
		})
	}
}

var capabilities = protocol.ServerCapabilities{
	TextDocumentSync: &protocol.TextDocumentSyncOptions{
		OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
	},
	CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{`"`, "."}},
	HoverProvider:              protocol.Boolean(true),
	DefinitionProvider:         protocol.Boolean(true),
	ReferencesProvider:         protocol.Boolean(true),
	DocumentFormattingProvider: protocol.Boolean(true),
	CodeActionProvider:         protocol.Boolean(true),
}

// watchAll asks to hear of every file, since a policy can ship any.
const watchAll = `{"registrations": [{"id": "files", "method": "workspace/didChangeWatchedFiles",
	"registerOptions": {"watchers": [{"globPattern": "**/*"}]}}]}`

func (s *server) notice(notice *jsonrpc2.Notification) {
	if notice.Method() == protocol.MethodInitialized && s.canWatch {
		s.write(jsonrpc2.NewCall(jsonrpc2.NewStringID("watch"), protocol.MethodClientRegisterCapability, []byte(watchAll)))
	}
	var p params
	if json.Unmarshal(notice.Params(), &p) != nil {
		return
	}
	before, sent := s.newest.Load(), p.TextDocument
	w, path := &workspace{maps.Clone(before.buffers), &disk{documents: before.disk.documents}}, pathOf(sent.URI)
	switch method, doc := notice.Method(), w.buffers[path]; {
	case method == protocol.MethodTextDocumentDidOpen:
		w.buffers[path] = newDocument(path, sent.Text).in(uri.URI(sent.URI), sent.Version)
	case method == protocol.MethodTextDocumentDidChange && doc != nil:
		for _, change := range p.ContentChanges {
			doc = doc.changed(change.Range, change.Text)
		}
		w.buffers[path], w.disk = doc.in(uri.URI(sent.URI), sent.Version), before.disk
	case method == protocol.MethodTextDocumentDidClose:
		delete(w.buffers, path)
	case method != protocol.MethodTextDocumentDidSave && method != protocol.MethodWorkspaceDidChangeWatchedFiles:
		return
	}
	s.newest.Store(w)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *server) reply(id jsonrpc2.ID, result any, err error) {
	encoded, failure := protocol.Marshal(result)
	s.write(jsonrpc2.NewResponse(id, encoded, errors.Join(err, failure)))
}

func (s *server) write(message jsonrpc2.Message) {
	_, _ = s.stream.Write(context.Background(), message) // if the editor has gone, the input ends too
}
