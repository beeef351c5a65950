package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/render"
)

// sandboxed returns a policy whose profile p has those lines, under a floor that approves the fragment docker and not wide.
func sandboxed(lines string) *compiler.Policy {
	return policytest.Files{
		"base.hcl": `profile "base" {
  abstract = true
  approve  = ["approved.hcl"]
  floor    = { sandbox = { enabled = true }, permissions = { deny = ["Bash(docker rm *)"] } }
  managed  = { permissions = { defaultMode = "auto" } }
}`,
		"approved.hcl": `fragment "docker" { managed = { sandbox = { excludedCommands = ["docker *"] } } }
fragment "idle" { managed = { model = "opus" } }`,
		"p.hcl": policytest.Block("profile", "p", `extends = "base"`, lines) + `
fragment "wide" { managed = { sandbox = { filesystem = { allowWrite = ["/tmp"] } } } }`,
	}.Load()
}

var aDay = []string{
	"Bash(docker ps)", "Bash(docker ps)", "Bash(docker ps | head)", "Bash(docker rm x)", "Bash(touch /tmp/private-name)", "Bash(ls)",
	"Bash(curl https://wiki.corp.example.com/a)", "Bash(curl https://raw.githubusercontent.com/a)", "Bash(curl https://a.github.io)",
	"Bash(curl https://files.pythonhosted.org/a)",
}

func TestSimulateCountsWhatBreaksBesideTheVerdicts(t *testing.T) {
	got, err := sandboxed("").Simulate(recorded(t, aDay...))
	if err != nil || got.Breaks != 8 || got.Verdicts["deny"] != 1 || got.Verdicts["classifier"]+got.Verdicts["allow"] != 9 {
		t.Fatalf("%v: %+v", err, got)
	}
	if first := got.Breaking[0]; len(got.Breaking) != 6 || first.Calls != 3 || !strings.Contains(first.Cause, "docker needs") {
		t.Errorf("%+v", got.Breaking)
	}
}

func TestSuggestNamesOnlyApprovedFragmentsAndOwnHosts(t *testing.T) {
	got, err := sandboxed("").Suggest(recorded(t, aDay...), 10)
	named := lists.Map(got.Remedies, func(r result.Remedy) string { return fmt.Sprint(r.Fragment+r.Host, " ", r.Mends) })
	if diff := cmp.Diff([]string{"docker 2", "wiki.corp.example.com 1"}, named); err != nil || diff != "" {
		t.Error(err, diff)
	}
	narrower := sandboxed(`approve = ["p.hcl"]` + "\nfloor = { model = \"opus\" }")
	if got, _ = narrower.Suggest(recorded(t, aDay...), 10); len(got.Remedies) != 1 || got.Remedies[0].Host == "" {
		t.Errorf("%+v", got.Remedies)
	}
	capped := sandboxed(`floor = { sandbox = { network = { deniedDomains = ["*.corp.example.com"] } } }`)
	if got, _ = capped.Suggest(recorded(t, aDay...), 10); len(got.Remedies) != 1 {
		t.Errorf("%+v", got.Remedies)
	}
}

func TestAChangeInWhatBreaksIsAFlip(t *testing.T) {
	without, with, calls := sandboxed(""), sandboxed(`include = ["docker"]`), recorded(t, aDay...)
	calls.People = true
	mended, _ := without.Impact(with, calls)
	broken, _ := with.Impact(without, recorded(t, aDay...))
	flips := lists.Map(append(mended.Flips, broken.Flips...),
		func(f result.Flip) string { return fmt.Sprint(f.Before, " ", f.After, " ", f.Calls) })
	if diff := cmp.Diff([]string{"breaks allow 2", "allow breaks 2"}, flips); diff != "" || broken.Changed != 2 ||
		broken.Flips[0].People != nil {
		t.Fatal(diff, broken.Changed)
	}
	broken.Flips[0].People = []string{"dev@example.com"}
	var text, markdown strings.Builder
	_ = render.ComparisonText(&text, result.Comparison{Impact: &broken}, &render.Terminal{})
	_ = render.ComparisonMarkdown(&markdown, result.Comparison{Impact: &broken})
	if len(mended.Flips[0].People) == 0 || !strings.Contains(text.String(), "dev@example.com") ||
		strings.Contains(markdown.String(), "dev@") {
		t.Error(mended.Flips[0].People, &text, &markdown)
	}
}

func TestWorksFailsForADenialAndForABreak(t *testing.T) {
	for lines, want := range map[string]string{
		`test "t" { works = ["Bash(ls)", "Bash(make)", "Edit(a)"] }`:                          "",
		`test "t" { works = ["Bash(docker ps)"] }`:                                            "the sandbox breaks it",
		`test "t" { works = ["Bash(docker ps)"] }` + "\ninclude = [\"docker\"]":               "",
		`test "t" { works = ["Bash(docker rm x)"] }`:                                          "the verdict is deny",
		`test "t" { works = ["Bash(curl https://a.example.com)"] }`:                           "the sandbox breaks it",
		"test \"t\" {\nmode = \"default\"\nworks = [\"Bash(curl https://a.example.com)\"]\n}": "",
	} {
		_, failures, err := sandboxed(lines).Test("p")
		if got := fmt.Sprint(failures); err != nil || (want == "") != (len(failures) == 0) || !strings.Contains(got, want) {
			t.Errorf("%s: %v %s", lines, err, got)
		}
	}
}
