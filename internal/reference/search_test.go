package reference_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/reference"
	"github.com/ccfleet/ccfleet/internal/tsv"
)

func TestEverydayWordsFindTheirEntriesAmongTheFirstFive(t *testing.T) {
	for words, want := range map[string]string{
		"login": "forceLoginMethod forceLoginOrgUUID", "LOG IN": "forceLoginMethod", "sign-in": "forceLoginMethod",
		"SSO": "forceLoginMethod inferenceIdpOidc", "telemetry": "CLAUDE_CODE_ENABLE_TELEMETRY DISABLE_TELEMETRY",
		"telemtry": "DISABLE_TELEMETRY", "telem": "DISABLE_TELEMETRY", "proxy": "HTTPS_PROXY NO_PROXY", "Proxies": "HTTPS_PROXY",
		"update": "DISABLE_AUTOUPDATER autoUpdatesChannel", "how do I turn off auto updates?": "DISABLE_AUTOUPDATER",
		"mcp": "mcp allowedMcpServers deniedMcpServers", "retention": "cleanupPeriodDays", "delete old transcripts": "cleanupPeriodDays",
		"network": "sandbox.network sandbox.network.allowedDomains", "block a website": "sandbox.network.deniedDomains",
		"yolo": "permissions.disableBypassPermissionsMode", "secrets": "sandbox.credentials", "models": "availableModels",
		"sandbox": "sandbox sandbox.enabled", "version": "requiredMinimumVersion", "bedrock": "CLAUDE_CODE_USE_BEDROCK",
		"expires": "exception.expires", "force push": "force-push",
	} {
		got := found(words)
		for _, name := range strings.Fields(want) {
			if i := slices.Index(got, name); i < 0 || i >= 5 {
				t.Errorf("%q gives %v, without %s", words, got[:min(5, len(got))], name)
			}
		}
	}
	for _, words := range []string{"zzqq", "the", "?", "\xff", "pineapple giraffe", strings.Repeat("q", 1<<16)} {
		if got := found(words); got != nil {
			t.Errorf("%.20q finds %v", words, got)
		}
	}
}

// answered returns the guesses in a table, and those of them whose finding names nothing that would do.
func answered(t *testing.T, file string) (all int, missed []string) {
	table, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range tsv.Rows(string(table), 2) {
		settings := strings.ReplaceAll(cell[0], ".", " = { ") + ` = "x"` + strings.Repeat(" }", strings.Count(cell[0], "."))
		detail := policytest.Finding(t, policytest.Compile(t, `profile "p" { managed = { `+settings+" } }"), "unknown-key").Detail
		named := strings.FieldsFunc(strings.ReplaceAll(detail, " env.", " "), func(r rune) bool { return strings.ContainsRune(` ,"?`, r) })
		isNamed := func(name string) bool {
			return slices.Contains(named, name) || strings.Contains(detail, `mean "`+name[strings.LastIndex(name, ".")+1:]+`"`)
		}
		if all++; !slices.ContainsFunc(strings.Fields(cell[1]), isNamed) {
			missed = append(missed, cell[0]+": "+detail)
		}
	}
	return all, missed
}

func TestAnUnknownKeysFindingNamesWhatWasMeant(t *testing.T) {
	if all, missed := answered(t, "testdata/guesses.tsv"); all < 40 || missed != nil {
		t.Errorf("of %d guesses, these get no answer:\n%s", all, strings.Join(missed, "\n"))
	}
	all, missed := answered(t, "testdata/other-guesses.tsv")
	if t.Logf("%d of %d other guesses are answered; not:\n%s", all-len(missed), all, strings.Join(missed, "\n")); len(missed) > all/3 {
		t.Error("more than a third of the other guesses get no answer")
	}
	for _, key := range []string{"zzqq", "coffeeOrder", "myTeamsJiraBoard"} {
		if meant := reference.Meant(key); meant != nil {
			t.Errorf("%s is taken for %v", key, meant)
		}
	}
}

func found(words string) []string {
	named, others := reference.Find(words)
	return namesOf(slices.Concat(named, others))
}
