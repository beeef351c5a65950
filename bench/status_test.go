package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/status"
	"github.com/ccfleet/ccfleet/internal/render"
)

const (
	statusHosts    = 50_000
	statusSettings = `{"model":"opus"}` // compact and sorted, so the client's hash is its digest
)

// export is one host's start, as large as the client's: the policy's event, and four others.
func export(host int) string {
	attribute := func(key, value string) string {
		return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}},`, key, value)
	}
	record := func(event, more string) string {
		return `{"timeUnixNano":"1798283161994000000","attributes":[` + strings.Repeat(attribute("other", strings.Repeat("x", 40)), 12) +
			more + strings.TrimSuffix(attribute("event.name", event), ",") + "]}"
	}
	policy := attribute("managed_settings.settings", strings.Repeat(`"[REDACTED]",`, 100)) +
		attribute("managed_settings.resolved_sha256", dist.Digest([]byte(statusSettings)))
	return `{"resourceLogs":[{"resource":{"attributes":[` + attribute("host.name", fmt.Sprint("host-", host)) +
		strings.TrimSuffix(attribute("service.name", "claude-code"), ",") + `]},"scopeLogs":[{"logRecords":[` +
		strings.Repeat(record("tool_decision", "")+",", 4) + record("managed_settings_resolved", policy) + "]}]}]}\n"
}

func verification(host int) string {
	return fmt.Sprintf(`{"compliant":true,"time":"2026-12-26T11:06:02Z","host":"host-%d","profile":"p","system":"linux","managed":true,`+
		`"matches_stamp":true,"stamp":{"profile":"p","system":"linux","digests":[`+
		`{"path":"etc/claude-code/managed-settings.json","sha256":%q}]},"diagnostics":[]}`, host, dist.Digest([]byte(statusSettings)))
}

// BenchmarkStatus reads one file of telemetry from 50,000 hosts and a result of verify from each, and prints them.
func BenchmarkStatus(b *testing.B) {
	build, collected := b.TempDir(), b.TempDir()
	policy := result.File{Path: "p/managed-settings.json", Data: []byte(statusSettings), Profile: "p"}
	_, err := dist.Write(build, dist.Build{Files: []result.File{policy}})
	file, createErr := os.Create(filepath.Join(collected, "otlp.jsonl"))
	out := bufio.NewWriter(file)
	for host := range statusHosts {
		_, _ = out.WriteString(export(host)) // Flush has the error
		err = errors.Join(err, os.WriteFile(filepath.Join(collected, fmt.Sprint(host, ".json")), []byte(verification(host)), 0o644))
	}
	if err = errors.Join(err, createErr, out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	formats := map[string]func(io.Writer, result.Status) error{"json": render.JSON[result.Status], "html": render.StatusHTML}
	for name, write := range formats {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var builds status.Builds
				files, err := usage.Files([]string{collected})
				err = errors.Join(err, builds.Add("dist", os.DirFS(build)))
				fleet, reader := status.NewFleet(&builds, nil), usage.Reader{}
				for _, file := range files {
					reader.Documents(file, fleet.Add)
				}
				report := fleet.Report()
				if err = errors.Join(err, write(io.Discard, report)); err != nil || report.Counts[result.Current] != statusHosts {
					b.Fatal(err, report.Counts, report.Skipped)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB-from-system")
		})
	}
}
