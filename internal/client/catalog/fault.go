package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// FaultKind says what is wrong with a value.
type FaultKind uint8

// The kinds of fault.
const (
	WrongType  FaultKind = iota
	BadValue             // of the right type
	Incomplete           // an object lacks a field, or has fields that exclude each other
	UnknownKey           // the client has no such key there
	WrongScope           // the client does not read the key or the value from such a file
	Futile               // the client keeps the value, and it can have no effect
	Converted            // the client honours the value, in the form that Fault.Meant has
)

// Fault is something in a document that the client does not take as it is written.
type Fault struct {
	Kind FaultKind
	// Key is dotted, with no mark for a list's entries.
	Key string
	// Entry is the catalog's for the key, or for an UnknownKey that of the object that has it.
	Entry *Entry
	// Field is the value, with its name and the name's position unless it is an entry of a list.
	Field tree.Field
	// Problem completes a sentence that starts with the key. It and Remedy may be empty for an UnknownKey.
	Problem, Remedy string
	// Names are the fields of which an Incomplete object lacks one, or the scopes that read what is in the WrongScope.
	Names []string
	// Meant is what a Converted value is read as, or nil if that is as no value.
	Meant *tree.Node
	Loss  Loss

	pending, grave bool
}

// Extent is how much a fault costs.
type Extent uint8

// The extents.
const (
	LosesNothing Extent = iota // beyond the faulty value itself
	LosesEntry                 // one entry of the list at Loss.Key
	LosesKey
	LosesFile
)

// Loss is what the client throws away because of a fault.
type Loss struct {
	Extent Extent
	Key    string
	// Instead is what the client reads in its place, or nil. If Varies is set, it reads something that is not modelled.
	Instead *tree.Node
	Varies  bool
	// Withheld are the granting keys that go with it.
	Withheld []string

	says string
}

// String says in sentences what the client does.
func (l Loss) String() string {
	lost := l.Key
	if l.Extent == LosesEntry {
		lost = "this entry of " + l.Key
	}
	var said string
	switch {
	case l.says != "":
		said = l.says
	case l.Extent == LosesFile:
		said = "This voids the whole file, denies included."
	case l.Extent == LosesNothing:
		said = "It is silently ignored."
	case l.Instead != nil:
		said = fmt.Sprintf("The client reads %s as %s, and keeps the rest of the file.", lost, l.Instead)
	case l.Key == KeyHooks:
		said = "The client drops every hook of the file, and keeps the rest."
	default:
		said = fmt.Sprintf("The client drops %s, and keeps the rest of the file.", lost)
	}
	if len(l.Withheld) > 0 {
		said += fmt.Sprintf(" It also withholds %s.", text.Series(l.Withheld, "and"))
	}
	return said
}

// loss returns what the client drops for a fault at or below this place. stops is false if the fault costs something higher up.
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

// closedLocks returns the strictest values of the locks in a block, which the client uses if the block is not an object.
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
