package client

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/tree"
)

func onLine(line int) tree.Origin { return tree.Origin{Pos: tree.Pos{File: "a", Line: int32(line)}} }

// groupOf returns the guard's group, with its first argument on line 1 and so on.
func groupOf(args ...string) *tree.Node {
	var nodes []*tree.Node
	for i, arg := range args {
		nodes = append(nodes, tree.NewString(arg, onLine(i+1)))
	}
	return catalog.NewGuardGroup(catalog.PreToolUse, onLine(0), nodes)
}

func settingsOf(groups ...*tree.Node) *tree.Node {
	return tree.NewObject(onLine(0)).With(tree.NewList(onLine(0), groups...), "hooks", "PreToolUse")
}

func TestWhichGuardsJudgeACall(t *testing.T) {
	text, yes := func(value string) *tree.Node { return tree.NewString(value, onLine(0)) }, tree.NewBool(true, onLine(0))
	group := groupOf("--ask=shred", "--block=sudo")
	changed := func(key string, value *tree.Node) *tree.Node {
		return settingsOf(group.With(tree.NewList(onLine(0), group.Get("hooks").Items[0].With(value, key)), "hooks"))
	}
	for name, c := range map[string]struct {
		settings *tree.Node
		want     guard.Action
	}{
		"as compiled":       {settingsOf(group), guard.Block},
		"on Windows":        {changed("command", text(guard.WindowsPath)), guard.Block},
		"no arguments":      {changed("args", nil), guard.Block},
		"refused arguments": {settingsOf(groupOf("--block=none")), guard.Block},
		"the stricter":      {settingsOf(groupOf("--ask=sudo"), group, groupOf("--ask=sudo")), guard.Block},
		"asks":              {settingsOf(groupOf("--ask=sudo")), guard.Ask},
		"Bash has Monitor":  {settingsOf(group.With(text("Bash"), "matcher")), guard.Block},
		"no matcher":        {settingsOf(group.With(nil, "matcher")), guard.Block},
		"other tools":       {settingsOf(group.With(text("Edit|PowerShell"), "matcher")), guard.Pass},
		"elsewhere":         {changed("command", text("/tmp/ccfleet-guard")), guard.Pass},
		"async":             {changed("async", yes), guard.Pass},
		"conditional":       {changed("if", text("Bash(git *)")), guard.Pass},
		"hooks disabled":    {settingsOf(group).With(yes, "disableAllHooks"), guard.Pass},
		"no settings":       {nil, guard.Pass},
	} {
		if got, _ := judge(c.settings, "Monitor"); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
	if _, rule := judge(settingsOf(group), "Bash"); rule.Origin != onLine(2) {
		t.Errorf("the finding's origin is %v", rule.Origin)
	}
}

func TestAPersonsGuardDoesNotRunWhereOnlyPluginsMayAddHooks(t *testing.T) {
	var at tree.Origin
	groups := tree.NewList(at, catalog.NewGuardGroup(catalog.PreToolUse, at, nil))
	own := Layer{catalog.User, tree.NewObject(at).Set(catalog.KeyPreToolUse, groups)}
	for lock, want := range map[*tree.Node]int{
		tree.NewBool(true, at): 0, tree.NewStrings(at, "hooks"): 0, tree.NewStrings(at, "skills"): 1, tree.NewBool(false, at): 1,
	} {
		managed := Layer{catalog.Managed, tree.NewObject(at).Set(catalog.KeyPluginsOnly, lock)}
		if guards := NewView(catalog.AnySystem, Stack{own, managed}, nil).Guards(); len(guards) != want {
			t.Errorf("under %s, %d guards run, want %d", lock, len(guards), want)
		}
	}
}

func judge(settings *tree.Node, tool string) (guard.Action, *tree.Node) {
	verdict := JudgeByGuards(ManagedView(catalog.AnySystem, settings).Guards(), guard.Call{Tool: tool, Command: "sudo id"})
	return verdict.Action, verdict.Rule
}
