package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ccfleet/ccfleet/compiler/result"
)

func TestNeutralChangesAreShownAndPass(t *testing.T) {
	status := func(rest string) string { return `statusLine = { type = "command", ` + rest + ` }` }
	for _, forms := range [][2]string{
		{``, `theme = "dark"`}, {`language = "en"`, `language = "de"`}, {`model = "a"`, `model = "b"`}, {`cleanupPeriodDays = 30`, ``},
		{`companyAnnouncements = ["a"]`, `companyAnnouncements = ["a", "b"]`}, {``, `attribution = { commit = "" }`},
		{``, `env = { BASH_DEFAULT_TIMEOUT_MS = "1000" }`},
		{status(`command = "echo 'Acme'"`), status(`command = "echo \"Acme: ask IT\""`)},
		{status(`command = "/opt/line"`), status(`command = "/opt/line", padding = 2`)},
	} {
		for _, attribute := range []string{"managed", "floor", "user"} {
			frame := "profile \"base\" {\nabstract = true\n" + attribute + " = { %s }\n}\nprofile \"p\" { extends = \"base\" }"
			c := diffOf(t, fmt.Sprintf(frame, forms[0]), fmt.Sprintf(frame, forms[1]))
			if changes := c.Profiles[0].Changes; c.Direction.MayLoosen() || !c.Changed() || len(changes) != 1 || !changes[0].Neutral {
				t.Errorf("%s %q: %+v", attribute, forms, c)
			}
		}
	}
	checkEdits(t, managedFrame, []edit{
		loosens(status(`command = "echo a"`), status(`command = "echo \"$(id)\""`)).both("looser"),
		loosens(status(`command = "echo a"`), status(`command = "echo a; id"`)).both("looser"),
		unclear(``, `claudeMd = "Be bold"`),
	})
}

func TestAnEditedHookIsOneChange(t *testing.T) {
	hook := func(event, matcher, rest string) string {
		return fmt.Sprintf(managedFrame,
			fmt.Sprintf(`hooks = { %s = [{ matcher = %q, hooks = [{ type = "command", %s }] }] }`, event, matcher, rest))
	}
	const run = `command = "/opt/a"`
	pre := func(rest string) string { return hook("PreToolUse", "Bash", run+", "+rest) }
	edits := []edit{
		{pre(`timeout = 10`), pre(`timeout = 30`), "same", "looser"},
		keeps(pre(`timeout = 10, onFailure = "block"`), pre(`timeout = 30, onFailure = "block"`)),
		keeps(hook("PostToolUse", "Edit", run), hook("PostToolUse", "Edit", run+`, timeout = 5, statusMessage = "Formatting"`)),
		unclear(pre(``), hook("PreToolUse", "Bash", `command = "/opt/b"`)),
		{pre(``), hook("PreToolUse", "Bash|Edit", run), "unclassified", "looser"},
		{pre(``), pre(`async = true`), "looser", "unclassified"},
		{pre(`timeout = 10`), pre(`timeout = 30, onFailure = "block"`), "stricter", "looser"},
	}
	checkEdits(t, "%s", edits)
	for _, e := range edits {
		if changes := allChanges(diffOf(t, e.before, e.after)); len(changes) != 1 {
			t.Errorf("%s: %+v", e.after, changes)
		}
	}
}

func TestNewAndRenamedProfiles(t *testing.T) {
	const frame = `fleet { bypass_profiles = ["ci"] }
profile "team" {
  targets = ["macos"]
  floor   = { permissions = { deny = ["Bash(aws *)"] } }
  managed = { permissions = { allow = ["Bash(make *)"] }, sandbox = { enabled = true } }
  test "t" { allow = ["Bash(make all)"] }
  exception "e" {
    profiles = ["team", "listed"]
    reason   = "r"
    expires  = "2027-06-30"
    drop     = { permissions = { deny = ["Bash(aws *)"] } }
  }
}
profile "ci" {
  targets = ["container"]
  isolation {
    egress = []
    bypass = true
  }
}
%s`
	child := func(name, parent, body string) string {
		return fmt.Sprintf("profile %q {\nextends = %q\n%s\n}\n", name, parent, body)
	}
	const denies = `managed = { permissions = { deny = ["Bash(gcloud *)"] } }`
	checkEdits(t, frame, []edit{
		{``, child("web", "team", ""), "same", "looser"},
		{``, child("web", "team", `targets = ["windows"]`+"\n"+denies), "same", "looser"},
		{``, child("web", "team", `managed = { claudeMd = "Be bold" }`), "unclassified", "looser"},
		loosens(``, child("web", "team", `managed = { permissions = { allow = ["Bash(npm *)"] } }`)).both("looser"),
		loosens(``, child("listed", "team", "")).both("looser"),
		loosens(``, child("ci2", "ci", "targets = [\"container\"]\nisolation { bypass = true }")).both("looser"),
		keeps(child("web", "team", denies), child("frontend", "team", denies)),
		loosens(child("web", "team", denies), child("frontend", "team", "")).both("looser"),
	})
}

func TestATighteningNamesTheRulesThatItKills(t *testing.T) {
	const frame = `profile "base" {
  abstract = true
  %s
}
profile "a" {
  extends = "base"
  managed = { permissions = { allow = ["Bash(aws s3 ls *)", "Bash(aws *)", "Bash(make *)"] } }
}
profile "b" {
  extends = "base"
  managed = { permissions = { allow = ["Bash(sudo ls)"] } }
  user    = { permissions = { allow = ["Bash(aws s3 cp *)"] } }
}`
	for tightening, want := range map[string][]string{
		`floor = { permissions = { deny = ["Bash(aws s3 *)"] } }`: {"Bash(aws s3 ls *) 7 [a]", "Bash(aws s3 cp *) 12 [b]"},
		`floor = { permissions = { ask = ["Bash(make *)"] } }`:    {"Bash(make *) 7 [a]"},
		`guard { block = ["sudo"] }`:                              {"Bash(sudo ls) 11 [b]"},
		`managed = { allowManagedPermissionRulesOnly = true }`:    {"Bash(aws s3 cp *) 12 [b]"},
		`floor = { permissions = { deny = ["Bash(gcloud *)"] } }`: nil,
	} {
		var got []string
		for _, change := range allChanges(diffOf(t, fmt.Sprintf(frame, ""), fmt.Sprintf(frame, tightening))) {
			if change.DeadRules != nil {
				for _, dead := range change.DeadRules {
					got = append(got, fmt.Sprint(dead.Rule, " ", dead.Line, " ", dead.Profiles))
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", tightening, diff)
		}
	}
}

func TestASideThatDoesNotParseIsOneEntry(t *testing.T) {
	const sound = "fleet { root = \"p\" }\nprofile \"p\" {}\nprofile \"q\" { extends = \"p\" }"
	for _, c := range []result.Comparison{diffOf(t, sound, sound+"{"), diffOf(t, sound+"{", sound)} {
		if changes := allChanges(c); len(changes) != 1 || !strings.Contains(changes[0].Summary, "cannot be compared") {
			t.Errorf("%+v", changes)
		}
	}
}

func TestSwitchingTheSandboxOnIsOneChange(t *testing.T) {
	const frame = "profile \"p\" {\nprotect { read = [\"~/.aws\", \".env\"] }\nmanaged = { %s }\n}"
	got := headlines(diffOf(t, fmt.Sprintf(frame, ""), fmt.Sprintf(frame, "sandbox = { enabled = true }")))
	if diff := cmp.Diff([]string{"stricter sandbox.enabled"}, got); diff != "" {
		t.Error(diff)
	}
}
