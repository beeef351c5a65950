package diff

import (
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// maxOrderedRules bounds the lists whose "!" rules are analysed. Any change to a longer list with such a rule counts as looser.
const maxOrderedRules = 2000

// rule is an entry of a list of permission rules.
type rule struct {
	*permission.Rule
	// exemptions are the later "!" rules that may cancel part of it.
	exemptions []rule
}

// readRules parses the rules of a side. It fails if a list that has "!" rules is too long.
func (d *document) readRules(side *version) (ok bool) {
	side.own, side.pooled = map[permission.Verdict][]rule{}, map[permission.Verdict][]rule{}
	for _, list := range permission.Lists {
		own, ownOK := d.rulesOf(side.settings, list, d.scope)
		inherited, inheritedOK := d.rulesOf(side.managed, list, catalog.Managed)
		if !ownOK || !inheritedOK {
			return false
		}
		side.own[list], side.pooled[list] = own, slices.Concat(own, inherited)
	}
	return true
}

func (f *fleets) rulesOf(settings *tree.Node, list permission.Verdict, scope catalog.Scope) (rules []rule, ok bool) {
	entries := catalog.RulesIn(settings, list).Entries()
	rules = lists.Map(entries, func(node *tree.Node) rule { return rule{Rule: f.rules.Rule(node, list, scope)} })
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

// permissionRules compares the deny, ask and allow lists together, since an entry of one can make up for, or shadow, an entry of another.
func (d *document) permissionRules() {
	before, after := d.before.settings, d.after.settings
	changed := lists.Filter(permission.Lists, func(list permission.Verdict) bool {
		return !tree.Equal(catalog.RulesIn(before, list), catalog.RulesIn(after, list))
	})
	if len(changed) == 0 || d.isSnippet() && d.before.view.Discards(catalog.KeyAllow) && d.after.view.Discards(catalog.KeyAllow) {
		return
	}
	if key := catalog.KeyPermissions; !d.readRules(d.before) || !d.readRules(d.after) {
		d.add(looser, d.prefix+key, causeOf(before.Get(key), after.Get(key)), "changes").
			Detail = "A list that has \"!\" rules is too long to be compared rule by rule."
		return
	}
	for _, list := range changed {
		key := catalog.RulesKey(list)
		from, to := before.Lookup(key), after.Lookup(key)
		if d.scope == floorScope && list == permission.Allow && (from == nil || to == nil) {
			d.floorKey(key, catalog.Lookup(key), from, to)
			continue
		}
		gain := catalog.Lookup(key).Gain()
		d.unmatchedRules(list, d.before, d.after, gain.Reversed())
		d.unmatchedRules(list, d.after, d.before, gain)
	}
}

// unmatchedRules reports each rule of side that has an effect which the rules of other lack. direction is that of such a change.
func (d *document) unmatchedRules(list permission.Verdict, side, other *version, direction result.Direction) {
	counterparts := map[string]rule{}
	for _, r := range other.own[list] {
		counterparts[r.Node.Identity()] = r // the last has the fewest exemptions
	}
	key, budget := d.prefix+catalog.RulesKey(list), maxCoverChecks
	for _, r := range side.own[list] {
		counterpart, kept := counterparts[r.Node.Identity()]
		exemptions := extraExemptions(counterpart, r)
		if r.Negated || kept && len(exemptions) == 0 {
			continue
		}
		budget -= len(other.pooled[permission.Deny]) + len(other.pooled[permission.Ask]) + len(other.pooled[permission.Allow]) + 1
		change := d.entry(direction, key, r.Node, side.old)
		change.rule = r.Rule
		if kept {
			describeExemption(change, r, exemptions[0], side.old)
		}
		if budget < 0 || d.softening(change, r, side, other) {
			continue
		}
		change.Detail = d.bindsSandbox(r, side, other)
		switch redundancy := d.redundant(r, side, other, direction); {
		case redundancy != "" && change.Detail != "": // no verdict changes, so there is no witness
		case redundancy != "":
			change.Direction, change.Detail = same, redundancy
		case r.Kind == permission.Inert && direction == stricter:
			change.Direction, change.Detail = unclassified, "This release does not know what the rule matches."
		default:
			change.probe = &probe{snippets: d.scope != catalog.Managed, calls: func() []permission.Call {
				return lists.FlatMap(append(exemptions, r), func(source rule) []permission.Call { return examples(source.Rule) })
			}}
		}
	}
}

// describeExemption rewords a change to a rule that is on both sides, where only one has a "!" rule after it.
func describeExemption(change *change, r, negation rule, added bool) {
	summary := "no longer has " + negation.Node.String() + " after " + r.Node.String()
	if added {
		summary = "has " + negation.Node.String() + " after " + r.Node.String() + ", which cancels part of it"
	}
	change.reword(cause{negation.Node.Origin, !added}, summary)
}

// extraExemptions returns the "!" rules that follow a and do not follow b.
func extraExemptions(a, b rule) (extra []rule) {
	if len(a.exemptions) == 0 {
		return nil
	}
	shared := lists.Count(b.exemptions, func(negation rule) string { return negation.Text })
	return lists.Filter(a.exemptions, func(negation rule) bool { return shared[negation.Text] == 0 })
}

// hasRelativeRule reports whether a deny or ask rule follows the working directories.
func hasRelativeRule(settings *tree.Node) bool {
	rules := slices.Concat(settings.Lookup(catalog.KeyDeny).Strings(), settings.Lookup(catalog.KeyAsk).Strings())
	return slices.ContainsFunc(rules, func(text string) bool {
		r := permission.ParseRule(text, permission.Deny)
		return r.Kind == permission.Path && r.Anchor == permission.AtWorkingDirectory
	})
}
