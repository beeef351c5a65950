package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/lsp"
	"github.com/ccfleet/ccfleet/internal/source"
)

// BenchmarkEditor reports medians for an edit to one of company's 1,000 teams, each beside a whole validation in the same process.
// Completion is asked for right after the edit, while its check runs.
func BenchmarkEditor(b *testing.B) {
	dir := filepath.Join(b.TempDir(), "profiles")
	texts, err := shapeFiles("company", 1000)
	if err = errors.Join(err, write(dir, texts)); err != nil {
		b.Fatal(err)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(500)) // as the commands set it
	var whole []time.Duration
	for range 7 {
		began := time.Now()
		policy, err := source.Open(dir)
		if err != nil {
			b.Fatal(err)
		}
		if _, _, err := compiler.Load(policy.Sources, began, compiler.WithFiles(dir, policy.FS)).Validate(); err != nil {
			b.Fatal(err)
		}
		policy.Close()
		whole = append(whole, time.Since(began))
	}

	debug.SetGCPercent(200)
	fromEditor, toServer := io.Pipe()
	fromServer, toEditor := io.Pipe()
	defer fromServer.Close()
	defer toServer.Close()
	go lsp.Serve(fromEditor, toEditor, "", time.Now) //nolint:errcheck // the test would hang
	stream := jsonrpc2.NewStream(struct {
		io.Reader
		io.WriteCloser
	}{fromServer, toServer})
	send := func(method, format string, args ...any) {
		message := jsonrpc2.Message(jsonrpc2.NewCall(jsonrpc2.NewNumberID(1), method, fmt.Appendf(nil, format, args...)))
		if strings.Contains(method, "/did") {
			message = jsonrpc2.NewNotification(method, fmt.Appendf(nil, format, args...))
		}
		if _, err := stream.Write(context.Background(), message); err != nil {
			b.Fatal(err)
		}
	}
	// await reads until a message has held each text, and returns how long each took.
	await := func(began time.Time, wanted ...string) []time.Duration {
		took := make([]time.Duration, len(wanted))
		for slices.Contains(took, 0) {
			message, _, err := stream.Read(context.Background())
			if err != nil {
				b.Fatal(err)
			}
			encoded, _ := jsonrpc2.EncodeMessage(message)
			if i := slices.IndexFunc(wanted, func(text string) bool { return strings.Contains(string(encoded), text) }); i >= 0 {
				took[i] = time.Since(began)
			}
		}
		return took
	}
	file, saved := uri.File(filepath.Join(dir, "team500.hcl")), texts["team500.hcl"]
	send("initialize", "{}")
	await(time.Now(), "capabilities")
	send("textDocument/didOpen", `{"textDocument": {"uri": %q, "version": 0, "text": %q}}`, file, saved)
	await(time.Now(), `"version":0`)

	edits := 0
	for name, ending := range map[string]string{"valid": "", "half-typed": "\n  include = [\""} {
		b.Run(name, func(b *testing.B) {
			var findings, completions []time.Duration
			for b.Loop() {
				edits++
				text := strings.Replace(saved, "cleanupPeriodDays = 7 }", fmt.Sprintf("typo%d = 1 }%s", edits, ending), 1)
				began := time.Now()
				send("textDocument/didChange", `{"textDocument": {"uri": %q}, "contentChanges": [{"text": %q}]}`, file, text)
				send("textDocument/completion", `{"textDocument": {"uri": %q}, "position": {"line": 1, "character": 13}}`, file)
				took := await(began, fmt.Sprint("no key typo", edits), `"label":"team999"`)
				findings, completions = append(findings, took[0]), append(completions, took[1])
			}
			b.ReportMetric(median(findings), "findings-ms")
			b.ReportMetric(median(completions), "completion-ms")
			b.ReportMetric(median(whole), "validate-ms")
			b.ReportMetric(median(findings)/median(whole), "of-validate")
		})
	}
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
