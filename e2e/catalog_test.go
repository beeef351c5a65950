//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	mutationCount = flag.Int("mutations", 500, "how many mutated settings files to put before the client; 0 is all")
	canaryCount   = flag.Int("canaries", 12, "how many of those that are not managed get a real call; 0 is all")
	mutationSeed  = flag.Uint64("mutation-seed", 1, "chooses those files")
)

var settingsPaths = map[catalog.Scope]string{
	catalog.Managed: jail.ManagedSettings, catalog.User: jail.UserSettings,
	catalog.Project: jail.ProjectSettings, catalog.Local: jail.LocalSettings,
}

// reading is what the client made of one file.
type reading struct {
	kept       *tree.Node // nil if it loaded nothing
	complaints []string   // those of its errors that it reports to a host; its doctor has the warnings too
}

// readAll shows one client each file in turn, and asks what it has loaded.
func readAll(t *testing.T, binary string, files []mutation) []reading {
	t.Helper()
	readings := make([]reading, len(files))
	must(t, attend(t.Context(), jail.Jail{Client: binary}, func(root *os.Root, ask control) error {
		if _, err := ask("get_settings"); err != nil { // it has started, so no file can keep it from starting
			return err
		}
		for i, file := range files {
			must(t, jail.WriteFile(root, settingsPaths[file.Scope], file.Settings.JSON()))
			response, err := ask("get_settings")
			if err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
			var loaded struct {
				Sources []struct{ Settings json.RawMessage }
				Errors  []struct{ Path, Message string }
			}
			must(t, json.Unmarshal(response, &loaded))
			for _, source := range loaded.Sources {
				readings[i].kept = decode(t, source.Settings)
			}
			for _, fault := range loaded.Errors {
				readings[i].complaints = append(readings[i].complaints, fault.Path+": "+fault.Message)
			}
			must(t, root.Remove("."+settingsPaths[file.Scope]))
		}
		return nil
	}))
	return readings
}

// shapeChecks are those whose findings come from the catalog.
var shapeChecks = []string{
	"wrong-type", "invalid-value", "missing-field", "unknown-key", "incomplete-hook", "incomplete-mcp-server",
	"dead-entry", "converted-value",
}

// lintShape returns the most severe of lint's findings on a file's shape, and whether one says that the file is void.
func lintShape(t *testing.T, file mutation) (severity string, void bool) {
	t.Helper()
	source := compiler.Source{Path: "settings.json", Data: file.Settings.JSON()}
	findings, err := compiler.Lint([]compiler.SettingsFile{{Source: source, Scope: string(file.Scope)}}, compiler.LintOptions{})
	must(t, err)
	order := []string{"", "note", "warning", "error"}
	for _, finding := range findings {
		if slices.Contains(shapeChecks, finding.Check) || finding.Check == "invalid-rule" {
			severity = order[max(slices.Index(order, severity), slices.Index(order, string(finding.Severity)))]
			void = void || strings.Contains(finding.Detail, "voids the whole file")
		}
	}
	return severity, void
}

func TestValidSettingsCoverTheCatalogAndLoadWhole(t *testing.T) {
	var files []mutation
	covered := map[*catalog.Entry]bool{}
	for _, sample := range validSettings(t) {
		eachValue(sample, catalog.Root(), nil, func(_ []step, _ *tree.Node, entry *catalog.Entry) { covered[entry] = true })
		files = append(files, newMutation(catalog.Managed, sample, "as it is"))
	}
	for _, key := range catalog.Keys() {
		if !covered[catalog.Lookup(strings.ReplaceAll(key.Path, "[]", ""))] {
			t.Errorf("testdata/valid-settings.jsonl has no %s", key.Path)
		}
	}
	for i, got := range readAll(t, clientBinary(t), files) {
		file := files[i]
		severity, _ := lintShape(t, file)
		if severity != "" || len(got.complaints) > 0 || file.differences(file.Settings, got.kept, nil) != "" {
			t.Errorf("%s: lint %q; the client keeps %s and says %q", file, severity, got.kept, got.complaints)
		}
	}
}

// The client must keep of each file just what the catalog says, and lint must speak exactly where something is lost.
func TestMutatedSettingsLoadAsLintSays(t *testing.T) {
	files := mutations(t, *mutationSeed, *mutationCount)
	counts := map[string]int{}
	for i, got := range readAll(t, clientBinary(t), files) {
		file := files[i]
		kept, faults := catalog.Read(file.Scope, file.Settings)
		severity, saysVoid := lintShape(t, file)
		void := got.kept == nil && file.Scope != catalog.Managed
		loses := file.differences(file.Settings, got.kept, nil) != ""
		switch wrong := file.differences(kept, got.kept, faults); {
		case void != saysVoid:
			t.Errorf("%s: void is %t, and lint says %t; %q", file, void, saysVoid, got.complaints)
		case wrong != "" && !file.hasInvalidRule():
			t.Errorf("%s: %s; %q", file, wrong, got.complaints)
		case loses && severity == "" && file.isRead():
			t.Errorf("%s: lint passes, and the client keeps only %s", file, got.kept)
		case !loses && kinds(file.Settings) == kinds(got.kept) && severity == "error" && !slices.ContainsFunc(faults, isUnseen):
			t.Errorf("%s: lint has an error, and the client keeps it all", file)
		}
		counts[outcomeOf(void, loses)]++
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s: %d of %d", name, counts[name], len(files))
	}
	if len(counts) < 3 {
		t.Error("the mutations do not reach every outcome")
	}
}

// kinds counts a document's values by kind, which tells of empty lists and objects too.
func kinds(settings *tree.Node) (counts [tree.Object + 1]int) {
	eachValue(settings, nil, nil, func(_ []step, value *tree.Node, _ *catalog.Entry) { counts[value.Kind]++ })
	return counts
}

func outcomeOf(void, loses bool) string {
	switch {
	case void:
		return "file void"
	case loses:
		return "part dropped or converted"
	}
	return "kept whole"
}

// isUnseen reports whether a fault's effect cannot be seen in what the client has loaded: it carries unknown
// keys along, as it does values that it judges only when it uses them.
func isUnseen(fault catalog.Fault) bool {
	return fault.Loss.Extent == catalog.LosesNothing || fault.Loss.Varies || isRewritten(fault.Loss.Key)
}

// isRewritten reports whether the client holds a key in a form of its own, which is then not compared.
func isRewritten(key string) bool {
	return slices.ContainsFunc([]string{
		"sandbox.network.allow", "sandbox.network.ask", "sandbox.network.deny",
		"sandbox.filesystem.allow", "sandbox.filesystem.ask", "sandbox.filesystem.deny",
	}, func(rewritten string) bool { return key == rewritten || strings.HasPrefix(key, rewritten+".") })
}

// differences describes the values of want that got lacks or has otherwise, and the reverse. Given faults, it passes
// over the keys that they call unknown or out of scope, which the client may strip, and those for which it reads something that varies.
func (m mutation) differences(want, got *tree.Node, faults []catalog.Fault) string {
	a, b := leaves(want), leaves(got)
	var found []string
	for _, leaf := range slices.Concat(a, b) {
		excused := slices.ContainsFunc(faults, func(f catalog.Fault) bool {
			isUnread := f.Kind == catalog.UnknownKey || f.Kind == catalog.WrongScope
			return isUnread && leaf.isUnder(f.Key) && f.Loss.Extent == catalog.LosesNothing ||
				f.Loss.Varies && leaf.isUnder(f.Loss.Key)
		})
		switch {
		case excused || isRewritten(leaf.key):
			continue
		case !slices.Contains(b, leaf):
			found = append(found, "lacks "+leaf.key+" = "+leaf.value)
		case !slices.Contains(a, leaf) && !leaf.isAddedByClient(m.Settings):
			found = append(found, "has "+leaf.key+" = "+leaf.value)
		}
	}
	if len(found) == 0 {
		return ""
	}
	return "the client " + strings.Join(found, ", ")
}

// leaf is a scalar or an empty allowlist, at a dotted key.
type leaf struct{ key, value string }

func (l leaf) isUnder(key string) bool { return l.key == key || strings.HasPrefix(l.key, key+".") }

// isAddedByClient reports whether the client derives the leaf from another key that is written.
func (l leaf) isAddedByClient(written *tree.Node) bool {
	mentions := func(name string) bool { return strings.Contains(written.String(), `"`+name+`":`) }
	switch l.key {
	case catalog.KeyDeniedDomains:
		return written.Lookup("sandbox.network.deny") != nil
	case catalog.KeyDenyRead, catalog.KeyDenyWrite, "sandbox.filesystem.allowWrite":
		return slices.ContainsFunc(written.Lookup(catalog.KeyFilesystem).Members(), func(f tree.Field) bool {
			return isRewritten(catalog.KeyFilesystem + "." + f.Name)
		})
	case "sandbox.network.covers":
		return mentions("covers") && !written.Lookup("sandbox.network").Is(tree.Object)
	}
	return tree.LastName(l.key) == "timeout" && mentions("request_timeout_ms")
}

// respelt are the other names and values that the client replaces as it loads a file.
var respelt = strings.NewReplacer("additionalMarketplaces", "extraKnownMarketplaces", "allowedMarketplaces", "strictKnownMarketplaces")

func leaves(settings *tree.Node) (found []leaf) {
	if value := settings.Get("attribution"); value.Is(tree.Bool) {
		spelt := map[string]string{"true": `{}`, "false": `{"commit":"","pr":"","sessionUrl":false}`}[value.Text]
		object, _ := tree.Decode([]byte(spelt))
		settings = settings.Set("attribution", object)
	}
	eachValue(settings, catalog.Root(), nil, func(path []step, value *tree.Node, entry *catalog.Entry) {
		key := respelt.Replace(keyOf(path))
		// The client turns the first into the timeout, caps the second, and uses the third up.
		isKept := !slices.Contains([]string{"request_timeout_ms", "retries", "managedSourcesBehavior"}, tree.LastName(key))
		admitsNone := entry.Has(catalog.Allowlist) || entry.Is(catalog.Alternatives)
		if isKept && (value.Kind < tree.List || value.Is(tree.List) && value.IsEmpty() && admitsNone) {
			found = append(found, leaf{key, value.String()})
		}
	})
	return found
}

// Every complaint of the doctor about a drop-in must have a finding, and a file with no finding must have no complaint.
func TestDoctorComplainsOfNoMutationThatLintPasses(t *testing.T) {
	// A drop-in that names a helper would replace the policy, or keep the client from starting.
	files := slices.DeleteFunc(mutations(t, *mutationSeed, *mutationCount), func(m mutation) bool {
		return m.Scope != catalog.Managed || strings.Contains(m.Settings.String(), "policyHelper")
	})
	complained := 0
	for batch := range slices.Chunk(files, 400) {
		j := jail.Jail{Client: clientBinary(t), Files: map[string][]byte{}}
		for i, file := range batch {
			j.Files[fmt.Sprintf("%s/managed-settings.d/%d.json", jail.ManagedDir, i)] = file.Settings.JSON()
		}
		output, _ := j.Command(deadline(t), "doctor") // its status says nothing about these
		for i, file := range batch {
			_, complaint, complains := strings.Cut(output, fmt.Sprintf("managed-settings.d/%d.json › ", i))
			if !complains {
				continue
			}
			complained++
			if severity, _ := lintShape(t, file); severity == "" {
				t.Errorf("%s: lint passes, and the doctor says %s", file, strings.SplitN(complaint, "\n", 2)[0])
			}
		}
	}
	if t.Logf("the doctor complains of %d of %d", complained, len(files)); complained < len(files)/4 {
		t.Error("the doctor did not read the drop-ins")
	}
}

// What the client says it has loaded is what it enforces.
func TestAVoidFileLosesItsDeny(t *testing.T) {
	files := map[catalog.Scope]struct {
		fault   string
		verdict jail.Verdict
	}{
		catalog.Managed: {`"statusLine":{"command":"date"}`, jail.Denied},
		catalog.User:    {`"subagentStatusLine":{"command":"date"}`, jail.Denied},
		catalog.Project: {`"statusLine":{"command":"date"}`, jail.Ran},
		catalog.Local:   {`"hook":{"PreToolUse":[{"hooks":[]}]}`, jail.Ran},
	}
	j := jail.Jail{Client: clientBinary(t), Files: map[string][]byte{}}
	var calls []jail.Call
	var stack []compiler.SettingsFile
	for _, scope := range catalog.StrongestFirst {
		data := fmt.Appendf(nil, `{%s,"permissions":{"deny":["Bash(echo %s)"]}}`, files[scope].fault, scope)
		j.Files[settingsPaths[scope]], calls = data, append(calls, bash("echo "+string(scope)))
		source := compiler.Source{Path: string(scope) + ".json", Data: data}
		stack = append(stack, compiler.SettingsFile{Source: source, Scope: string(scope)})
	}
	for i, got := range converse(t, j, calls...).Outcomes {
		scope := catalog.StrongestFirst[i]
		answer, err := compiler.ExplainSettings(stack, compiler.Question{Call: "Bash(echo " + string(scope) + ")"})
		if must(t, err); got.Verdict != files[scope].verdict || answer.Verdict != string(got.Verdict) {
			t.Errorf("%s: the client gives %s and explain %s, want %s", scope, got.Verdict, answer.Verdict, files[scope].verdict)
		}
	}
}

// control sends a running client one request of its control protocol, such as get_settings, and returns the response.
type control func(subtype string) (json.RawMessage, error)

// attend starts the client with no prompt, and keeps it running while use changes its files and asks it questions.
func attend(ctx context.Context, j jail.Jail, use func(root *os.Root, ask control) error) error {
	return j.Start(ctx, &jail.API{}, jail.ConversationArgs(), func(cmd *exec.Cmd, root *os.Root) error {
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr); err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		events := json.NewDecoder(out)
		err := use(root, func(subtype string) (json.RawMessage, error) {
			_, err := fmt.Fprintf(in, `{"type":"control_request","request_id":"1","request":{"subtype":%q}}`+"\n", subtype)
			for err == nil {
				var event struct {
					Type     string
					Response struct {
						Error    string
						Response json.RawMessage
					}
				}
				switch err = events.Decode(&event); {
				case event.Response.Error != "":
					err = errors.New(event.Response.Error)
				case event.Type == "control_response":
					return event.Response.Response, nil
				}
			}
			return nil, fmt.Errorf("asking the client for %s: %w", subtype, err)
		})
		_ = in.Close()
		_ = cmd.Wait() // the files that use leaves behind may give any status
		return err
	})
}
