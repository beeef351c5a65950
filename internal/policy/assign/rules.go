package assign

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/policy/check"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	neverMatches = diag.Define("assignment-never-matches", diag.Error)
	notUnder     = diag.Define("assignment-not-under", diag.Error)
)

func (p *Plan) readSelector(body *tree.Node) result.Selector {
	s := result.Selector{
		Groups: body.Get("groups").Strings(), Users: body.Get("users").Strings(), Hosts: body.Get("hosts").Strings(),
		Systems: body.Get("systems").Strings(),
	}
	for _, name := range []string{"groups", "users", "hosts", "systems"} {
		list := body.Get(name)
		// A list that a local has emptied must not turn its rule into one for everybody.
		if list.IsEmpty() && (name == "systems" || s.TakesAll() && body.Get("percent") == nil) {
			p.Faults.Add(neverMatches, list.Pos, "%s is empty, so this can never match", name).
				Detail("Add to the list, or remove the block. A rule with no lists takes every host.")
		}
		for _, entry := range list.Entries() {
			_, err := path.Match(entry.Text, "")
			switch {
			case name == "systems" && !slices.Contains(catalog.Systems, catalog.System(entry.Text)):
				p.Faults.Add(invalidAssignment, entry.Pos, "there is no system %s", entry).Detail("Write linux, macos or windows.")
			case entry.Text == "" || entry.Text != strings.TrimSpace(entry.Text):
				p.Faults.Add(neverMatches, entry.Pos, "%s can never match", entry).Detail("Write the name, with no space around it.")
			case name != "hosts" && p.Block.Inventory != nil && strings.ContainsAny(entry.Text, ",;"):
				p.Faults.Add(neverMatches, entry.Pos, "%s can never match", entry).
					Detail(`The inventory's cells are split at "," and ";". Write each name as an entry of its own.`)
			case name == "hosts" && err != nil:
				p.Faults.Add(invalidAssignment, entry.Pos, "%s is not a pattern", entry).Detail("The wildcards are *, ? and [a-z].")
			}
		}
	}
	return s
}

// checkRing checks the last of the rings.
func (p *Plan) checkRing(block syntax.Selection, rings []result.Ring) {
	ring, percent := rings[len(rings)-1], block.Body.Get("percent")
	clashes := func(other result.Ring) bool { return GroupOf(other.Name) == GroupOf(ring.Name) }
	switch {
	case !syntax.IsProfileName(ring.Name) || ring.Name == result.LastRing || slices.ContainsFunc(rings[:len(rings)-1], clashes):
		p.Faults.Add(invalidAssignment, block.Label.Pos, "%s cannot name a ring", block.Label).
			Detail(`Use lower-case letters, digits, "-" and "_"; Ansible reads the last two alike. %q holds the hosts of no ring.`,
				result.LastRing)
	case ring.Percent < 0 || ring.Percent > 100:
		p.Faults.Add(invalidAssignment, percent.Pos, "%s is not a percentage", percent).Detail("Write a number from 0 to 100.")
	case len(block.Body.Fields) == 0 && !p.Block.Incomplete:
		p.Faults.Add(neverMatches, block.Label.Pos, "ring %s takes no host", block.Label).
			Detail("Give it groups, users, hosts or a percent.")
	}
}

// GroupOf returns the name of a ring's group in Ansible, which takes no hyphen.
func GroupOf(ring string) string { return "ccfleet_ring_" + strings.ReplaceAll(ring, "-", "_") }

// CheckProfile returns the errors that a profile's own file can cause in the rules that give it. Each names the profile.
func (p *Plan) CheckProfile(profile *resolve.Profile) (found diag.List) {
	for i := 0; p.Usable() && i < len(p.Rules); i++ {
		if rule := p.Block.Rules[i]; rule.Label.Text == profile.Name {
			p.checkUnder(rule, profile, &found)
			checkIsolated(rule, p.Rules[i].Selector, profile, &found)
		}
	}
	for i := range found {
		found[i].Profiles = []string{profile.Name}
	}
	return found
}

// Check returns all else that is wrong with the assignments.
// outranks reports whether the first profile is plainly stricter than the second.
func (p *Plan) Check(outranks func(a, b *resolve.Profile) bool) diag.List {
	found := slices.Concat(p.Faults, p.checkOwners())
	if !p.Usable() {
		return found
	}
	for i, rule := range p.Block.Rules {
		if earlier := shadow(p.general, i); earlier >= 0 {
			found.Add(neverMatches, rule.Label.Pos, "this rule for %s can never match: earlier rules take all of its hosts", rule.Label).
				Detail("The first match wins. Move it up, or remove it.").See(p.Block.Rules[earlier].Label.Pos, "this one comes first")
		}
	}
	if len(p.Rules) == 0 {
		found.Add(invalidAssignment, p.Block.Pos, "the assignments have no rule").Detail(`Add one, such as assign "team" {}.`)
	} else if p.Inventory != nil {
		found = slices.Concat(found, p.checkColumns(), p.checkHosts(), p.checkSpelling())
	}
	return append(found, p.checkOrder(outranks)...)
}

// Silences reports whether every assigned profile ignores a warning. One team's file is not enough.
func (p *Plan) Silences(d result.Diagnostic) bool {
	return d.Severity != diag.Error && p.Usable() &&
		!slices.ContainsFunc(p.Rules, func(rule result.AssignRule) bool { return !p.Fleet.Profile(rule.Profile).Silences(d) })
}

// checkOwners keeps the block, and the values that it uses, in files of the root's owners.
func (p *Plan) checkOwners() (found diag.List) {
	root := p.Fleet.Profile(p.Fleet.Config.Root.Str())
	if root == nil {
		return nil
	}
	if !root.Trusts(p.Block.File) {
		found.Add(invalidAssignment, p.Block.Pos, "the assignments are neither in the root's file nor in one that it approves").
			Detail("Whoever owns this file could choose anyone's profile. Move the block into %s.", root.Source.File)
	}
	for _, use := range p.Block.Uses {
		if from := use.Defined.File; from != p.Block.File && !root.Trusts(from) {
			found.Add(resolve.ForeignLocal, use.At, "the assignments use %s from a file that is not approved", use.Name).
				Detail("Whoever owns that file could choose anyone's profile. Move it into %s.", p.Block.File).
				See(use.Defined, "defined here")
		}
	}
	return found
}

func (p *Plan) checkUnder(rule syntax.Selection, profile *resolve.Profile, found *diag.List) {
	under := rule.Body.Get("under")
	isIt := func(a *resolve.Profile) bool { return a.Name == under.Text || a.Source.Name == under.Text }
	if under == nil || p.Fleet.Named(under, found) == nil || slices.ContainsFunc(profile.Lineage(), isIt) || !profile.Resolved {
		return
	}
	at := profile.Source.Pos
	if extends := profile.Source.Extends; extends != nil {
		at = extends.Pos
	}
	found.Add(notUnder, at, "profile %q must descend from %s", profile.Name, under).See(under.Pos, "required here").
		Detail("Extend it, or ask the owners of the assignments to change their rule.")
}

// NeedsBoundary reports whether a profile bypasses permissions, or is only safe on an isolated machine.
func NeedsBoundary(p *resolve.Profile) bool {
	return p.OnlyIsolated() || slices.ContainsFunc(p.Forms(), func(form *resolve.Profile) bool {
		return form.Resolved && (form.Bypass() || form.Isolation.Get("external") != nil || isolation.Of(form).Isolated)
	})
}

// anchored matches a pattern whose start is spelt out, as in "ci-*", or whose last words are, as in "*-ci" and "*.ci.internal".
var anchored = regexp.MustCompile(`^[\pL\pN][^*?\[]|([-_]|\.[\pL\pN-]+\.)[\pL\pN][^*?\]]*$`)

func checkIsolated(rule syntax.Selection, s result.Selector, profile *resolve.Profile, found *diag.List) {
	if !NeedsBoundary(profile) {
		return
	}
	refuse := func(at tree.Pos, how string) diag.Draft {
		return found.Add(check.BypassNeedsIsolation, at, "profile %q is only safe inside a boundary, and cannot be assigned %s",
			profile.Name, how)
	}
	const byName = "It could reach a laptop. List the isolated machines in hosts, by name or by a pattern such as \"ci-*\"."
	switch {
	case profile.Isolation.Get("external") == nil:
		refuse(rule.Label.Pos, "to hosts").Detail("Run it through its container or other isolating target. " +
			"A machine that is isolated by other means needs a profile with isolation.external.")
	case s.TakesAll():
		refuse(rule.Label.Pos, "to everyone").Detail(byName)
	case s.Groups != nil || s.Users != nil:
		refuse(rule.Label.Pos, "by groups or users").Detail(byName)
	}
	for _, host := range rule.Body.Get("hosts").Entries() {
		if pattern.HasWildcard(host.Text) && !anchored.MatchString(host.Text) {
			refuse(host.Pos, "by "+host.String()).Detail(byName)
		}
	}
}

// anyName stands for the name of a host that no rule singles out.
var anyName = trait{inventory.Name, "*"}

// shadow returns an earlier rule if the earlier ones take every host of a rule, and otherwise -1.
func shadow(x *index, rule int) (earlier int) {
	s := x.selectors[rule]
	traits := traitsOf(s)
	if s.TakesAll() {
		traits = []trait{anyName}
	}
	for _, system := range catalog.Systems {
		for i := 0; i < len(traits) && isFor(s, system); i++ {
			if earlier = x.on(system, x.meeting(true, traits[i], anyName))[0]; earlier == rule {
				return -1
			}
		}
	}
	return earlier
}

// describe says in words whom a selector takes.
func describe(s result.Selector) string {
	parts := lists.Map(traitsOf(s), trait.String)
	if s.TakesAll() {
		parts = []string{"everyone else"}
	}
	if s.Systems != nil {
		return text.Some(parts) + " on " + text.Series(s.Systems, "or")
	}
	return text.Some(parts)
}
