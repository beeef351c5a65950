//go:build e2e

package e2e

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// A mutated file's deny must stop a real call unless lint says that the file is void, and explain must agree.
func TestAMutatedFilesCanaryHoldsUnlessLintSaysItIsVoid(t *testing.T) {
	files := slices.DeleteFunc(mutations(t, *mutationSeed, *mutationCount), func(m mutation) bool {
		return m.Scope == catalog.Managed || m.Settings.Lookup(catalog.KeyDeny).Find(canary) == nil
	})
	if *canaryCount > 0 {
		files = files[:min(*canaryCount, len(files))]
	}
	counts, total := map[bool]int{}, len(files)
	for len(files) > 0 {
		// One client reads a file of each scope, and each file denies a call of its own.
		j := jail.Jail{Client: clientBinary(t), Files: map[string][]byte{}}
		var batch []mutation
		var calls []jail.Call
		files = slices.DeleteFunc(files, func(file mutation) bool {
			path, command := settingsPaths[file.Scope], "echo "+string(file.Scope)
			if j.Files[path] != nil {
				return false
			}
			j.Files[path] = bytes.ReplaceAll(file.Settings.JSON(), []byte(canary), []byte("Bash("+command+")"))
			batch, calls = append(batch, file), append(calls, bash(command))
			return true
		})
		transcript, err := j.Run(deadline(t), calls...)
		if err != nil {
			t.Errorf("%s: %v", batch, err)
			continue
		}
		for i, file := range batch {
			got := transcript.Outcomes[i]
			holds := got.Verdict == jail.Denied && strings.Contains(got.Output, "has been denied")
			source := compiler.Source{Path: "settings.json", Data: file.Settings.JSON()}
			answer, err := compiler.ExplainSettings([]compiler.SettingsFile{{Source: source, Scope: string(file.Scope)}},
				compiler.Question{Call: canary, Mode: string(catalog.Default)})
			must(t, err)
			if _, void := lintShape(t, file); holds == void || holds != (answer.Verdict == string(jail.Denied)) {
				t.Errorf("%s: lint says that void is %t, explain gives %s, and the client %+v", file, void, answer.Verdict, got)
			}
			counts[holds]++
		}
	}
	if t.Logf("of %d canaries, %d hold and %d are lost", total, counts[true], counts[false]); len(counts) < 2 {
		t.Error("the files do not reach both outcomes")
	}
}

// The client loads a helper's default settings unread, and judges them only as it starts.
func TestLintKnowsWhichDefaultsKeepTheClientFromStarting(t *testing.T) {
	for member, starts := range map[string]bool{
		`"theme":7`: true, `"statusLine":{"command":"date"}`: false, `"disableAllHooks":"true"`: false,
	} {
		data := []byte(`{"policyHelpers":{"default":{` + member + `}}}`)
		j := jail.Jail{Client: clientBinary(t), Files: map[string][]byte{jail.ManagedSettings: data}}
		_, failure := j.Run(deadline(t), bash("echo a"))
		findings, err := compiler.Lint([]compiler.SettingsFile{{Source: compiler.Source{Path: "a.json", Data: data}, Scope: "managed"}},
			compiler.LintOptions{})
		must(t, err)
		warns := slices.ContainsFunc(findings, func(d result.Diagnostic) bool { return strings.Contains(d.Detail, "does not start") })
		if (failure == nil) != starts || warns == starts {
			t.Errorf("%s: the client gives %v, and lint %+v", member, failure, findings)
		}
	}
}
