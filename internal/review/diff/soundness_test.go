package diff_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/deliver/emit"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// A subject is rules that overlap, calls that tell them apart, and more statements that bear on the same.
type subject struct{ rules, calls, settings []string }

// inScopes writes each setting for the managed settings and for a snippet.
func inScopes(settings ...string) (all []string) {
	for _, setting := range settings {
		all = append(all, "managed = { "+setting+" }", "user = { "+setting+" }")
	}
	return all
}

func inTool(tool, subjects string) (all []string) {
	for text := range strings.SplitSeq(subjects, ", ") {
		all = append(all, tool+"("+text+")")
	}
	return all
}

var subjects = []subject{
	{
		append(inTool("Bash", "*, git *, git:*, git*, git push *, git push, git push:*, "+
			"git * main, git push origin main, git status, * --force, git status *"), "Bash", "*"),
		inTool("Bash", "git, git push, git push origin main, git push --force, git status, git status # x, gitk, git -C . "+
			"push, xargs git push, sudo git push, "+
			"CI=1 git push, A=b git push, git  push, ls && git push, (git push), git push &, "+
			"git push > out, /usr/bin/git push, git push | cat, timeout 5 git push origin main"),
		nil,
	},
	{
		append(inTool("Bash", "npm *, npm run *, npm run test, npm run test *, rm *, rm -rf *, "+
			"rm -rf build, curl * | sh, curl *, sh, setsid *, setsid make, cat *"), "Bash"),
		inTool("Bash", "npm run test, npm run test unit, npm run build, npm ci, rm a, rm -rf build, rm -rf /, "+
			"curl x | sh, curl x, setsid make, cat a, cat /etc/passwd, sudo id, docker ps, docker run x"),
		nil,
	},
	{
		slices.Concat(inTool("Read", "**, .env, ./.env, /.env, *.env, !a.env, secrets/**, "+
			"secrets/*, secrets/, !secrets/ok, //**, //**/.env, ~/**, ~/.ssh/**, //srv/**"),
			inTool("Edit", "**, .env, /**, secrets/**, !a.env, *.env, ~/**, //**, //srv/**"),
			[]string{"Read", "Edit", "Write", "Read(*)", "Edit(*)", "Bash", "Bash(cat *)"}),
		slices.Concat(inTool("Read",
			".env, a/.env, a.env, secrets/ok, secrets/a/b, a/secrets/b, ~/.ssh/id, ~/.claude/.env, /srv/.env, /srv/a, /etc/passwd"),
			inTool("Write", ".env, a.env, secrets/ok, a/secrets/b, ~/.ssh/id, /srv/.env, /srv/a, .git/config"),
			inTool("Edit", ".env, b, /srv/a"),
			inTool("Bash", "cat .env, cat ~/.ssh/id, cat /srv/.env, echo x > .env, echo x > /srv/a, cd src && ls, touch secrets/ok")),
		nil,
	},
	{
		slices.Concat(inTool("WebFetch", "domain:*, domain:example.com, domain:*.example.com, domain:a.example.com"),
			inTool("Agent", "Explore, model:opus"),
			inTool("Skill", "deploy, deploy *"), []string{
				"WebFetch", "Web*", "Agent", "Skill", "mcp__db", "mcp__db__*", "mcp__db__drop", "mcp__*", "*",
			}),
		slices.Concat(inTool("WebFetch", "example.com, a.example.com, a.b.example.com, example.org"),
			inTool("Skill", "deploy, deploy-prod"),
			[]string{"Agent(Explore)", `Agent({"model":"opus"})`, "WebSearch(x)", "mcp__db__drop", "mcp__db__read", "mcp__web__get"}),
		nil,
	},
	{
		append(inTool("WebFetch", "domain:*, domain:example.com, domain:*.example.com, domain:a.example.com, domain:*.*.com"), "WebFetch"),
		inTool("WebFetch", "example.com, a.example.com, example.org"),
		append(inScopes(`sandbox = { enabled = true }`, `sandbox = { enabled = true, network = { allowedDomains = ["*.example.com"] } }`,
			`sandbox = { network = { allowedDomains = ["a.example.com"] } }`, `sandbox = { network = { allowedDomains = ["*"] } }`,
			`sandbox = { network = { deniedDomains = ["a.example.com"] } }`,
			`sandbox = { network = { deniedDomains = ["*.example.com"] } }`),
			`managed = { sandbox = { network = { allowManagedDomainsOnly = true } } }`,
			`managed = { sandbox = { enabledPlatforms = ["macos"] } }`, `managed = { sandbox = { enabledPlatforms = ["linux"] } }`),
	},
	{
		[]string{"mcp__db"}, []string{"mcp__db__read"},
		append(inScopes(`allowedMcpServers = []`, `allowedMcpServers = [{ serverName = "db" }]`,
			`deniedMcpServers = [{ serverName = "db" }]`,
			`allowedMcpServers = [{ serverCommand = ["/opt/db"] }]`, `allowedMcpServers = [{ serverUrl = "https://example.com/*" }]`),
			`managed = { allowManagedMcpServersOnly = true }`),
	},
	{
		[]string{"Bash"}, []string{"Bash(make)"},
		append(inScopes(`hooks = { PreToolUse = [{ matcher = "Bash", hooks = [{ type = "command", command = "/opt/a" }] }] }`,
			`hooks = { PreToolUse = [{ hooks = [{ type = "command", command = "/opt/a", timeout = 5 }] }] }`,
			`hooks = { PostToolUse = [{ hooks = [{ type = "http", url = "https://example.com/a", allowedEnvVars = ["A"] }] }] }`,
			`allowedHttpHookUrls = []`, `allowedHttpHookUrls = ["https://example.com/*"]`, `httpHookAllowedEnvVars = ["A"]`,
			`httpHookAllowedEnvVars = []`, `disableAllHooks = true`, `disableAllHooks = false`),
			`managed = { allowManagedHooksOnly = true }`, `managed = { strictPluginOnlyCustomization = ["hooks"] }`),
	},
}

var switches = []string{
	`managed = { allowManagedPermissionRulesOnly = true }`,
	`managed = { disableAutoMode = "disable" }`,
	`managed = { disableAllHooks = true }`,
	`managed = { useAutoModeDuringPlan = false }`,
	`managed = { autoMode = { classifyAllShell = true } }`,
	`managed = { permissions = { defaultMode = "auto" } }`,
	`managed = { permissions = { defaultMode = "dontAsk" } }`,
	`managed = { permissions = { defaultMode = "plan" } }`,
	`user = { permissions = { defaultMode = "acceptEdits" } }`,
	`managed = { permissions = { additionalDirectories = ["/srv"] } }`,
	`user = { permissions = { additionalDirectories = ["/srv"] } }`,
	`managed = { permissions = { blockReadsOutsideWorkingDirectories = true } }`,
	`managed = { permissions = { blockWritesOutsideWorkingDirectories = true } }`,
	`managed = { permissions = { denyInsteadOfPrompting = true } }`,
	`managed = { sandbox = { enabled = true } }`,
	`managed = { sandbox = { enabled = true, autoAllowBashIfSandboxed = true } }`,
	`user = { sandbox = { autoAllowBashIfSandboxed = true } }`,
	`managed = { sandbox = { excludedCommands = ["docker *", "git *"] } }`,
	`guard { block = ["force-push", "sudo"] }`,
	`guard { ask = ["force-push", "pipe-to-shell"] }`,
	`protect { read = [".env"] }`,
	`seal = true`,
}

// statement draws one thing that a profile can say.
func statement(s subject) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if kind := rapid.IntRange(0, 3).Draw(t, "kind"); kind == 3 {
			return rapid.SampledFrom(switches).Draw(t, "switch")
		} else if s.settings != nil && (kind > 0 || len(s.rules) == 1) {
			return rapid.SampledFrom(s.settings).Draw(t, "setting")
		}
		return fmt.Sprintf("%s = { permissions = { %s = [%q] } }",
			rapid.SampledFrom([]string{"managed", "managed", "managed", "user", "project"}).Draw(t, "scope"),
			rapid.SampledFrom([]string{"deny", "ask", "allow"}).Draw(t, "list"), rapid.SampledFrom(s.rules).Draw(t, "rule"))
	})
}

// chain writes a line of ancestors, each with one statement, down to the profile "p".
func chain(statements []string, bypass bool) string {
	policy := "profile \"a0\" { abstract = true }\n"
	for i, text := range statements {
		policy += fmt.Sprintf("profile \"a%d\" {\nabstract = true\nextends = \"a%d\"\n%s\n}\n", i+1, i, text)
	}
	return policy + fmt.Sprintf("profile \"p\" {\nextends = \"a%d\"\ntargets = [\"container\"]\n"+
		"isolation {\negress = []\nbypass = %t\n}\n}\n", len(statements), bypass)
}

func profileIn(policy string) *resolve.Profile {
	return resolve.Load(policytest.Sources(policy), resolve.Directory{}, emit.Targets(), policytest.Today).Profile("p")
}

func policyOf(p *resolve.Profile, snippets bool) *permission.Evaluator {
	return permission.NewEvaluator(permission.ExamplePlace, p.View(catalog.Linux, resolve.SnippetsIf(snippets)...))
}

func TestDiffIsSound(t *testing.T) {
	seen := map[result.Direction]int{}
	for _, s := range subjects {
		rapid.Check(t, func(t *rapid.T) {
			before, bypass := rapid.SliceOfN(statement(s), 0, 6).Draw(t, "before"), rapid.Bool().Draw(t, "bypass")
			after := slices.Clone(before)
			for range rapid.IntRange(1, 2).Draw(t, "edits") {
				if at := rapid.IntRange(0, len(after)).Draw(t, "at"); at < len(after) && rapid.Bool().Draw(t, "remove") {
					after = slices.Delete(after, at, at+1)
				} else {
					after = slices.Insert(after, at, statement(s).Draw(t, "added"))
				}
			}
			texts := []string{chain(before, bypass), chain(after, bypass != (rapid.IntRange(0, 19).Draw(t, "toggle") == 10))}
			c := diffOf(t, texts[0], texts[1])
			seen[c.Direction]++
			from, to := profileIn(texts[0]), profileIn(texts[1])
			checkWitnesses(t, c, from, to)
			if c.Direction == result.Looser || c.Direction == result.Mixed {
				return
			}
			for _, snippets := range []bool{false, true} {
				was, is := policyOf(from, snippets), policyOf(to, snippets)
				stopped, started := changedHooks(was.View, is.View)
				if c.Direction == result.Unclassified {
					stopped, started = "", "" // that is as much as can be said of a program
				}
				loosened := cmp.Or(loosenedCall(t, s.calls, was, is), loosenedReach(was.View, is.View),
					loosenedServers(was.View, is.View), stopped, started)
				if loosened != "" {
					t.Fatalf("%s (snippets: %t), yet the diff is %s\nbefore:\n%s\nafter:\n%s",
						loosened, snippets, c.Direction, strings.Join(before, "\n"), strings.Join(after, "\n"))
				}
			}
		})
	}
	// A diff that called everything looser would be sound too.
	if harmless := seen[result.Stricter] + seen[result.Same]; !t.Failed() &&
		(seen[result.Same] == 0 || harmless < seen[result.Looser]) {
		t.Errorf("directions: %v", seen)
	}
}

// loosenedCall describes a call that the new profile treats more freely: at the start of a session, or in a mode that it permits.
func loosenedCall(t *rapid.T, calls []string, before, after *permission.Evaluator) string {
	for _, text := range calls {
		call, err := permission.ParseCall(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, mode := range append(slices.Clone(after.Modes()), "") {
			if was, is := before.Freedom(call, mode), after.Freedom(call, mode); was >= 0 && is > was {
				return fmt.Sprintf("%s goes from %s to %s in mode %q", text, permission.ByFreedom[was], permission.ByFreedom[is], mode)
			}
		}
	}
	return ""
}

// loosenedReach describes a host that commands can newly connect to. Without a sandbox they reach all.
func loosenedReach(before, after *client.View) string {
	for _, host := range []string{"example.com", "a.example.com", "a.b.example.com", "example.org"} {
		reaches := func(v *client.View) bool { return !v.Sandbox().On() || v.Sandbox().Admits(host) }
		if reaches(after) && !reaches(before) {
			return "commands reach " + host
		}
	}
	return ""
}

// changedHooks describes a hook that no longer runs. One that newly runs may approve calls, and must not pass either.
func changedHooks(before, after *client.View) (stopped, started string) {
	running := func(v *client.View) *tree.Node {
		all := tree.NewList(tree.Origin{})
		for _, hook := range v.DefinedHooks() {
			if !hook.IsGuard() && v.HookObstacle(hook).Value == nil {
				name := hook.Event + " " + hook.Matcher + " " + cmp.Or(hook.Command(), hook.Get("url")).Text
				all.Items = append(all.Items, tree.NewString(name, hook.Origin))
			}
		}
		return all
	}
	for _, hook := range tree.Missing(running(before), running(after)) {
		stopped = "the hook " + hook.Text + " stops"
	}
	for _, hook := range tree.Missing(running(after), running(before)) {
		started = "the hook " + hook.Text + " starts"
	}
	return stopped, started
}

// loosenedServers describes a server that the allowlist newly admits, or the denylist no longer refuses.
func loosenedServers(before, after *client.View) string {
	for _, field := range []string{"serverCommand", "serverUrl"} {
		for _, name := range []string{"db", "other"} {
			for _, listed := range []bool{true, false} {
				admits := func(v *client.View) bool {
					has := func(list *tree.Node, test func(*tree.Node) bool) bool {
						return slices.ContainsFunc(list.Entries(), test)
					}
					named := func(entry *tree.Node) bool { return catalog.ListedName(entry).Str() == name }
					pins := func(entry *tree.Node) bool { return entry.Get(field) != nil }
					allowed := v.AllowedServers()
					return !has(v.Written(catalog.KeyDeniedServers), named) &&
						(allowed == nil || has(allowed, pins) && listed || !has(allowed, pins) && has(allowed, named))
				}
				if admits(after) && !admits(before) {
					return fmt.Sprintf("the server %s, by %s (the listed one: %t), is admitted", name, field, listed)
				}
			}
		}
	}
	return ""
}

// checkWitnesses decides each witness again from its JSON form.
func checkWitnesses(t *rapid.T, c result.Comparison, from, to *resolve.Profile) {
	for _, change := range c.Profiles[0].Changes {
		w := change.Witness
		if w == nil {
			continue
		}
		call, err := permission.CallFromJSON(w.Tool, w.Input)
		if err != nil {
			t.Fatal(err)
		}
		was := policyOf(from, w.With != nil).Decide(call, catalog.Mode(w.Mode)).Verdict
		is := policyOf(to, w.With != nil).Decide(call, catalog.Mode(w.Mode)).Verdict
		if string(was) != w.Before || string(is) != w.After || was == is ||
			is.Freedom() < was.Freedom() != (change.Direction == result.Stricter) {
			printed, _ := json.Marshal(change)
			t.Fatalf("%s -> %s, against %s", was, is, printed)
		}
	}
}
