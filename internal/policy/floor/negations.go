package floor

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const maxNegations = 200

// withinNegationLimit bounds the checks below, which compare each "!" rule with each rule of a floor.
func withinNegationLimit(p *resolve.Profile, findings *diag.List) bool {
	rules := lists.FlatMap(p.HandedDown().Managed.Get(catalog.KeyPermissions).Members(), func(list tree.Field) []*tree.Node {
		return lists.Filter(list.Value.Items, func(rule *tree.Node) bool { return catalog.IsNegation(rule.Text) })
	})
	if len(rules) > maxNegations {
		findings.Add(diag.OverLimit, rules[maxNegations].Pos, `the profile has more than %d "!" rules`, maxNegations).
			Detail("Write narrower rules instead.")
	}
	return len(rules) <= maxNegations
}

// negations reports "!" rules that cancel a path rule of the floor, or of an approved fragment, whose settings are given.
// The holder's own settings are checked too, or its floor would promise a rule that has no effect.
func (c *check) negations(settings *tree.Node) {
	for _, key := range []string{catalog.KeyDeny, catalog.KeyAsk} {
		if c.holder != c.subject && !c.ofFragment && c.delegated(key) {
			continue
		}
		floor, rules := settings.Lookup(key), c.result.Managed.Lookup(key)
		var approvers []*tree.Node // an approver may change its own fragment
		if c.ofFragment {
			approvers = c.holder.HandedDown().Managed.Lookup(key).Entries()
		}
		for i, negation := range rules.Entries() {
			if !catalog.IsNegation(negation.Str()) || slices.Contains(approvers, negation) {
				continue
			}
			for _, held := range floor.Entries() {
				// The floor may cancel its own rule, and a later repeat of the rule restores it.
				if catalog.Cancels(negation.Text, held.Str()) && lastIndex(rules, held.Text) < i && follows(floor, held, negation) &&
					!c.approvedExemption(key, negation, held.Text) {
					c.violation(negation.Pos, held, key, "%s cancels %s", negation, held)
				}
			}
			if key == catalog.KeyDeny && !c.ofFragment {
				c.protectionStays(negation)
			}
		}
	}
}

// approvedExemption reports whether an approved fragment exempts one named file from a wildcard rule.
// A wider exemption could cancel the whole rule, so none is allowed.
func (c *check) approvedExemption(key string, negation *tree.Node, rule string) bool {
	return pattern.HasWildcard(strings.ReplaceAll(rule, "**", "")) && !pattern.HasWildcard(strings.Replace(negation.Text, "!", "", 1)) &&
		c.approved(key, negation, valueAt(strings.Split(key, "."), negation))
}

// protectionStays reports a "!" rule that cancels a protected path.
// One that the holder inherited is harmless: the protection comes after it.
func (c *check) protectionStays(negation *tree.Node) {
	if slices.Contains(c.holder.Inherited().Managed.Lookup(catalog.KeyDeny).Entries(), negation) {
		return
	}
	for _, p := range resolve.ProtectedPaths(c.holder.Source.Protect) {
		if slices.ContainsFunc(p.Rules(), func(rule string) bool {
			return catalog.Cancels(negation.Text, rule) && !c.approvedExemption(catalog.KeyDeny, negation, rule)
		}) {
			c.violation(negation.Pos, p.Entry, catalog.KeyDeny, "%s cancels the protection of %s", negation, p.Entry)
		}
	}
}

// narrowingStays checks the "!" entries of a list that grants. Each narrows the grants before it, so it must stay, and stay after them.
func (c *check) narrowingStays(k floorKey) {
	for i, negation := range k.want.Items {
		if !catalog.IsNegation(negation.Str()) {
			continue
		}
		kept := lastIndex(k.managed, negation.Text)
		if kept < 0 {
			c.violation(c.droppedAt(k.key, negation), negation, k.key, "%s loses %s", k.key, negation)
			continue
		}
		for _, granted := range k.want.Items[:i] {
			again := lastIndex(k.managed, granted.Text)
			if again > kept && lastIndex(k.want, granted.Text) < i && catalog.Cancels(negation.Text, granted.Text) {
				c.violation(k.managed.Items[again].Pos, negation, k.key,
					"%s repeats %s after %s, which undoes it", k.key, granted, negation)
			}
		}
	}
}

// follows reports whether the list has rule after every mention of other.
func follows(list, rule, other *tree.Node) bool {
	return lastIndex(list, other.Text) < lastIndex(list, rule.Text)
}

func lastIndex(list *tree.Node, text string) int {
	for i, item := range slices.Backward(list.Entries()) {
		if item.Str() == text {
			return i
		}
	}
	return -1
}
