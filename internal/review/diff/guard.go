package diff

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// guardRule is a rule of the guard that is on.
type guardRule struct {
	name, body *tree.Node // a built-in rule has no body
	action     guard.Action
}

func rulesOf(block *tree.Node) (rules []guardRule) {
	for _, name := range slices.Concat(block.Get("block").Entries(), tree.Missing(block.Get("ask"), block.Get("block"))) {
		r := guardRule{name, block.Get("rule", name.Text), guard.Ask}
		if block.Get("block").Find(name.Text) != nil {
			r.action = guard.Block
		}
		if r.body != nil || guard.IsBuiltin(name.Text) {
			rules = append(rules, r)
		}
	}
	return rules
}

// covers reports whether r matches every command that other does. Names and reasons are ignored.
func (r guardRule) covers(other guardRule) bool {
	if r.body == nil || other.body == nil {
		return r.body == other.body && r.name.Text == other.name.Text
	}
	words := func(body *tree.Node) []string { return strings.Fields(body.Get("subcommand").Str()) }
	flags, otherFlags := r.body.Get("flags"), other.body.Get("flags")
	coversSubcommand := len(words(r.body)) == 0 || slices.Equal(words(r.body), words(other.body))
	coversFlags := len(flags.Entries()) == 0 || len(otherFlags.Entries()) > 0 && len(tree.Missing(otherFlags, flags)) == 0
	return tree.Equal(r.body.Get("program"), other.body.Get("program")) && coversSubcommand && coversFlags
}

func (r guardRule) examples() []permission.Call {
	var config guard.Config
	if r.body != nil {
		config.Rules = []guard.Rule{resolve.GuardRule(r.name.Text, r.body)}
	}
	return lists.Map(config.Examples(r.name.Text), bash)
}

// guardRules compares two guard blocks by what their rules match and do.
func (c *changes) guardRules(prefix string, before, after *tree.Node) {
	if tree.Equal(before, after) {
		return
	}
	if was, now := before.Get("help"), after.Get("help"); prefix == "" && !tree.Equal(was, now) {
		c.replaced(same, "guard.help", was, now)
	}
	if prefix == "" && before != nil && after != nil {
		const list = resolve.GuardVariables
		c.list(listChange{key: "guard." + list, before: before.Get(list), after: after.Get(list), gain: looser})
	}
	rules := map[bool][]guardRule{true: rulesOf(before), false: rulesOf(after)}
	for _, old := range []bool{true, false} {
		for _, r := range rules[old] {
			other := rules[!old]
			if slices.ContainsFunc(other, func(wide guardRule) bool { return wide.action >= r.action && wide.covers(r) }) {
				continue
			}
			change := c.entry(byPresence(!old, stricter), prefix+"guard."+r.action.String(), r.name, old)
			stays := slices.ContainsFunc(other, func(same guardRule) bool {
				return same.name.Text == r.name.Text && same.action == r.action
			})
			if stays && r.body != nil {
				change.reword(cause{r.body.Origin, old}, verbOf(old)+" commands of "+r.name.String())
			}
			change.probe = &probe{calls: r.examples}
			if !old && r.action == guard.Ask && prefix == "" {
				change.Direction, change.Detail = mixed, "The guard prompts even in dontAsk mode, where the client would refuse."
			}
		}
	}
}
