package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// maxOrderedRules bounds the lists whose "!" rules are analysed. Any change to a longer list with such a rule counts as looser.
const maxOrderedRules = 2000

// rule is an entry of a list of permission rules.
type rule struct {
	*permission.Rule
	node *tree.Node
	// exemptions are the later "!" rules that may cancel part of it.
	exemptions []rule
}

// ruleSet is the rules of one side.
type ruleSet struct {
	settings *tree.Node
	old      bool
	own      map[permission.Verdict][]rule // the document's
	pooled   map[permission.Verdict][]rule // those and, for a snippet, the managed ones
}

func (f *fleets) rulesOf(settings *tree.Node, list permission.Verdict, scope catalog.Scope) (rules []rule, ok bool) {
	entries := catalog.RulesIn(settings, list).Entries()
	rules = make([]rule, len(entries))
	for i, node := range entries {
		rules[i] = rule{Rule: f.rules.Rule(node, list, scope), node: node}
	}
	for i, negation := range rules {
		if negation.Negated && len(rules) > maxOrderedRules {
			return nil, false
		}
		for j := 0; negation.Negated && j < i; j++ {
			earlier := &rules[j]
			sameKind := earlier.Kind == permission.Path && earlier.Tool == negation.Tool && !earlier.Negated
			// A "!" after an anchor is not compared, and is taken to cancel anything.
			if sameKind && (!catalog.IsNegation(negation.Text) || catalog.Cancels(negation.Text, earlier.Text)) {
				earlier.exemptions = append(earlier.exemptions, negation)
			}
		}
	}
	return rules, true
}

func (d *document) ruleSet(settings, managed *tree.Node, old bool) (set ruleSet, ok bool) {
	set = ruleSet{settings, old, map[permission.Verdict][]rule{}, map[permission.Verdict][]rule{}}
	for _, list := range permission.Lists {
		own, ownOK := d.rulesOf(settings, list, d.scope)
		inherited, inheritedOK := d.rulesOf(managed, list, catalog.Managed)
		if !ownOK || !inheritedOK {
			return set, false
		}
		set.own[list], set.pooled[list] = own, append(slices.Clip(own), inherited...)
	}
	return set, true
}

// permissionRules compares the deny, ask and allow lists together, since an entry of one can make up for, or shadow, an entry of another.
func (d *document) permissionRules() {
	changed := slices.DeleteFunc(slices.Clone(permission.Lists), func(list permission.Verdict) bool {
		return tree.Equal(catalog.RulesIn(d.before, list), catalog.RulesIn(d.after, list))
	})
	if len(changed) == 0 || d.isSnippet() && d.viewBefore.Discards(catalog.KeyAllow) && d.viewAfter.Discards(catalog.KeyAllow) {
		return
	}
	before, beforeOK := d.ruleSet(d.before, d.managedBefore, true)
	after, afterOK := d.ruleSet(d.after, d.managedAfter, false)
	if !beforeOK || !afterOK {
		d.add(looser, d.prefix+catalog.KeyPermissions,
			causeOf(d.before.Get(catalog.KeyPermissions), d.after.Get(catalog.KeyPermissions)), "changes").
			Detail = "A list that has \"!\" rules is too long to be compared rule by rule."
		return
	}
	for _, list := range changed {
		key := catalog.RulesKey(list)
		from, to := d.before.Lookup(key), d.after.Lookup(key)
		if d.scope == floorScope && list == permission.Allow && (from == nil || to == nil) {
			d.floorKey(key, catalog.Lookup(key), from, to)
			continue
		}
		gain := catalog.Lookup(key).Gain()
		d.unmatchedRules(list, before, after, gain.Reversed())
		d.unmatchedRules(list, after, before, gain)
	}
}

// unmatchedRules reports each rule of side that has an effect which the rules of other lack. direction is that of such a change.
func (d *document) unmatchedRules(list permission.Verdict, side, other ruleSet, direction result.Direction) {
	counterparts := map[string]rule{}
	for _, r := range other.own[list] {
		counterparts[r.node.Identity()] = r // the last has the fewest exemptions
	}
	key, budget := d.prefix+catalog.RulesKey(list), maxCoverChecks
	for _, r := range side.own[list] {
		counterpart, kept := counterparts[r.node.Identity()]
		if r.Negated || kept && len(extraExemptions(counterpart, r)) == 0 {
			continue
		}
		budget -= len(other.pooled[permission.Deny]) + len(other.pooled[permission.Ask]) + len(other.pooled[permission.Allow]) + 1
		change := d.entry(direction, key, r.node, side.old)
		change.rule = r.Rule
		exemptions := extraExemptions(counterpart, r)
		if kept {
			describeExemption(change, r, exemptions[0], side.old)
		}
		if budget < 0 {
			continue
		}
		if d.softening(change, r, side, other) {
			continue
		}
		change.Detail = d.bindsSandbox(r, side.old)
		switch redundancy := d.redundant(r, side, other, direction); {
		case redundancy != "" && change.Detail != "": // no verdict changes, so there is no witness
		case redundancy != "":
			change.Direction, change.Detail = same, redundancy
		case r.Kind == permission.Inert && direction == stricter:
			change.Direction, change.Detail = unclassified, "This release does not know what the rule matches."
		default:
			change.probe = &probe{snippets: d.scope != catalog.Managed, calls: func() (calls []permission.Call) {
				for _, source := range append(exemptions, r) {
					calls = append(calls, examples(source.Rule)...)
				}
				return calls
			}}
		}
	}
}

// describeExemption rewords a change to a rule that is on both sides, where only one has a "!" rule after it.
func describeExemption(change *change, r, negation rule, added bool) {
	summary := "no longer has " + negation.node.String() + " after " + r.node.String()
	if added {
		summary = "has " + negation.node.String() + " after " + r.node.String() + ", which cancels part of it"
	}
	change.reword(cause{negation.node.Origin, !added}, summary)
}

// extraExemptions returns the "!" rules that follow a and do not follow b.
func extraExemptions(a, b rule) (extra []rule) {
	if len(a.exemptions) == 0 {
		return nil
	}
	shared := make(map[string]bool, len(b.exemptions))
	for _, negation := range b.exemptions {
		shared[negation.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(a.exemptions), func(negation rule) bool { return shared[negation.Text] })
}

// hasRelativeRule reports whether a deny or ask rule follows the working directories.
func hasRelativeRule(settings *tree.Node) bool {
	rules := slices.Concat(settings.Lookup(catalog.KeyDeny).Strings(), settings.Lookup(catalog.KeyAsk).Strings())
	return slices.ContainsFunc(rules, func(text string) bool {
		r := permission.ParseRule(text, permission.Deny)
		return r.Kind == permission.Path && r.Anchor == permission.AtWorkingDirectory
	})
}
