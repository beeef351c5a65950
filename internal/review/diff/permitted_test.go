package diff_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

var approving = policytest.Files{
	"base.hcl": `profile "base" {
  abstract = true
  floor    = { permissions = { deny = ["Bash(sudo *)"] } }
  managed  = { sandbox = { enabled = true } }
  approve  = ["approved"]
  delegate = ["env.APP_*", "statusLine"]
  guard { repository_env = ["CI"] }
}
profile "spare" {
  extends  = "base"
  abstract = true
  floor    = { permissions = { deny = ["WebFetch"] } }
}`,
	"teams/locked.hcl": `profile "locked" {
  extends  = "base"
  floor    = { disableAutoMode = "disable" }
  approve  = ["../approved/services.hcl"]
  delegate = ["env.APP_MODE"]
}
profile "web" {
  extends  = "base"
  variants = ["strict"]
}
profile "job" {
  extends = "base"
  targets = ["container"]
  isolation { egress = ["api.anthropic.com"] }
}
fragment "strict" { managed = { permissions = { deny = ["Bash(curl *)"] } } }
fragment "stricter" { managed = { permissions = { deny = ["Bash(curl *)", "Bash(wget *)"] } } }
fragment "plain" {}
# more`,
	"approved/services.hcl": `fragment "proxy" { managed = { env = { HTTPS_PROXY = "http://proxy.example.com" } } }`,
	"approved/tools.hcl": `locals { asks = ["Bash(docker *)"] }
file "audit" { source = "audit.sh" }
fragment "docker" {
  floor = { permissions = { ask = local.asks } }
  files = ["audit"]
  on "linux" { managed = { sandbox = { excludedCommands = ["docker *"] } } }
  test "t" { deny = ["Bash(sudo docker ps)"] }
}
# further`,
	"approved/audit.sh": "echo one",
}

func TestDiffJudgesWhatIsPermitted(t *testing.T) {
	const fragment = "fragment \"new\" { managed = { %s } }"
	for _, c := range []struct{ from, to, want string }{
		{`"../approved/services.hcl"`, `"../approved"`, "looser"},
		{`"../approved/services.hcl"`, `"../approved/services.hcl", "."`, "looser"},
		{`"../approved/services.hcl"`, `"./../approved//services.hcl"`, "same"},
		{`approve  = ["approved"]`, `approve  = ["approved/services.hcl"]`, "stricter"},
		{`"env.APP_MODE"`, `"env.APP_MODE", "statusLine"`, "looser"},
		{`"env.APP_MODE"`, `"env.APP_*"`, "looser"},
		{`"env.APP_*"`, `"env.APP_*", "env.APP_MODE"`, "same"},
		{`"env.APP_*"`, `"env.APP_MODE"`, "stricter"},
		{`floor    = { disableAutoMode = "disable" }`, `managed = { disableAutoMode = "disable" }`, "looser"},
		{`["CI"]`, `["CI", "PATH"]`, "looser"},
		{`["WebFetch"]`, `[]`, "looser"},

		{`asks = ["Bash(docker *)"]`, `asks = []`, "looser"},
		{`asks = ["Bash(docker *)"]`, `asks = ["Bash(docker *)", "Bash(podman *)"]`, "stricter"},
		{`["docker *"]`, `["docker *", "podman *"]`, "looser"},
		{`proxy.example.com`, `proxy.example.net`, "unclassified"},
		{"echo one", "echo two", "unclassified"},
		{`test "t" { deny = ["Bash(sudo docker ps)"] }`, ``, "looser"},
		{`fragment "docker"`, `fragment "containers"`, "same"},
		{"# further", strings.Replace(fragment, "%s", `apiKeyHelper = "/opt/key"`, 1), "looser"},
		{"# further", strings.Replace(fragment, "%s", `disableRemoteControl = true`, 1), "same"},
		{"# more", strings.Replace(fragment, "%s", `apiKeyHelper = "/opt/key"`, 1), "same"},

		{`["strict"]`, `["strict", "plain"]`, "looser"},
		{`["strict"]`, `["strict", "stricter"]`, "same"},
		{`profile "locked" {`, `profile "locked" {` + "\nvariants = [\"plain\", \"strict\"]", "same"},

		{"# more", `profile "new" { extends = "base" }`, "same"},
		{"# more", `profile "new" { extends = "job" }`, "looser"},
		{"# more", "profile \"new\" {\nextends = \"job\"\ntargets = [\"container\"]\n}", "same"},
		{"# more", `profile "new" {}`, "looser"},
	} {
		changed := policytest.Files{}
		for name, text := range approving {
			changed[name] = strings.Replace(text, c.from, c.to, 1)
		}
		comparison, err := approving.Load().Diff(changed.Load())
		if !strings.Contains(strings.Join(slices.Collect(maps.Values(approving)), ""), c.from) {
			t.Errorf("the policy has no %s", c.from)
		} else if err != nil || string(comparison.Direction) != c.want {
			t.Errorf("%s\n-> %s\nis %s, want %s: %+v %v", c.from, c.to, comparison.Direction, c.want, comparison.Edits, err)
		}
	}
}

func TestAnUnusedFragmentsChangeReachesNoProfile(t *testing.T) {
	weaker := approving.With("approved/tools.hcl", strings.Replace(approving["approved/tools.hcl"], `["Bash(docker *)"]`, "[]", 1))
	comparison, err := approving.Load().Diff(weaker.Load(), "web")
	if err != nil || len(comparison.Edits) != 1 {
		t.Fatalf("%+v %v", comparison.Edits, err)
	}
	if edit := comparison.Edits[0]; edit.Changes[0].Key != "fragment.docker.permissions.ask" || len(edit.Profiles) > 0 {
		t.Errorf("%+v", edit)
	}
}

// The profiles below a floor share one comparison of it, so it must not depend on which of them asks first.
func TestAFloorIsJudgedAlikeForEveryProfile(t *testing.T) {
	for _, c := range []struct {
		before, after, own string
		want               result.Direction
	}{
		{
			`sandbox = { enabled = true, enabledPlatforms = ["linux"] }`,
			`sandbox = { enabled = true, enabledPlatforms = ["linux", "macos"] }`,
			`sandbox = { autoAllowBashIfSandboxed = true }`, result.Stricter,
		},
		{
			`permissions = { deny = ["Bash(git *)", "Bash(git push)"] }`, `permissions = { deny = ["Bash(git *)"] }`,
			`permissions = { deny = ["Bash(git push)"], ask = ["Bash(git push)"] }`, result.Same,
		},
	} {
		for _, own := range []string{"", c.own} {
			child := "targets = [\"sandbox-runtime\"]\nmanaged = { " + own + " }"
			got := diffOf(t, policytest.Family("floor = { "+c.before+" }", child), policytest.Family("floor = { "+c.after+" }", child))
			if got.Direction != c.want || len(got.Diagnostics) > 0 {
				t.Errorf("%s, above {%s}, is %s, want %s: %v %v", c.after, own, got.Direction, c.want, headlines(got), got.Diagnostics)
			}
		}
	}
}
