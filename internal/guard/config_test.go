package guard

import (
	"reflect"
	"strings"
	"testing"
)

func TestArgumentsRoundTrip(t *testing.T) {
	rule := Rule{"own", "kubectl", "delete", []string{"--all"}, "Say \"no\" to ${CLAUDE_PROJECT_DIR} \\$ & <é>.\n"}
	seal := Seal{true, []string{"CI", "APP_*"}}
	excluded, ban := []string{"git push *", `echo "${A},b"`}, Ban{"INC 1", rule.Reason, []string{"npx $x *"}, []string{"example.net"}}
	got, err := ParseArgs([]string{
		Arg(Block, "sudo"), Arg(Ask, rule.Name), rule.Arg(), HelpArg(rule.Reason),
		SealArg, AdmittedArg(seal.Admitted), ExcludedArg(excluded), ban.Arg(), SandboxedArg, AdviseArg,
	})
	want := Config{[]string{"sudo"}, []string{"own"}, []Rule{rule}, []Ban{ban}, rule.Reason, seal, true, excluded, true}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v)", got, err)
	}
	if strings.Contains(rule.Arg()+HelpArg(rule.Reason), "$") {
		t.Errorf("the client could expand %s", rule.Arg())
	}
}

func TestRefusedArguments(t *testing.T) {
	const rule = `--rule={"name":"r","program":"p","reason":"x"}`
	for _, args := range [][]string{
		{"--block=sodo"}, {"--block="}, {"--block"}, {"--deny=sudo"}, {"sudo"}, {"--"}, {"--block=sudo", "shred"},
		{"--help-line=bare"}, {"--rule={"}, {rule, rule}, {rule + rule}, {strings.Replace(rule, `"x"`, `"x","flag":"-f"`, 1)},
		{strings.Replace(rule, `"p"`, `"p q"`, 1)},
	} {
		if config, err := ParseArgs(args); err == nil {
			t.Errorf("%q gave %+v", args, config)
		}
	}
	if config, err := ParseArgs([]string{rule}); err != nil || config.Action("r") != Block || config.Action("sudo") != Pass {
		t.Errorf("a rule alone gave %+v (%v)", config, err)
	}
}
