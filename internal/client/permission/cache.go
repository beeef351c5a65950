package permission

import (
	"slices"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/guard"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Cache parses each rule once, however many profiles inherit it. A nil Cache parses every time.
type Cache struct {
	rules    sync.Map
	lines    parallel.TryMemo[command, *line]
	calls    parallel.TryMemo[string, Call]
	verdicts parallel.Memo[guarded, client.GuardVerdict]
}

// command is a shell command in a place.
type command struct {
	text  string
	place Place
}

func (c *Cache) line(text string, place Place) (*line, error) {
	if c == nil {
		return readLine(text, place)
	}
	return c.lines.Try(command{text, place}, func() (*line, error) { return readLine(text, place) })
}

// guarded is all that one guard's verdict depends on.
type guarded struct {
	call    guard.Call
	hook    *tree.Node
	matcher string
}

func (c *Cache) verdict(guards []client.Guard, call guard.Call) client.GuardVerdict {
	judge := func() client.GuardVerdict { return client.JudgeByGuards(guards, call) }
	if c == nil || len(guards) != 1 {
		return judge()
	}
	return c.verdicts.Get(guarded{call, guards[0].Node, guards[0].Matcher}, judge)
}

// Call is ParseCall, once for each text. The caller must not change the call's input.
func (c *Cache) Call(text string) (Call, error) {
	return c.calls.Try(text, func() (Call, error) { return ParseCall(text) })
}

// Append appends the rule that each entry of a list holds.
func (c *Cache) Append(rules []*Rule, entries *tree.Node, list Verdict, scope catalog.Scope) []*Rule {
	if len(entries.Entries()) == 0 {
		return rules
	}
	rules = slices.Grow(rules, len(entries.Items))
	previous := &Rule{}
	for _, entry := range entries.Entries() {
		// Inherited entries come in the same order in every descendant, so most need no search.
		r := previous.next.Load()
		if !r.isOf(entry, list, scope) {
			r = c.Rule(entry, list, scope)
			previous.next.Store(r)
		}
		rules, previous = append(rules, r), r
	}
	return rules
}

// isOf reports whether the rule was parsed from that entry, list and scope. Through a local, one entry can be in several lists.
func (r *Rule) isOf(entry *tree.Node, list Verdict, scope catalog.Scope) bool {
	return r != nil && r.Node == entry && r.List == list && r.Scope == scope
}

// Rule returns the rule that one entry holds.
func (c *Cache) Rule(entry *tree.Node, list Verdict, scope catalog.Scope) *Rule {
	if c != nil {
		if known, found := c.rules.Load(entry); found && known.(*Rule).isOf(entry, list, scope) {
			return known.(*Rule)
		}
	}
	r := ParseRule(entry.Str(), list)
	r.Scope, r.Node = scope, entry
	if c != nil {
		c.rules.Store(entry, r)
	}
	return r
}
