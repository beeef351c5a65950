package verify

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestTheRegistryIsReadFromWSL(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	for script, want := range map[string]string{
		`printf '\r\n%s\r\n    Settings    REG_SZ    {"model": "a b"}\r\n\r\n' "$2"`: `{"model": "a b"}`,
		`exit 1`:   "",
		`exit 126`: "unknown",
	} {
		dir, got := t.TempDir(), "unknown"
		if err := os.WriteFile(filepath.Join(dir, "reg.exe"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		if policy := queryRegistry(t.Context(), filepath.Join(dir, "reg.exe")); policy != nil {
			got = strings.TrimSpace(string(policy.Data))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
