//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

const (
	clientPackage = "@anthropic-ai/claude-code-linux-x64"
	catalogData   = repository + "/internal/client/catalog/data/"
)

// supportInRelease fetches a release from npm, asks it about the features, and removes it again.
func supportInRelease(t *testing.T, release string, asked []feature) []support {
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	succeed(t, exec.Command("npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts",
		"--prefix", dir, "--cache", filepath.Join(dir, "cache"), clientPackage+"@"+release))
	return supportIn(t, filepath.Join(dir, "node_modules", clientPackage, "claude"), asked)
}

// supportInTypes asks the Agent SDK's types of a release about keys.
func supportInTypes(t *testing.T, release string, asked []feature) (found []support) {
	compare := exec.Command("go", "run", "./internal/client/catalog/sdkdiff")
	compare.Dir, compare.Env = repository, append(os.Environ(), "SDK_VERSION="+strings.Replace(release, "2.1.", "0.3.", 1))
	differences := succeed(t, compare)
	for _, f := range asked {
		found = append(found, support{has: !strings.Contains(differences, "\n- "+f.key+"\n")})
	}
	return found
}

// arrival is the first release with a feature, and the section that the release before it drops over the feature.
type arrival struct{ since, drops string }

// arrivals finds the first releases by bisection. A feature that catalog.OldestVersion has gets none.
func arrivals(t *testing.T, all []feature, ask func(*testing.T, string, []feature) []support) map[string]arrival {
	var releases []string
	must(t, json.Unmarshal([]byte(succeed(t, exec.Command("npm", "view", clientPackage, "versions", "--json"))), &releases))
	slices.SortFunc(releases, catalog.CompareVersions)
	releases = releases[slices.Index(releases, catalog.OldestVersion) : slices.Index(releases, catalog.Version)+1]
	found := map[string]arrival{}
	// split returns the features that a release has, and those that it lacks, which came with the next one at the earliest.
	split := func(at int, asked []feature) (has, lacks []feature) {
		t.Logf("asking %s about %d keys and values", releases[at], len(asked))
		for i, got := range ask(t, releases[at], asked) {
			if got.has {
				has = append(has, asked[i])
			} else {
				lacks, found[asked[i].String()] = append(lacks, asked[i]), arrival{releases[at+1], got.drops}
			}
		}
		return has, lacks
	}
	var bisect func(without, with int, asked []feature)
	bisect = func(without, with int, asked []feature) {
		if middle := (without + with) / 2; middle > without && len(asked) > 0 {
			has, lacks := split(middle, asked)
			bisect(without, middle, has)
			bisect(middle, with, lacks)
		}
	}
	_, newer := split(0, all)
	bisect(0, len(releases)-1, newer)
	return found
}

// deriveFirstReleases rewrites the "since" column of keys.tsv, and all of new-values.tsv.
// It asks the clients themselves, and the published types about the keys that a client does not show.
func deriveFirstReleases(t *testing.T, all []feature) {
	found := arrivals(t, slices.DeleteFunc(slices.Clone(all), feature.isUnseenKey), supportInRelease)
	maps.Copy(found, arrivals(t, slices.DeleteFunc(slices.Clone(all), func(f feature) bool { return !f.isUnseenKey() }), supportInTypes))
	// since is the first release with a key and all that is above it, or "".
	var since func(key string) string
	since = func(key string) string {
		dot := strings.LastIndexByte(key, '.')
		if dot < 0 {
			return found[key].since
		}
		return cmp.Or(found[key].since, since(strings.TrimSuffix(key[:dot], "[]")))
	}
	keys, values := string(readFile(t, catalogData+"keys.tsv")), []string{}
	for _, f := range all {
		first := found[f.String()]
		if f.value != "" {
			if first.since != "" && (catalog.CompareVersions(first.since, since(f.key)) > 0 || first.drops != "") {
				values = append(values, strings.TrimSpace(fmt.Sprintf("%s\t%s\t%s\t%s", f.key, f.value, first.since, first.drops))+"\n")
			}
			continue
		}
		_, line, _ := strings.Cut(keys, "\n"+f.key+"\t")
		line, _, _ = strings.Cut(line, "\n")
		cells := strings.Split(line, "\t")
		const column = 4 // after the key
		switch written := strings.TrimPrefix(cells[column], "<="); {
		case first.drops != "":
			t.Errorf("the release before %s drops %s over the key %s, which the catalog cannot say", first.since, first.drops, f.key)
		case since(f.key) != "":
			cells[column] = since(f.key)
		case !f.unseen && (written == "" || catalog.CompareVersions(written, catalog.OldestVersion) > 0):
			cells[column] = "<=" + catalog.OldestVersion
		}
		keys = strings.Replace(keys, "\n"+f.key+"\t"+line+"\n", "\n"+f.key+"\t"+strings.Join(cells, "\t")+"\n", 1)
	}
	slices.Sort(values)
	writeFile(t, catalogData+"keys.tsv", keys)
	writeFile(t, catalogData+"new-values.tsv", "key\tvalue\tsince\tdrops\n"+strings.Join(values, ""))
}
