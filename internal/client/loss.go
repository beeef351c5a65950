package client

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// loss returns what the client does if it stops a fault at this place.
func (p place) loss(s situation) (loss Loss, stops bool) {
	loss = Loss{Extent: LosesKey, Key: p.key, Withheld: p.withheld(s)}
	if p.isEntry && p.field.Name == "" {
		loss.Extent = LosesEntry
	}
	drops := p.entry.rule(ruleDrops, p.isEntry, s)
	if s.managed {
		drops = cmp.Or(p.entry.rule(ruleLock, p.isEntry, s), drops)
	}
	switch origin := p.field.Value.Origin; {
	case drops != nil:
		loss.Instead, loss.Varies, loss.says = drops.value(origin), drops.argument == "?", drops.says
	case !s.managed || p.depth != 1 && !p.inBlock:
		return Loss{}, false
	case !p.isEntry && p.isBlock(s):
		loss.Instead = p.entry.closedLocks(s, origin)
		loss.says = fmt.Sprintf("The client drops %s, and uses the strictest value for most locks below it.", p.key)
	}
	return loss, true
}

// value returns the JSON of the rule's argument, or nil if that is none.
func (r *rule) value(origin tree.Origin) *tree.Node {
	value, err := tree.Decode([]byte(r.argument))
	if err != nil {
		return nil
	}
	value.Origin = origin.Because("the client cannot read the value")
	return value
}

// closedLocks returns what the client makes of a block that is no object.
func (e *Entry) closedLocks(s situation, origin tree.Origin) (closed *tree.Node) {
	block := e.rule(ruleBlock, false, s)
	for _, name := range e.ChildNames() {
		child := e.Child(name)
		if lock := child.rule(ruleLock, false, s); lock == nil {
			closed = closed.With(child.closedLocks(s, origin), name)
		} else if block == nil || !slices.Contains(block.list, name) {
			closed = closed.With(lock.value(origin), name)
		}
	}
	return closed
}

// withheld returns the keys, of those that are set, that the client withholds if it drops this place.
func (p place) withheld(s situation) (keys []string) {
	if withholds := p.entry.rule(ruleWithholds, p.isEntry, s); withholds != nil {
		for _, name := range withholds.list {
			if key := strings.TrimSuffix(p.key, tree.LastName(p.key)) + name; grants(key, p.holder.Get(name)) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func grants(key string, value *tree.Node) bool {
	if key == KeyDefaultMode {
		return slices.Contains([]Mode{AcceptEdits, Auto, Bypass}, Mode(value.Str()))
	}
	return value != nil
}

func withhold(settings *tree.Node, key string) *tree.Node {
	if mode := settings.Lookup(key); key == KeyDefaultMode {
		return settings.Set(key, tree.NewString(string(Default), mode.Because("the client cannot read a list of restrictions")))
	}
	return settings.Set(key, nil)
}
