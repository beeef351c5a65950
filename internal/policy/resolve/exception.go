package resolve

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidException  = diag.Define("invalid-exception", diag.Error)
	exceptionExpired  = diag.Define("exception-expired", diag.Error)
	exceptionExpiring = diag.Define("exception-expiring", diag.Warning)
)

// ExpiryNoticeDays is how long before its last day an exception is called about to expire.
const ExpiryNoticeDays = 14

// Exception is an exception with the profile whose floor it relaxes.
type Exception struct {
	*syntax.Exception
	Holder *Profile
}

// applicableExceptions returns the exceptions that name the profile, or that name an ancestor and reach its descendants.
func (p *Profile) applicableExceptions() (applicable []Exception) {
	lineage := p.Lineage()
	for i, holder := range lineage {
		for _, e := range holder.Source.Exceptions {
			if slices.ContainsFunc(lineage[i:], func(named *Profile) bool {
				name := named.Source.Name
				isListed := e.Profiles.Find(name) != nil || p.variant != nil && e.Profiles.Find(name+"."+p.variant.Text) != nil
				return isListed && (named == p || e.Descendants.IsTrue())
			}) {
				applicable = append(applicable, Exception{e, holder})
			}
		}
	}
	return applicable
}

// HeldExceptions returns the exceptions that reach the profile, as its build records them.
func (p *Profile) HeldExceptions() []result.HeldException {
	return lists.Map(p.Exceptions, func(e Exception) result.HeldException {
		return result.HeldException{Name: e.Name, Expires: e.Expires.Str()}
	})
}

// Without returns the Written documents as they would be without the exceptions declared in those ancestors.
func (p *Profile) Without(holders ...*Profile) Documents {
	if !slices.ContainsFunc(p.Exceptions, func(e Exception) bool { return slices.Contains(holders, e.Holder) }) {
		return p.Written
	}
	return p.relaxed(holders, &diag.List{})
}

// relaxed applies the profile's exceptions to its settings, except for the exceptions declared in the profiles in without.
func (p *Profile) relaxed(without []*Profile, faults *diag.List) Documents {
	d := p.HandedDown()
	for _, e := range p.Exceptions {
		if slices.Contains(without, e.Holder) {
			continue
		}
		// Two exceptions may drop the same entry, so a drop is at fault only if it matches neither the current nor the original settings.
		var now, originally diag.List
		next := d.drop(e.Drop, &now)
		if len(now) > 0 {
			if p.HandedDown().drop(e.Drop, &originally); len(originally) > 0 {
				*faults = append(*faults, now...)
			}
		}
		d = next.merge(Documents{Managed: e.Managed})
	}
	return d
}

// checkExpiry reports an exception that has ended, ends soon, or lasts longer than the fleet allows.
func (f *Fleet) checkExpiry(e *syntax.Exception, faults *diag.List) {
	if e.LastDay.IsZero() {
		return
	}
	longest, _ := strconv.Atoi(f.Config.MaxExceptionDays.String())
	switch day := f.today.UTC().Truncate(24 * time.Hour); {
	case longest > 0 && !f.today.IsZero() && e.LastDay.After(day.AddDate(0, 0, longest)):
		faults.Add(invalidException, e.Expires.Pos, "exception %q ends more than %s from today", e.Name, text.Count(longest, "day")).
			Detail("Set expires to %s or earlier.", day.AddDate(0, 0, longest).Format(time.DateOnly)).
			See(f.Config.MaxExceptionDays.Pos, "the limit")
	case result.HeldException{Expires: e.Expires.Text}.Ended(f.today):
		faults.Add(exceptionExpired, e.Expires.Pos, "exception %q expired on %s", e.Name, e.Expires.Text).
			Detail("Remove it, or have the floor's owners set a new date. Machines keep the relaxed policy until a new build reaches them.")
	case !day.AddDate(0, 0, ExpiryNoticeDays).Before(e.LastDay):
		faults.Add(exceptionExpiring, e.Expires.Pos, "exception %q ends on %s", e.Name, e.Expires.Text).
			Detail("After that day the build fails. Remove it, or have the floor's owners set a new date.")
	}
}

// checkExceptions validates the exceptions that holder declares.
// A wrong profile name relaxes nothing, so it does not stop the holder's other descendants from building.
func (f *Fleet) checkExceptions(holder *Profile) {
	for _, e := range holder.Source.Exceptions {
		f.checkExpiry(e, &f.Faults)
		idle := len(e.Profiles.Entries()) == 0 || cmp.Or(e.Drop, e.Managed, e.Waive) == nil
		if idle && !holder.Source.Incomplete {
			f.Faults.Add(invalidException, e.Pos, "exception %q does nothing", e.Name).
				Detail("Name at least one profile, and give it drop, managed or waive.")
		}
		for _, name := range e.Profiles.Entries() {
			switch p := f.Named(name, &f.Faults); {
			case p == nil || p.broken: // reported already
			case !slices.ContainsFunc(p.Lineage(), func(ancestor *Profile) bool { return ancestor.Source.Name == holder.Name }):
				f.Faults.Add(invalidException, name.Pos, "profile %q does not descend from %q", p.Name, holder.Name).
					Detail("An exception relaxes only the floor of the profile that holds it. " +
						"Move it to the profile whose floor is in the way.")
			case p.Source.Abstract.IsTrue() && !e.Descendants.IsTrue():
				f.Faults.Add(invalidException, name.Pos, "profile %q is abstract", p.Name).
					Detail("An exception is not inherited. Add descendants = true, or name the profiles that need it.")
			}
		}
		for _, name := range e.Waive.Entries() {
			f.checkWaiver(holder, name)
		}
	}
}

// checkWaiver checks an entry of waive. It must name a waivable check, or a test of the holder or of a fragment that it approves.
func (f *Fleet) checkWaiver(holder *Profile, name *tree.Node) {
	forms := lists.FlatMap(append([]*Profile{holder}, holder.variants...), (*Profile).EveryForm)
	own := lists.FlatMap(forms, func(form *Profile) []*syntax.Test { return form.Source.Tests })
	offered := lists.FlatMap(holder.Offers(holder), func(offer *Fragment) []*syntax.Test { return offer.tests })
	tests := lists.Map(append(own, offered...), func(test *syntax.Test) string { return test.Name })
	var faults diag.List
	check, root := diag.Lookup(name.Text), f.Config.Root
	switch {
	case slices.Contains(tests, name.Text) && check == nil: // it waives a test
	case check == nil:
		unknownCheck(&faults, name.Pos, name.Text, append(diag.Names(), tests...))
	case !check.Waivable:
		faults.Add(invalidException, name.Pos, "nothing waives %s", check.Name).Detail("%s", howToLift(check))
	case root != nil && root.Text != holder.Name:
		faults.Add(invalidException, name.Pos, "only the root profile %q may waive a check", root.Text).
			Detail("Move the exception there, so that the root's owners review it.").See(root.Pos, "the root is set here")
	}
	for _, form := range forms {
		form.declared = append(form.declared, faults...)
	}
}

func unknownCheck(faults *diag.List, at tree.Pos, name string, known []string) {
	faults.Add(unknownName, at, "there is no check %q, and this profile has no such test to waive", name).
		Detail("%s A finding shows its check's name; a test is waived only by the profile that wrote it.", text.Suggest(name, known))
}

func howToLift(check *diag.Check) string {
	if check.Waivable {
		return "Mend the fault, or waive the check in an exception."
	}
	return "Mend the fault. To relax a floor, give an exception drop or managed."
}
