package emit_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestTheProxysPodReachesOnlyThePortsThatItNeeds(t *testing.T) {
	const proxy = `proxy = "proxy.example.com:8080"` + "\n"
	for attributes, want := range map[string]string{
		"":                                       "22 443 80",
		proxy:                                    "8080",
		proxy + `direct = ["a.git.example.com"]`: "22 8080",
		proxy + `direct = ["example.com", "anthropic.com"]`: "22 443 80",
	} {
		result := policytest.Compile(t, policytest.Block("profile", "p", `targets = ["kubernetes"]`,
			"isolation {", `egress = ["api.anthropic.com", "*.git.example.com:22"]`, attributes, "}"))
		var ports []string
		policies := policytest.FileOf(t, result, "p/kubernetes/networkpolicy.yaml")
		for _, match := range regexp.MustCompile(`port: (\d+)`).FindAllSubmatch(policies, -1) {
			if port := string(match[1]); !slices.Contains([]string{"53", "3128", "3129"}, port) {
				ports = append(ports, port)
			}
		}
		if got := strings.Join(ports, " "); got != want {
			t.Errorf("%s: %s, want %s", attributes, got, want)
		}
	}
}

// kubectl apply stores the object as JSON, in which each "<" takes six bytes.
func TestAPolicyMustFitWhatKubectlApplyStores(t *testing.T) {
	for prose, want := range map[string]string{
		strings.Repeat("a", 250<<10): "", strings.Repeat("a", 256<<10): "target-refuses", strings.Repeat("<", 50<<10): "target-refuses",
	} {
		result := policytest.Compile(t, policytest.Block("profile", "p", `targets = ["kubernetes"]`, "isolation { egress = [] }",
			`managed = { claudeMd = "`+prose+`" }`))
		policytest.WantErrors(t, result, want)
	}
}
