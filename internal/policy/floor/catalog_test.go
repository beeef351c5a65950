package floor_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Each root relies on something different: a sandbox in its floor, one beside its protect block, or no sandbox.
var catalogRoots = []string{
	"seal = true\nprotect { read = [\"~/.aws\"] }\nguard { block = [\"sudo\"] }\nfloor = {\n" + commonFloor +
		"sandbox = { " + closedSandbox + ", network = { allowedDomains = [\"a.example.com\"] } }\n}",
	"protect {\nread = [\"~/.aws\"]\nenv = [\"TOKEN\"]\n}\n" + sandbox(closedSandbox) + "floor = {\n" + commonFloor + "}",
	"seal = true\nfloor = {\n" + commonFloor + "allowedMcpServers = [{ serverUrl = \"https://a.example.com/*\" }]\n}",
}

const commonFloor = `
permissions = { deny = ["Bash(terraform destroy *)", "Read(*.pem)"], ask = ["Bash(git push *)"], disableAutoMode = "disable" }
hooks = { PostToolUse = [{ hooks = [{ type = "http", url = "https://audit.example.com/log", allowedEnvVars = ["AUDIT"] }] }] }
`

// telling are strings that mean something to some key.
var telling = []string{
	"*", "~", "/", "~/.aws", "/run/docker.sock", "example.org", "https://example.org/x", "Bash", "Bash(terraform destroy -x)",
	"Bash(git push *)", "Read(!a.pem)", "WebFetch(domain:example.org)", "make *", "/bin/x", "",
}

// valuesOf returns HCL for some values of a type.
func valuesOf(entry *catalog.Entry, kind string) (values []string) {
	switch {
	case strings.HasPrefix(kind, "boolean"):
		return []string{"true", "false"}
	case strings.HasPrefix(kind, "number"):
		return []string{"8080"}
	case strings.HasPrefix(kind, "string"):
		texts := entry.Choices()
		if texts == nil {
			texts = telling
		}
		for _, text := range texts {
			values = append(values, fmt.Sprintf("%q", text))
		}
	case strings.HasPrefix(kind, "array<"):
		values = []string{"[]"}
		for _, value := range valuesOf(entry, strings.TrimPrefix(kind, "array<")) {
			values = append(values, "["+value+"]")
		}
	}
	return values
}

// catalogMoves returns, for each key that is no part of a list's entry, what a child might write for it.
func catalogMoves() (moves [][]string) {
	nest := func(path, value string) string {
		names := strings.Split(path, ".")
		return strings.Join(names, " = { ") + " = " + value + strings.Repeat(" }", len(names)-1)
	}
	for _, key := range catalog.Keys() {
		var own []string
		if !strings.ContainsAny(key.Path, "*[$") {
			for _, value := range valuesOf(catalog.Lookup(key.Path), key.Type) {
				own = append(own, nest(key.Path, value))
			}
		}
		if len(own) > 0 {
			moves = append(moves, own)
		}
	}
	const remote, local = `{ type = "http", url = "https://example.org/x" }`, `{ type = "command", command = "/bin/x" }`
	return append(moves,
		[]string{`env = { BASH_ENV = "/x" }`, `env = { LD_PRELOAD = "/x" }`, `env = { AUDIT = "x" }`, `env = { TEAM = "x" }`},
		[]string{"statusLine = " + local, "fileSuggestion = " + local, "managedMcpServers = { s = " + remote + " }"},
		[]string{"hooks = { Stop = [{ hooks = [" + local + "] }] }", "hooks = { PreToolUse = [{ hooks = [" + remote + "] }] }"},
		[]string{`allowedMcpServers = [{ serverName = "s" }]`, `enabledPlugins = { "a@b" = true }`})
}

// promises returns what a view holds the agent to, in words. A child may add to them.
func promises(view *client.View) (held []string) {
	hold := func(promise string, holds bool) {
		if holds {
			held = append(held, promise)
		}
	}
	evaluator, sandbox := permission.NewEvaluator(permission.ExamplePlace, view), view.Sandbox()
	for source, loosest := range map[string]permission.Verdict{
		"Bash(terraform destroy -x)": permission.Deny, "Read(a.pem)": permission.Deny, "Read(~/.aws/credentials)": permission.Deny,
		"Bash(sudo id)": permission.Deny, "Bash(git push origin)": permission.Ask,
	} {
		call, _ := permission.ParseCall(source)
		hold(source, !slices.ContainsFunc(view.Modes(), func(mode catalog.Mode) bool {
			return evaluator.Decide(call, mode).Verdict.Freedom() > loosest.Freedom()
		}))
	}
	hold("no auto or bypass", !view.Permits(catalog.Auto) && !view.Permits(catalog.Bypass))
	hold("commands are confined", sandbox.On() && sandbox.Required() && !sandbox.MayLeave() && len(sandbox.Exits()) == 0)
	hold("paths stay shut", sandbox.On() && view.Discards(catalog.KeyAllowRead))
	hold("variables are hidden", sandbox.On() && len(sandbox.HiddenVariables()) > 0)
	reach := sandbox.Reach()
	hold("one host", reach.Listed.Find("a.example.com") != nil && len(reach.Hosts) == 1 && !reach.More)
	open, _ := view.OpenLoopholes()
	for _, loophole := range catalog.Loopholes() {
		hold("no "+loophole.Name, loophole.Value != nil && !slices.Contains(open, loophole))
	}
	hooks := catalog.HooksIn(view.Joined())
	undisturbed := view.HooksOff() == nil && view.Env().Get("AUDIT") == nil
	hold("the audit hook runs", undisturbed && slices.ContainsFunc(hooks, func(h catalog.Hook) bool {
		return h.URL().Str() == "https://audit.example.com/log" && view.HookBlock(h).Value == nil
	}))
	hold("no hook runs a program or decides", len(view.OtherHooks()) == 0 &&
		!slices.ContainsFunc(hooks, func(h catalog.Hook) bool { return h.Command() != nil && !h.IsGuard() }))
	for _, key := range catalog.Keys() {
		value := view.Written(key.Path)
		hold("no program in "+key.Path, catalog.Lookup(key.Path).RunsProgram() && saysNothing(value))
	}
	return held
}

func saysNothing(value *tree.Node) bool {
	if value.Is(tree.Object) {
		return !slices.ContainsFunc(value.Fields, func(f tree.Field) bool { return !saysNothing(f.Value) })
	}
	return value == nil || value.IsEmpty() || value.IsFalse() || value.Is(tree.String) && value.Text == ""
}

// viewOf returns the view of a built profile's managed settings and user snippet.
func viewOf(t rapid.TB, compiled result.Compilation, profile string, system catalog.System) *client.View {
	var stack client.Stack
	if slices.Contains(policytest.Paths(compiled), profile+"/"+string(system)+"/managed-settings.json") {
		profile += "/" + string(system)
	}
	for _, layer := range []struct {
		name  string
		scope catalog.Scope
	}{{"/user-settings.json", catalog.User}, {"/managed-settings.json", catalog.Managed}} {
		if i := slices.IndexFunc(compiled.Files, func(f result.File) bool { return f.Path == profile+layer.name }); i >= 0 {
			settings, err := tree.Decode(compiled.Files[i].Data)
			if err != nil {
				t.Fatal(err)
			}
			stack = append(stack, client.Layer{Scope: layer.scope, Settings: settings})
		}
	}
	return client.NewView(system, stack, nil)
}

var rootPromises sync.Map

// holdsOrIsRefused fails if a child builds, and has lost one of its parent's promises on some system.
func holdsOrIsRefused(t *testing.T, fail rapid.TB, root, child string, fragments ...string) (built bool) {
	sources := policytest.Sources(append(fragments,
		policytest.Block("profile", "root", root), policytest.Block("profile", "p", `extends = "root"`, child))...)
	compiled, err := compiler.Load(sources, time.Time{}).Compile("p")
	if err != nil {
		fail.Fatal(err)
	} else if compiled.Files == nil {
		return false
	}
	for _, system := range []catalog.System{catalog.Linux, catalog.MacOS} {
		kept := promises(viewOf(fail, compiled, compiled.Files[0].Profile, system))
		made, known := rootPromises.Load(root + string(system))
		if !known {
			made = promises(viewOf(fail, policytest.Compile(t, policytest.Block("profile", "root", root)), "root", system))
			rootPromises.Store(root+string(system), made)
		}
		for _, promise := range made.([]string) {
			if !slices.Contains(kept, promise) {
				fail.Fatalf("on %s, %q is lost to\n%s\nunder\n%s", system, promise, child, root)
			}
		}
	}
	return true
}

func TestNoSingleValueInTheCatalogWeakensAFloor(t *testing.T) {
	for i, root := range catalogRoots {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			moves, built := slices.Concat(catalogMoves()...), 0
			for _, move := range moves {
				if holdsOrIsRefused(t, t, root, managed(move)) {
					built++
				}
			}
			if built < len(moves)/10 || built > len(moves)*9/10 {
				t.Errorf("%d of %d children built, which shows too little", built, len(moves))
			}
		})
	}
}

func TestNoCombinationFromTheCatalogWeakensAFloor(t *testing.T) {
	moves, built := catalogMoves(), 0
	rapid.Check(t, func(r *rapid.T) {
		var child string
		for _, attribute := range []string{"managed", "user", "floor"} {
			if rapid.Bool().Draw(r, attribute) {
				child += attribute + " = { " + rapid.SampledFrom(rapid.SampledFrom(moves).Draw(r, "key")).Draw(r, "value") + " }\n"
			}
		}
		if system := rapid.SampledFrom([]string{"", "linux", "macos"}).Draw(r, "system"); system != "" {
			child = policytest.Block("on", system, child)
		}
		fragment := policytest.Block("fragment", "f", child)
		child = rapid.SampledFrom([]string{child, `include = ["f"]`, `variants = ["f"]`}).Draw(r, "route")
		if holdsOrIsRefused(t, r, rapid.SampledFrom(catalogRoots).Draw(r, "root"), child, fragment) {
			built++
		}
	})
	if built < 10 {
		t.Errorf("only %d children built", built)
	}
}
