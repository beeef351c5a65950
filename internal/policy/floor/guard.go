package floor

import (
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// guard holds the result's guard to the holder's. A rule that asks may come to block.
func (c *check) guard() {
	want, got := c.holder.Source.Guard, c.result.Guard
	if want == nil {
		return
	}
	c.entriesStay(want.Get("block"), got.Get("block"), "guard.block")
	if asked := want.Get("ask"); asked != nil {
		c.entriesStay(asked, tree.NewList(asked.Origin, resolve.GuardNames(got)...), "guard.ask")
	}
	// The holder relies on every definition that it inherits, too.
	for _, rule := range c.holder.HandedDown().Guard.Get("rule").Members() {
		key, now := "guard.rule."+rule.Name, got.Get("rule", rule.Name)
		turnedOn := want.Get("block").Find(rule.Name) != nil || want.Get("ask").Find(rule.Name) != nil
		if !turnedOn || tree.Equal(rule.Value, now) {
			continue
		}
		at := c.droppedAt(key, nil)
		for _, descendant := range c.subject.Lineage()[len(c.holder.Lineage()):] {
			if again := descendant.Source.Guard.Get("rule", rule.Name); again != nil {
				at = again.Pos
			}
		}
		c.violation(at, rule.Value, key, "%s is changed or dropped", key)
	}
}
