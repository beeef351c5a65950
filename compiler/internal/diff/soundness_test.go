package diff_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/internal/emit"
	"github.com/ccfleet/ccfleet/compiler/internal/policytest"
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/compiler/internal/syntax"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/text"
)

// A subject is rules that overlap, and calls that tell them apart.
type subject struct{ rules, calls []string }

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
	},
	{
		append(inTool("Bash", "npm *, npm run *, npm run test, npm run test *, rm *, rm -rf *, "+
			"rm -rf build, curl * | sh, curl *, sh, setsid *, setsid make, cat *"), "Bash"),
		inTool("Bash", "npm run test, npm run test unit, npm run build, npm ci, rm a, rm -rf build, rm -rf /, "+
			"curl x | sh, curl x, setsid make, cat a, cat /etc/passwd, sudo id, docker ps, docker run x"),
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
}

// statement draws one thing that a profile can say.
func statement(s subject) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if rapid.IntRange(0, 3).Draw(t, "kind") == 3 {
			return rapid.SampledFrom(switches).Draw(t, "switch")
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
	return resolve.Resolve(syntax.Parse([]text.File{{Path: "0.hcl", Data: []byte(policy)}}), emit.Targets(), policytest.Today).Profile("p")
}

func TestDiffIsSound(t *testing.T) {
	seen := map[compiler.Direction]int{}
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
			if c.Direction == compiler.Looser || c.Direction == compiler.Mixed {
				return
			}
			if loosened := loosenedCall(t, s.calls, from, to); loosened != "" {
				t.Fatalf("%s, yet the diff is %s\nbefore:\n%s\nafter:\n%s",
					loosened, c.Direction, strings.Join(before, "\n"), strings.Join(after, "\n"))
			}
		})
	}
	// A diff that called everything looser would be sound too.
	if harmless := seen[compiler.Stricter] + seen[compiler.Same]; !t.Failed() &&
		(seen[compiler.Same] == 0 || harmless < seen[compiler.Looser]) {
		t.Errorf("directions: %v", seen)
	}
}

// loosenedCall describes a call that the new profile treats more freely: at the start of a session, or in a mode that it permits.
func loosenedCall(t *rapid.T, calls []string, from, to *resolve.Profile) string {
	for _, snippets := range []bool{false, true} {
		before, after := from.Policy(resolve.SnippetsIf(snippets)...), to.Policy(resolve.SnippetsIf(snippets)...)
		for _, text := range calls {
			call, err := permission.ParseCall(text)
			if err != nil {
				t.Fatal(err)
			}
			for _, mode := range append(slices.Clone(after.Modes()), "") {
				was, is := before.Decide(call, mode).Verdict, after.Decide(call, mode).Verdict
				if was != permission.Unknown && is.Freedom() > was.Freedom() && !isQuirk(call, mode, before, after) {
					return fmt.Sprintf("%s goes from %s to %s in mode %q (snippets: %t)", text, was, is, mode, snippets)
				}
			}
		}
	}
	return ""
}

// isQuirk recognises the moves that docs/review.md lists as not counted, none of which lets the agent do more.
func isQuirk(call permission.Call, mode client.Mode, before, after *permission.Policy) bool {
	was, is, command := before.Decide(call, mode), after.Decide(call, mode), call.Subject()
	switch {
	case command == "rm -rf /":
		return is.Verdict == permission.Ask && was.Rule == nil
	case call.Tool == "Agent":
		return was.Verdict == permission.Classifier
	case strings.HasSuffix(command, "&"):
		return before.Decide(permission.NewCall("Bash", strings.TrimSuffix(command, "&")), mode).Verdict == permission.Allow &&
			is.Rule != nil && is.Rule.Kind == permission.WholeTool
	}
	return strings.Contains(command, "#") && is.Node == nil && after.Sandbox().On()
}

// checkWitnesses decides each witness again from its JSON form.
func checkWitnesses(t *rapid.T, c compiler.Comparison, from, to *resolve.Profile) {
	for _, change := range c.Profiles[0].Changes {
		w := change.Witness
		if w == nil {
			continue
		}
		call, err := permission.CallFromJSON(w.Tool, w.Input)
		if err != nil {
			t.Fatal(err)
		}
		was, is := from.Policy(resolve.SnippetsIf(w.With != nil)...).Decide(call,
			client.Mode(w.Mode)).Verdict, to.Policy(resolve.SnippetsIf(w.With != nil)...).Decide(call, client.Mode(w.Mode)).Verdict
		if string(was) != w.Before || string(is) != w.After || was == is ||
			is.Freedom() < was.Freedom() != (change.Direction == compiler.Stricter) {
			printed, _ := json.Marshal(change)
			t.Fatalf("%s -> %s, against %s", was, is, printed)
		}
	}
}
