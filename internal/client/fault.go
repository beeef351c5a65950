package client

import (
	"fmt"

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
	// Field is the value, with its name and the name's position unless it is an entry of a list. Holder is the object that has it.
	Field  tree.Field
	Holder *tree.Node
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
