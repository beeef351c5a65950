package guard

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/tree"
)

func onLine(line int) tree.Origin { return tree.Origin{Pos: tree.Pos{File: "a", Line: int32(line)}} }

// groupOf returns the guard's group, with its first argument on line 1 and so on.
func groupOf(args ...string) *tree.Node {
	var nodes []*tree.Node
	for i, arg := range args {
		nodes = append(nodes, tree.NewString(arg, onLine(i+1)))
	}
	return NewGroup(onLine(0), nodes)
}

func settingsOf(groups ...*tree.Node) *tree.Node {
	return tree.NewObject(onLine(0)).With(tree.NewList(onLine(0), groups...), "hooks", "PreToolUse")
}

func TestHooksJudge(t *testing.T) {
	text, yes := func(value string) *tree.Node { return tree.NewString(value, onLine(0)) }, tree.NewBool(true, onLine(0))
	group := groupOf("--ask=shred", "--block=sudo")
	changed := func(key string, value *tree.Node) *tree.Node {
		return settingsOf(group.With(tree.NewList(onLine(0), group.Get("hooks").Items[0].With(value, key)), "hooks"))
	}
	for name, c := range map[string]struct {
		settings *tree.Node
		want     Action
	}{
		"as compiled":       {settingsOf(group), Block},
		"on Windows":        {changed("command", text(WindowsPath)), Block},
		"no arguments":      {changed("args", nil), Block},
		"refused arguments": {settingsOf(groupOf("--block=none")), Block},
		"the stricter":      {settingsOf(groupOf("--ask=sudo"), group, groupOf("--ask=sudo")), Block},
		"asks":              {settingsOf(groupOf("--ask=sudo")), Ask},
		"Bash has Monitor":  {settingsOf(group.With(text("Bash"), "matcher")), Block},
		"no matcher":        {settingsOf(group.With(nil, "matcher")), Block},
		"other tools":       {settingsOf(group.With(text("Edit|PowerShell"), "matcher")), Pass},
		"elsewhere":         {changed("command", text("/tmp/ccfleet-guard")), Pass},
		"async":             {changed("async", yes), Pass},
		"conditional":       {changed("if", text("Bash(git *)")), Pass},
		"hooks disabled":    {settingsOf(group).With(yes, "disableAllHooks"), Pass},
		"no settings":       {nil, Pass},
	} {
		if got := Find(c.settings).Judge(Call{Tool: "Monitor", Command: "sudo id"}); got.Action != c.want {
			t.Errorf("%s: %s, want %s", name, got.Action, c.want)
		}
	}
	if got := Find(settingsOf(group)).Judge(Call{Tool: "Bash", Command: "sudo id"}).Findings[0].Origin; got != onLine(2) {
		t.Errorf("the finding's origin is %v", got)
	}
}

func TestArgumentsRoundTrip(t *testing.T) {
	rule := Rule{"own", "kubectl", "delete", []string{"--all"}, "Say \"no\" to ${CLAUDE_PROJECT_DIR} \\$ & <é>.\n"}
	got, err := ParseArgs([]string{Arg(Block, "sudo"), Arg(Ask, rule.Name), rule.Arg()})
	if want := (Config{[]string{"sudo"}, []string{"own"}, []Rule{rule}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v)", got, err)
	}
	if strings.Contains(rule.Arg(), "$") {
		t.Errorf("the client could expand %s", rule.Arg())
	}
}

func TestRefusedArguments(t *testing.T) {
	const rule = `--rule={"name":"r","program":"p","reason":"x"}`
	for _, args := range [][]string{
		{"--block=sodo"}, {"--block="}, {"--block"}, {"--deny=sudo"}, {"sudo"}, {"--"}, {"--block=sudo", "shred"},
		{"--rule={"}, {rule, rule}, {rule + rule}, {strings.Replace(rule, `"x"`, `"x","flag":"-f"`, 1)}, {strings.Replace(rule, `"p"`, `"p q"`, 1)},
	} {
		if config, err := ParseArgs(args); err == nil {
			t.Errorf("%q gave %+v", args, config)
		}
	}
	if config, err := ParseArgs([]string{rule}); err != nil || config.Action("r") != Block || config.Action("sudo") != Pass {
		t.Errorf("a rule alone gave %+v (%v)", config, err)
	}
}
