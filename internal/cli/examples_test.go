package cli

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Each example's expected directory is its whole output. `go test ./internal/cli -update` rewrites it.
// The company's is too large to keep.
func TestExamples(t *testing.T) {
	policies, err := filepath.Glob("../../examples/*/profiles")
	if err != nil || len(policies) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, policy := range policies {
		example := filepath.Dir(policy)
		t.Run(filepath.Base(example), func(t *testing.T) {
			t.Parallel()
			if filepath.Base(example) == "company" {
				checkCompany(t, policy)
				return
			}
			compile := []string{"compile", policy, "-o", filepath.Join(example, "expected"), "--as-of", "2027-01-15", "--strict"}
			if !*update {
				compile = append(compile, "--check")
			}
			for _, args := range [][]string{compile, {"fmt", policy, "--check"}} {
				if output, err := exec.Command("ccfleet", args...).CombinedOutput(); err != nil {
					t.Errorf("%v: %v\n%s", args, err, output)
				}
			}
		})
	}
}
