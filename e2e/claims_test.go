//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live/jail"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// claim is an entry of testdata/claims.json: something that lint says of the client, and the experiment that shows it.
type claim struct {
	Name string
	// Base holds settings by scope. Adds is laid over them for the case, and Mends for the control.
	Base, Adds, Mends map[catalog.Scope]json.RawMessage
	// Finds are texts in findings that the case has and the control lacks. Lines of the table of conflicts need none.
	Finds []string
	// Shows are patterns that only the case leaves in the client's traces, and Hides those that only the control leaves.
	Shows, Hides []string
	experiment
}

// experiment is what is done with the client. With none of Calls, Args and Keys it holds a conversation without calls.
type experiment struct {
	Calls []string // shell commands, or TOOL:{input}. Every prompt is approved
	Args  []string // a subcommand
	Keys  string   // typed at a terminal
	Env   []string
	Files map[string]string // those that start with #! can be run
	// Release, if set, is an older client's.
	Release string
}

func (c claim) settings(t *testing.T, isCase bool) map[catalog.Scope]*tree.Node {
	settings := map[catalog.Scope]*tree.Node{}
	for scope, text := range c.Base {
		settings[scope] = decode(t, text)
	}
	over := c.Mends
	if isCase {
		over = c.Adds
	}
	for scope, text := range over {
		settings[scope] = catalog.Root().Merge(settings[scope], decode(t, text))
	}
	return settings
}

// traces returns all that can be seen of a run: the client's messages, the outcomes, the requests and the mark.
func (e experiment) traces(t *testing.T, settings map[catalog.Scope]*tree.Node) string {
	var seen screen
	j := jailWith(t, []byte("{}"))
	j.Env, j.Programs = e.Env, map[string][]byte{}
	if e.Release != "" {
		j.Client = olderClient(t, e.Release)
	}
	j.Others = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, false) // without its body it cannot fail
		_, _ = seen.Write(request)
		fmt.Fprint(w, "{}")
	})
	for scope, document := range settings {
		j.Files[settingsPaths[scope]] = document.JSON()
	}
	for path, text := range e.Files {
		if j.Files[path] = []byte(text); strings.HasPrefix(text, "#!") {
			j.Programs[path] = []byte(text)
		}
	}
	if e.Keys != "" {
		return route{keys: e.Keys}.interact(t, j)
	}
	api := &jail.API{Others: j.Others}
	for _, text := range e.Calls {
		call := bash(text)
		if tool, input, found := strings.Cut(text, ":{"); found && !strings.Contains(tool, " ") {
			call = jail.Call{Tool: tool, Input: []byte("{" + input)}
		}
		call.Approve = true
		api.Calls = append(api.Calls, call)
	}
	model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(&seen)
		api.ServeHTTP(w, r)
	})
	args := e.Args
	if args == nil {
		args = jail.ConversationArgs()
	}
	must(t, j.Start(deadline(t), model, args, func(cmd *exec.Cmd, root *os.Root) error {
		if e.Args != nil {
			output, err := cmd.CombinedOutput()
			fmt.Fprintf(&seen, "%s\nended: %v\n", output, err)
		} else {
			transcript, err := jail.Converse(cmd, api)
			fmt.Fprintf(&seen, "mode %s\noutcomes %v\n%s\nended: %v\n%s\n",
				transcript.Mode, transcript.Outcomes, transcript.Stderr, err, transcript.Request)
		}
		left, _ := root.ReadFile("." + mark) // most runs leave none
		_, err := seen.Write(left)
		return err
	}))
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return string(seen.shown)
}

// lintOf returns lint's findings on those settings, a line each.
func lintOf(t *testing.T, settings map[catalog.Scope]*tree.Node) (text string) {
	var files []compiler.SettingsFile
	for scope, document := range settings {
		source := compiler.Source{Path: string(scope) + ".json", Data: document.JSON()}
		files = append(files, compiler.SettingsFile{Source: source, Scope: string(scope)})
	}
	findings, err := compiler.Lint(files, compiler.LintOptions{})
	must(t, err)
	for _, d := range findings {
		text += fmt.Sprintf("%s %s %s: %s. %s\n", d.Severity, d.Check, d.Key, d.Summary, d.Detail)
	}
	return text
}

// conflicts returns the lines of the table that the case meets, and the control does not.
func (c claim) conflicts(t *testing.T) map[*catalog.Conflict]bool {
	met := map[*catalog.Conflict]bool{}
	for _, isCase := range []bool{true, false} {
		var stack client.Stack
		for scope, document := range c.settings(t, isCase) {
			stack = append(stack, client.Layer{Scope: scope, Settings: document})
		}
		for _, found := range client.NewView(catalog.Linux, stack.Sorted(), nil).Conflicts() {
			if met[found.Conflict] = true; !isCase {
				delete(met, found.Conflict)
			}
		}
	}
	return met
}

func TestTheClientDoesWhatLintClaims(t *testing.T) {
	var claims []claim
	input := json.NewDecoder(bytes.NewReader(readFile(t, "testdata/claims.json")))
	input.DisallowUnknownFields()
	must(t, input.Decode(&claims))
	var runs sync.Map // many claims have the same control
	confirmed := map[*catalog.Conflict]bool{}
	for _, c := range claims {
		met := c.conflicts(t)
		if maps.Copy(confirmed, met); len(met)+len(c.Finds) == 0 || len(c.Shows)+len(c.Hides) == 0 {
			t.Errorf("%s: lint or the client does not tell the case from the control", c.Name)
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			for _, isCase := range []bool{true, false} {
				settings := c.settings(t, isCase)
				findings := lintOf(t, settings)
				for _, text := range c.Finds {
					if strings.Contains(findings, text) != isCase {
						t.Errorf("with %v, want %q in the findings: %t\n%s", settings, text, isCase, findings)
					}
				}
				once := sync.OnceValue(func() string { return c.traces(t, settings) })
				run, _ := runs.LoadOrStore(fmt.Sprint(settings, c.experiment), once)
				traces := run.(func() string)()
				for i, sign := range slices.Concat(c.Shows, c.Hides) {
					if want := isCase == (i < len(c.Shows)); regexp.MustCompile(sign).MatchString(traces) != want {
						t.Errorf("with %v, want %q in the traces: %t\n%.2500s", settings, sign, want, traces)
					}
				}
			}
		})
	}
	for _, conflict := range catalog.Conflicts() {
		if !confirmed[conflict] {
			t.Errorf("no claim confirms the conflict of %s: %s", conflict.Settings[0].Key, conflict.Summary)
		}
	}
}

// One run tries all the protected paths, beside one that the same list does open.
func TestTheSandboxProtectsWhatLintSays(t *testing.T) {
	t.Parallel()
	e := experiment{Files: map[string]string{jail.Project + "/.git/HEAD": "ref: refs/heads/main\n"}}
	paths, script := append([]string{"~/.claude/plans"}, catalog.ProtectedPaths()...), ""
	for _, path := range paths {
		file := permission.ExamplePlace.Resolve(path)
		if !regexp.MustCompile(`\.(json|md)$|config$|modules$`).MatchString(file) {
			file += "/a"
		}
		if file != jail.ClientState {
			e.Files[file] = map[bool]string{true: "{}"}[strings.HasSuffix(file, ".json")]
		}
		script += fmt.Sprintf("(echo >>%s) 2>/dev/null && echo '<%s>'\n", file, path)
	}
	e.Files[jail.Project+"/try"], e.Calls = script, []string{"sh try"}
	open := func(paths ...string) map[catalog.Scope]*tree.Node {
		on := decode(t, []byte(`{"sandbox":{"enabled":true}}`))
		return map[catalog.Scope]*tree.Node{catalog.Managed: on.Set(catalog.KeyAllowWrite, tree.NewStrings(tree.Origin{}, paths...))}
	}
	traces := e.traces(t, open(paths...))
	for _, path := range paths {
		if written := strings.Contains(traces, "<"+path+">"); written == strings.Contains(lintOf(t, open(path)), "stays read-only") {
			t.Errorf("%s: a command wrote it: %t, and lint says the opposite", path, written)
		}
	}
}
