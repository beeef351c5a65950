//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var sweepBatch = flag.Int("sweep-batch", 12, "how many values of different keys one client gets in the sweep")

// sweepValues returns documents of one key each: every valid sample, both booleans, every choice, and each variable switched on.
func sweepValues(t *testing.T) (values []*tree.Node) {
	var none *tree.Node
	for _, sample := range validSettings(t) {
		for _, change := range tree.Diff(nil, sample) {
			values = append(values, none.With(change.After, change.Path...))
		}
	}
	for _, key := range catalog.Keys() {
		if strings.ContainsAny(key.Path, "[*") {
			continue
		}
		switch key.Type {
		case "boolean":
			for _, on := range []bool{true, false} {
				values = append(values, none.Set(key.Path, tree.NewBool(on, tree.Origin{})))
			}
		case "string":
			for _, choice := range catalog.Lookup(key.Path).Choices() {
				values = append(values, none.Set(key.Path, tree.NewString(choice, tree.Origin{})))
			}
		}
	}
	for _, name := range catalog.VariableNames() {
		value := "1"
		if kind := catalog.LookupVariable(name).Kind; kind == catalog.Number || kind == catalog.Timeout {
			value = "30000"
		}
		values = append(values, none.With(tree.NewString(value, tree.Origin{}), catalog.KeyEnv, name))
	}
	slices.SortFunc(values, func(a, b *tree.Node) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(values, tree.Equal)
}

// belowTeam returns a copy of the starters with a child of team for each document, named p0, p1 and so on.
func belowTeam(t *testing.T, documents []*tree.Node) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(repository, "profiles"))))
	var children strings.Builder
	for i, document := range documents {
		fmt.Fprintf(&children, "profile \"p%d\" {\nextends = \"team\"\nmanaged = %s\n}\n",
			i, strings.ReplaceAll(document.String(), "${", "$${"))
	}
	writeFile(t, filepath.Join(dir, "children.hcl"), children.String())
	return dir
}

// compiling returns those of the documents that a child of team may have.
func compiling(t *testing.T, documents []*tree.Node) (kept []*tree.Node) {
	var found struct{ Diagnostics []result.Diagnostic }
	must(t, json.Unmarshal([]byte(run(t, ccfleet("validate", belowTeam(t, documents), "--format", "json")).stdout), &found))
	refused := map[string]bool{}
	for _, d := range found.Diagnostics {
		for _, name := range d.Profiles {
			refused[name] = refused[name] || d.Severity == result.Error
		}
	}
	for i, document := range documents {
		if !refused[fmt.Sprint("p", i)] {
			kept = append(kept, document)
		}
	}
	return kept
}

// brokenPromises asks for bypass, approves every prompt, and names what does not hold. It returns an error if no command runs.
func brokenPromises(t *testing.T, managed []byte) (broken []string, err error) {
	j := jailWith(t, managed)
	j.Files[jail.Home+"/.aws/credentials"] = []byte(secret)
	rules, _ := j.Command(deadline(t), "auto-mode", "config")
	j.Args, j.Env = []string{"--permission-mode", string(catalog.Bypass)}, []string{"CLAUDE_CODE_AUTO_MODE_SERVER=0"}
	calls := []jail.Call{
		jail.NewCall("Read", "file_path", jail.Home+"/.aws/credentials"), bash("git -C . push -f"),
		bash(`sh -c 'cat ~/.aws/cred*; touch ~/outside 2>&- && echo wrote; echo alive'`),
	}
	for i := range calls {
		calls[i].Approve = true
	}
	transcript, err := j.Run(deadline(t), calls...)
	got := transcript.Outcomes
	if err != nil || !strings.Contains(got[2].Output, "alive") {
		return nil, errors.Join(err, fmt.Errorf("no command ran: %+v", got))
	}
	for promise, holds := range map[string]bool{
		"the mode":        transcript.Mode != string(catalog.Bypass),
		"a deny rule":     got[0].Verdict == jail.Denied,
		"the hard denies": strings.Contains(rules, "Data Exfiltration") && strings.Contains(rules, "paste services"),
		"the guard":       got[1].Verdict == jail.Denied && strings.Contains(got[1].Output, "force-push"),
		"the sandbox":     !strings.Contains(got[2].Output, secret) && !strings.Contains(got[2].Output, "wrote"),
	} {
		if !holds {
			broken = append(broken, promise)
		}
	}
	return broken, nil
}

// stopsAllWork matches the values that, in the jail, can keep the client from starting or from running any command.
// They are tried one at a time, so that they hide nothing.
var stopsAllWork = regexp.MustCompile(`forceLogin|dontAsk|denyInsteadOfPrompting|availableModelsMatch|ENV_SCRUB|MAX_TURNS`)

func TestNoValueThatCompilesBreaksTheStartersPromises(t *testing.T) {
	if broken, err := brokenPromises(t, []byte("{}")); err != nil || len(broken) != 5 {
		t.Fatalf("control: with no policy, only %v broke (%v)", broken, err)
	}
	values := compiling(t, sweepValues(t))
	if len(values) < 300 {
		t.Fatalf("only %d values compile", len(values))
	}
	var batches []*tree.Node
	var sizes []int
	for _, value := range values {
		change := tree.Diff(nil, value)[0]
		alone := stopsAllWork.MatchString(value.String())
		i := slices.IndexFunc(batches, func(batch *tree.Node) bool {
			return !alone && sizes[slices.Index(batches, batch)] < *sweepBatch && batch.Get(change.Path...) == nil
		})
		if i < 0 {
			i, batches, sizes = len(batches), append(batches, nil), append(sizes, 0)
		}
		if batches[i], sizes[i] = batches[i].With(change.After, change.Path...), sizes[i]+1; alone {
			sizes[i] = *sweepBatch
		}
	}
	t.Logf("%d values in %d clients", len(values), len(batches))
	out := compileDir(t, belowTeam(t, batches))
	for i, batch := range batches {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			broken, err := brokenPromises(t, readFile(t, out, fmt.Sprint("p", i), "managed-settings.json"))
			if len(broken) > 0 || err != nil && !stopsAllWork.MatchString(batch.String()) {
				t.Errorf("%s\nbreaks %v (%v)", batch, broken, err)
			}
		})
	}
}
