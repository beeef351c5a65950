//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

const (
	statusHosts    = 100_000
	statusSettings = `{"model":"opus"}` // compact and sorted, so the client's hash is its digest
)

// export is the client's event about its policy, at its real size.
func export(host int, at time.Time) string {
	attribute := func(key, value string) string {
		return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}},`, key, value)
	}
	return `{"resourceLogs":[{"resource":{"attributes":[` + attribute("host.name", fmt.Sprint("host-", host)) +
		attribute("service.version", "2.1.358") + attribute("os.type", "linux") +
		strings.TrimSuffix(attribute("service.name", "claude-code"), ",") + `]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"` +
		fmt.Sprint(at.UnixNano()) + `","attributes":[` + strings.Repeat(attribute("other", strings.Repeat("x", 40)), 12) +
		attribute("managed_settings.settings", strings.Repeat(`"[REDACTED]",`, 100)) +
		attribute("managed_settings.resolved_sha256", dist.Digest([]byte(statusSettings))) +
		strings.TrimSuffix(attribute("event.name", "managed_settings_resolved"), ",") + "]}]}]}]}\n"
}

// verification is a result of verify, indented as it is printed, on a host with both programs for both processors.
func verification(host int, at time.Time) string {
	digest := dist.Digest([]byte(statusSettings))
	files := slices.Repeat([]result.InstalledFile{{Path: "opt/ccfleet/bin/ccfleet-guard", SHA256: digest, Executable: true,
		Arch: "amd64"}}, 4)
	files = append(files, result.InstalledFile{Path: "etc/claude-code/managed-settings.json", SHA256: digest})
	data, _ := json.MarshalIndent(result.Verification{
		Compliant: true, Time: at, Host: fmt.Sprint("host-", host), Profile: "p", System: "linux", SHA256: digest, Managed: true,
		MatchesStamp: true, Stamp: &result.Stamp{ID: digest, Profile: "p", System: "linux", Revision: "r1", Digests: files},
		Clients: []result.InstalledClient{{Path: "/usr/bin/claude", Version: "2.1.358"}},
	}, "", "  ")
	return string(data) + "\n"
}

// writeDay writes a report of every host: on even days as telemetry in one file, and on odd ones as a result of verify in a file each.
func writeDay(dir string, day int) error {
	at := time.Now().AddDate(0, 0, -day)
	file, err := os.Create(filepath.Join(dir, "otlp.jsonl"))
	out := bufio.NewWriter(file)
	for host := 0; host < statusHosts && err == nil; host++ {
		if day%2 == 0 {
			_, err = out.WriteString(export(host, at))
		} else {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprint("host-", host, ".json")), []byte(verification(host, at)), 0o644)
		}
	}
	if day%2 == 1 {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return errors.Join(err, out.Flush(), file.Close())
}

// BenchmarkStatus runs the program on 100,000 hosts, with two reports of each and with ten.
func BenchmarkStatus(b *testing.B) {
	build, program := b.TempDir(), filepath.Join(b.TempDir(), "ccfleet")
	policy := result.File{Path: "p/managed-settings.json", Data: []byte(statusSettings), Profile: "p"}
	_, err := dist.Write(build, dist.Build{Files: []result.File{policy}})
	err = errors.Join(err, exec.Command("go", "build", "-o", program, "../cmd/ccfleet").Run())
	var days []string
	for day := range 10 {
		days = append(days, b.TempDir())
		err = errors.Join(err, writeDay(days[day], day))
	}
	if err != nil {
		b.Fatal(err)
	}
	syscall.Sync() // so that writing the reports does not slow reading them
	for _, reports := range []int{2, 10} {
		b.Run(fmt.Sprint(reports, " reports"), func(b *testing.B) {
			for b.Loop() {
				status := exec.Command(program, append([]string{"status", "--dist", build, "--format", "json"}, days[:reports]...)...)
				if err := status.Run(); err != nil { // so every host is current
					b.Fatal(err)
				}
				b.ReportMetric(float64(status.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MiB")
				b.ReportMetric((status.ProcessState.UserTime() + status.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}
