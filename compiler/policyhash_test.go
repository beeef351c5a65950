package compiler_test

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func TestEachSystemsSettingsCarryTheirOwnHash(t *testing.T) {
	result := policytest.Compile(t, `profile "p" {
  targets = ["ansible", "macos", "windows"]
  managed = { claudeMd = "é" }
  guard { block = ["sudo"] }
  on "macos" { managed = { model = "opus" } }
}`)
	hashes := map[string]bool{}
	for _, file := range result.Files {
		if file.PolicyHash == "" {
			continue
		}
		settings, err := tree.Decode(file.Data)
		if hashes[file.PolicyHash] = true; err != nil || file.PolicyHash != catalog.PolicyHash(settings) {
			t.Errorf("%s has the hash of other settings: %v", file.Path, err)
		}
	}
	if len(hashes) != 3 {
		t.Errorf("%d hashes, want one for each system; findings: %v", len(hashes), result.Diagnostics)
	}
}
