//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	otherReleases = flag.String("releases", "", "older clients to fetch and compare with the version warnings too, separated by commas")
	derive        = flag.Bool("derive", false, "find each key's and value's first release, and rewrite the catalog's tables")
)

// olderClient returns the binary of a release that .ci/install/older-clients.sh installs.
func olderClient(t *testing.T, release string) string {
	if os.Getenv("CCFLEET_OLDER_CLIENTS") == "" {
		t.Fatal("run this through .ci/run, which installs the older clients")
	}
	return filepath.Join(os.Getenv("CCFLEET_OLDER_CLIENTS"), release, "node_modules", clientPackage, "claude")
}

// With a release as the minimum, lint must report a key or a value exactly if that release does not know it.
func TestVersionWarningsAgreeWithOlderClients(t *testing.T) {
	t.Parallel()
	all := features(t)
	if *derive {
		deriveFirstReleases(t, all)
		return
	}
	all = slices.DeleteFunc(all, feature.isUnseenKey)
	found := map[string][]support{catalog.OldestVersion: supportIn(t, olderClient(t, catalog.OldestVersion), all)}
	for release := range strings.FieldsFuncSeq(*otherReleases, func(r rune) bool { return r == ',' }) {
		found[release] = supportInRelease(t, release, all)
	}
	for release, supports := range found {
		lacking := 0
		for i, f := range all {
			file := f.pairs[0][0].With(tree.NewString(release, tree.Origin{}), catalog.KeyMinimumVersion)
			findings := lintOf(t, map[catalog.Scope]*tree.Node{catalog.Managed: file})
			switch got, reported := supports[i], strings.Contains(findings, "key-newer-than-minimum"); {
			case !got.has && !reported:
				t.Errorf("%s lacks %s, and lint passes %s", release, f, file)
			case got.has && reported && !f.unseen && strings.Contains(findings, f.key+" needs client"):
				t.Errorf("%s has %s, and lint says:\n%s", release, f, findings)
			case got.drops != "" && !strings.Contains(findings, "all of "+got.drops):
				t.Errorf("%s drops %s over %s, and lint says:\n%s", release, got.drops, f, findings)
			case !got.has:
				lacking++
			}
		}
		if t.Logf("%s lacks %d of %d keys and values", release, lacking, len(all)); lacking == 0 {
			t.Error("no warning was tested")
		}
	}
}

// What an older client says it has loaded is what it enforces.
func TestOlderClientsLoseWhatLintSays(t *testing.T) {
	for _, c := range []struct{ release, settings, says string }{
		{"2.1.197", `"permissions":{"defaultMode":"manual","deny":["Bash(echo *)"]}`, "drops all of permissions"},
		{"2.1.286", `"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"/missing","onFailure":"block"}]}]}`, "onFailure needs"},
	} {
		t.Run(c.release, func(t *testing.T) {
			t.Parallel()
			settings := fmt.Appendf(nil, `{"requiredMinimumVersion":%q,%s}`, c.release, c.settings)
			j := jailWith(t, settings)
			control := converse(t, j, bash("echo a")).Outcomes[0].Verdict
			j.Client = olderClient(t, c.release)
			findings := lintOf(t, map[catalog.Scope]*tree.Node{catalog.Managed: decode(t, settings)})
			if got := converse(t, j, bash("echo a")).Outcomes[0].Verdict; control != jail.Denied || got != jail.Ran ||
				!strings.Contains(findings, c.says) {
				t.Errorf("the newest client gives %s, the older one %s, and lint:\n%s", control, got, findings)
			}
		})
	}
}
