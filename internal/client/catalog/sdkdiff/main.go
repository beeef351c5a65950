// Command sdkdiff reports the settings keys that the Agent SDK's published types have and keys.tsv
// lacks, and the reverse. It needs npm, and changes nothing.
//
// SDK_VERSION chooses the release of @anthropic-ai/claude-agent-sdk; the default is the latest.
package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

const sdk = "@anthropic-ai/claude-agent-sdk"

func main() {
	release := sdk + "@" + cmp.Or(os.Getenv("SDK_VERSION"), "latest")
	declarations, err := fetch(release)
	if err != nil {
		log.Fatal(err)
	}
	published := settingsKeys(declarations)
	if len(published) == 0 {
		log.Fatalf("%s declares no Settings interface", release)
	}
	changes := compare(catalog.Keys(), published)
	fmt.Printf("%s against keys.tsv (client %s): %d differences\n", release, catalog.Version, len(changes))
	for _, change := range changes {
		fmt.Println(change)
	}
}

func fetch(release string) (string, error) {
	dir, err := os.MkdirTemp("", "sdkdiff")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	npm := exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--omit=optional", "--legacy-peer-deps", release)
	if output, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm: %w\n%s", err, output)
	}
	data, err := os.ReadFile(filepath.Join(dir, "node_modules", sdk, "sdk.d.ts"))
	return string(data), err
}

// compare returns a line for each added or removed key. Keys below one that the table
// leaves open, by listing no children for it, are no news.
func compare(keys []catalog.Key, published map[string]bool) []string {
	var changes []string
	known, closed := map[string]bool{}, map[string]bool{"": true}
	for _, key := range keys {
		path := strings.ReplaceAll(key.Path, "[]", "")
		known[path], closed[parent(path)] = true, true
		if key.Published && !published[path] {
			changes = append(changes, "- "+key.Path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(published)) {
		if !known[path] && closed[parent(path)] {
			changes = append(changes, "+ "+path)
		}
	}
	return changes
}

func parent(path string) string { return path[:max(0, strings.LastIndex(path, "."))] }

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	// The declarations are generated, with one member to a line.
	member = regexp.MustCompile(`^\s*(?:(\[\w+: string\])|'?([\w$-]+)'?)\??:\s*(.*)`)
)

// settingsKeys returns the dotted keys of the Settings interface in a .d.ts file.
// A map's keys are "*", and lists are transparent.
func settingsKeys(declarations string) map[string]bool {
	keys := map[string]bool{}
	_, body, _ := strings.Cut(comment.ReplaceAllString(declarations, ""), "interface Settings {")
	prefixes, current := []string{""}, ""
	for line := range strings.Lines(body) {
		if match := member.FindStringSubmatch(line); match != nil {
			current = prefixes[len(prefixes)-1] + match[2]
			if match[1] != "" {
				current += "*"
			}
			// An index signature of unknown only says that the object tolerates other keys.
			if match[1] == "" || !strings.HasPrefix(match[3], "unknown") {
				keys[current] = true
			}
		}
		for _, r := range line {
			switch {
			case r == '{':
				prefixes = append(prefixes, current+".")
			case r == '}' && len(prefixes) == 1:
				return keys
			case r == '}':
				current, prefixes = strings.TrimSuffix(prefixes[len(prefixes)-1], "."), prefixes[:len(prefixes)-1]
			}
		}
	}
	return keys
}
