package floor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Allowance is an addition that a floor would refuse, but that an approved fragment or delegate allows.
type Allowance struct {
	Key   string
	Value *tree.Node
	// Fragment is the approved fragment that supplies the value. It is empty if the key is delegated.
	Fragment string
}

// supplies tests whether a fragment contains the value that a floor would refuse.
type supplies func(*resolve.Fragment) bool

// valueAt returns the test for a value, or for a list's entry, at a path in the settings.
func valueAt(path []string, value *tree.Node) supplies {
	return func(f *resolve.Fragment) bool {
		held := f.Settings.Get(path...)
		return tree.Equal(held, value) ||
			slices.ContainsFunc(held.Entries(), func(entry *tree.Node) bool { return tree.Equal(entry, value) })
	}
}

// approved reports whether an approved fragment of the subject supplies the value.
func (c *check) approved(key string, value *tree.Node, test supplies) bool {
	suppliers := lists.Filter(c.subject.Approved(c.holder), test)
	if len(suppliers) == 0 {
		return false
	}
	// A fragment also supplies what it includes. The credit goes to the one that the value is written in.
	author := max(0, slices.IndexFunc(suppliers, func(f *resolve.Fragment) bool { return f.Owner == value.Owner }))
	c.allowances = append(c.allowances, Allowance{key, value, suppliers[author].Name})
	return true
}

// allowed reports whether an approved fragment supplies the value or the key is delegated, and records which.
func (c *check) allowed(key string, value *tree.Node, test supplies) bool {
	if c.approved(key, value, test) {
		return true
	}
	delegated := c.delegated(key)
	if delegated {
		c.allowances = append(c.allowances, Allowance{Key: key, Value: value})
	}
	return delegated
}

// delegated reports whether the holder lets descendants set the key.
func (c *check) delegated(key string) bool {
	return slices.ContainsFunc(c.holder.Delegated().Strings(), func(entry string) bool { return resolve.NamesKey(entry, key) })
}

// refusal is a value that one floor or more refuse, and that their owners can open.
type refusal struct {
	key, how    string
	value, held *tree.Node
	test        supplies
	path        []string // in the settings, if the value is one of them
	or          string   // a further way to open it, as a sentence

	finding diag.Draft
	holders []string
}

// written identifies a value by where it stands and what it says.
type written struct {
	at        tree.Pos
	key, text string
}

// refuse reports a value once, however many floors refuse it. The advice gives the fragment or the delegate line that would open it.
func (c *check) refuse(r refusal) {
	id := written{r.value.Pos, r.key, r.value.Text}
	first := c.refused[id]
	switch {
	case first != nil:
		first.finding.See(r.held.Pos, fmt.Sprintf("the floor of %q refuses it too", c.holder.Name))
		r.finding, r.holders = first.finding, first.holders
	case c.reported(r.value):
		return
	default:
		r.finding = c.violation(r.value.Pos, r.held, r.key, "%s %s", r.key, r.how)
	}
	// A holder with no floor attribute uses its ancestors' approve and delegate lists, and the advice names those ancestors already.
	if first == nil || len(c.holder.Approvers()) == 1 {
		r.holders = append(r.holders, strconv.Quote(c.holder.Name))
	}
	c.refused[id] = &r
	if advice := c.remedy(r.test, ""); advice == "" {
		fragments := cmp.Or(c.alternative(r.path), c.whereApproved())
		r.finding.Detail(askForAnyApproval+"%s%s", text.Series(r.holders, "and"), r.key, r.or, fragments)
	} else if first == nil {
		r.finding.Detail("%s", advice)
	}
}

// remedy returns advice for a refused value: the fragment that supplies it if there is one, and otherwise the given text.
func (c *check) remedy(test supplies, otherwise string, args ...any) string {
	if c.holder != c.subject {
		if offer := lists.Find(c.subject.Offers(c.holder), test); offer != nil {
			return fmt.Sprintf("The approved fragment %q has this. Remove it here, and add %[1]q to include.", offer.Name)
		}
		if included := lists.Find(c.subject.Unapproved(c.holder), test); included != nil && len(c.holder.Source.Approve.Entries()) > 0 {
			return fmt.Sprintf("It comes from the fragment %q, and %q approves only those in %s. Ask its owners to approve this one.",
				included.Name, c.holder.Name, text.Series(c.holder.Source.Approve.Strings(), "and"))
		}
	}
	return fmt.Sprintf(otherwise, args...)
}

// alternative mentions an approved fragment that gives the key another value, or returns "".
func (c *check) alternative(path []string) string {
	setsKey := func(f *resolve.Fragment) bool { return f.Settings.Get(path...).Is(tree.String) }
	if offer := lists.Find(c.subject.Offers(c.holder), setsKey); offer != nil {
		return fmt.Sprintf(" The approved fragment %q gives this key another value.", offer.Name)
	}
	return ""
}

// whereApproved says where the holder's approved fragments are kept, or returns "" if it approves none.
func (c *check) whereApproved() string {
	paths := c.holder.ApprovedPaths().Strings()
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf(" Such a fragment goes in a place that %q approves: %s.", c.holder.Name, strings.Join(paths, ", "))
}

const (
	askForFragment    = "Remove this, or ask the owners of %q for an approved fragment or an exception.%s"
	askForAnyApproval = "Remove this, or ask the owners of %s for an approved fragment, an exception, " +
		"or delegate = [%q], which admits any value."
)

// files refuses a shipped file that the client runs by itself, or whose path the inherited or approved settings name.
func (c *check) files() {
	const key = "files"
	inherited := c.holder.HandedDownFiles()
	for _, shipped := range c.subject.HandedDownFiles()[len(inherited):] {
		test := func(f *resolve.Fragment) bool { return slices.Contains(f.Files, shipped.File) }
		for _, file := range shipped.Files {
			path, how := c.subject.System.Absolute(file.Path), ""
			switch {
			case file.Place != nil && file.Place.RunsPrograms:
				how = "ships " + file.Place.Kind + "s that can run programs"
			case c.holder.HandedDown().Managed.Mentions(path) ||
				slices.ContainsFunc(c.subject.Approved(c.holder), func(f *resolve.Fragment) bool { return f.Settings.Mentions(path) }):
				how = "supplies a path that inherited or approved settings name"
			default:
				continue
			}
			if name := tree.NewString(shipped.File.Name, tree.Origin{Pos: shipped.At}); !c.allowed(key, name, test) {
				c.refuse(refusal{key: key, value: name, how: fmt.Sprintf("gains %s, which %s", name, how), held: c.whole(), test: test})
			}
			break
		}
	}
}

// liftsGuard reports whether the addition would switch off the floor's guard. No approved fragment may do that.
func (c *check) liftsGuard(a addition) bool {
	return a.key == catalog.KeyHooksOff && c.holder.Source.Guard != nil
}
