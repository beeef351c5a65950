package assign

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// A trait is one thing by which a host can be selected: a group, a user or its name. In a selector, its text may be a pattern.
type trait struct {
	role inventory.Role
	text string
}

func traitsOf(s result.Selector) []trait {
	traits := make([]trait, 0, len(s.Groups)+len(s.Users)+len(s.Hosts))
	for i, texts := range [][]string{s.Groups, s.Users, s.Hosts} {
		for _, text := range texts {
			traits = append(traits, trait{[]inventory.Role{inventory.Groups, inventory.User, inventory.Name}[i], text})
		}
	}
	return traits
}

func traitsOfHost(host inventory.Host) []trait {
	return traitsOf(result.Selector{Groups: host.Groups, Users: host.Users, Hosts: []string{host.Name}})
}

// isPattern reports whether the text has a wildcard. Only a host's name takes "?" and classes, since groups often hold brackets.
func (t trait) isPattern() bool {
	return strings.Contains(t.text, "*") || t.role == inventory.Name && pattern.HasWildcard(t.text)
}

func (t trait) String() string {
	kind := map[inventory.Role]string{inventory.Groups: "group", inventory.User: "user", inventory.Name: "host"}[t.role]
	return fmt.Sprintf("%s %q", kind, t.text)
}

// wildcard is a selector's pattern.
type wildcard struct {
	trait
	selector int
	prefix   string
	stars    pattern.Stars // nil if it has other wildcards too
}

// index finds the selectors that a host meets, without trying each.
type index struct {
	selectors []result.Selector
	exact     map[trait][]int
	wildcards map[inventory.Role][]wildcard
	all       []int // those that take every host
	// keepsCase is set to match groups as the gateway does.
	keepsCase bool
}

func newIndex(selectors []result.Selector, keepsCase bool) *index {
	x := &index{selectors: selectors, exact: map[trait][]int{}, wildcards: map[inventory.Role][]wildcard{}, keepsCase: keepsCase}
	for i, s := range selectors {
		if s.TakesAll() {
			x.all = append(x.all, i)
		}
		for _, t := range traitsOf(s) {
			if t = x.fold(t); !t.isPattern() {
				x.exact[t] = append(x.exact[t], i)
				continue
			}
			w := wildcard{t, i, t.text[:strings.IndexAny(t.text, `*?[\`)], nil}
			if t.role != inventory.Name || !strings.ContainsAny(t.text, "?[") {
				w.stars = pattern.SplitStars(t.text)
			}
			x.wildcards[t.role] = append(x.wildcards[t.role], w)
		}
	}
	return x
}

func (x *index) fold(t trait) trait {
	if t.role != inventory.Groups || !x.keepsCase {
		t.text = inventory.Key(t.text)
	}
	return t
}

var characterClass = regexp.MustCompile(`\[[^\]]*\]`)

// meeting returns, in order, the selectors that any of the traits meets, whatever their systems.
// With general set, a trait that is a pattern stands for all that it matches, and meets only a selector that surely takes them all.
func (x *index) meeting(general bool, traits ...trait) []int {
	met := slices.Clone(x.all)
	for _, t := range traits {
		t = x.fold(t)
		text, open := t.text, general && t.isPattern()
		if open {
			text = characterClass.ReplaceAllString(text, "?")
		}
		met = append(met, x.exact[t]...)
		for i, wildcards := 0, x.wildcards[t.role]; i < len(wildcards); i++ {
			w := &wildcards[i]
			matches := strings.HasPrefix(t.text, w.prefix)
			if matches && w.stars != nil {
				matches = w.text == t.text || w.stars.Matches(text)
			} else if matches && open && (strings.Contains(text, "*") || strings.Contains(w.text, "[")) {
				matches = w.text == t.text
			} else if matches {
				matches, _ = path.Match(w.text, strings.ReplaceAll(text, "/", "\x00")) // its wildcards stop at a slash
			}
			if matches {
				met = append(met, w.selector)
			}
		}
	}
	slices.Sort(met)
	return slices.Compact(met)
}

// on drops the selectors that are for other systems. It drops none if the system is unknown.
func (x *index) on(system catalog.System, met []int) []int {
	return slices.DeleteFunc(met, func(i int) bool { return system != "" && !isFor(x.selectors[i], system) })
}

func isFor(s result.Selector, system catalog.System) bool {
	return s.Systems == nil || slices.Contains(s.Systems, string(system))
}

// Matcher applies the rules to hosts. It is safe for concurrent use.
type Matcher struct {
	result.Assignments
	rules, rings *index
}

// NewMatcher indexes the rules.
func NewMatcher(a result.Assignments) *Matcher {
	rules := lists.Map(a.Rules, func(rule result.AssignRule) result.Selector { return rule.Selector })
	rings := lists.Map(a.Rings, func(ring result.Ring) result.Selector { return ring.Selector })
	return &Matcher{a, newIndex(rules, false), newIndex(rings, false)}
}

// Placement is what the rules give a host.
type Placement struct {
	// Profile is empty if the host is unassigned, and Why then continues a sentence about it.
	Profile, Why string
	Ring         string
	// Rules are the positions of all the rules that match. The first wins.
	Rules []int
}

// Place returns a host's profile and ring.
func (m *Matcher) Place(host inventory.Host) Placement {
	p := Placement{Rules: m.rules.on(host.System, m.rules.meeting(false, traitsOfHost(host)...)), Ring: m.Ring(host)}
	switch {
	case host.Doubt != "":
		p.Why, p.Rules = host.Doubt, nil
	case len(p.Rules) == 0:
		p.Why = "no rule matches it"
	case host.System == "" && m.Rules[p.Rules[0]].Systems != nil:
		p.Why = "its profile depends on its system, which the inventory does not give"
	default:
		if p.Profile = m.profileBy(p.Rules[0], host.System); p.Profile == "" {
			p.Why = fmt.Sprintf("profile %q has no target for its system, %s", m.Rules[p.Rules[0]].Profile, host.System)
		}
	}
	return p
}

// profileBy returns the profile of a rule, or "" if it is not built for that system.
func (m *Matcher) profileBy(rule int, system catalog.System) string {
	if profile := m.Rules[rule].Profile; system == "" || slices.Contains(m.Systems[profile], string(system)) {
		return profile
	}
	return ""
}

// Possible returns the profiles that a host could have, given that its inventory may lack columns, or be nil.
func (m *Matcher) Possible(host inventory.Host, from *inventory.Inventory) (profiles []string) {
	anyGroup, anyUser := !from.Has(inventory.Groups), !from.Has(inventory.User)
	met := m.rules.meeting(false, traitsOfHost(host)...)
	for i, rule := range m.Rules {
		sure := slices.Contains(met, i)
		perhaps := sure || rule.Groups != nil && anyGroup || rule.Users != nil && anyUser
		if !perhaps || host.System != "" && !isFor(rule.Selector, host.System) {
			continue
		}
		if profiles = append(profiles, rule.Profile); sure && (host.System != "" || rule.Systems == nil) {
			break
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(profiles)))
}

// Uses reports whether any rule or ring selects by groups, or by users.
func (m *Matcher) Uses(role inventory.Role) bool {
	return slices.ContainsFunc(slices.Concat(m.rules.selectors, m.rings.selectors), func(s result.Selector) bool {
		return role == inventory.Groups && s.Groups != nil || role == inventory.User && s.Users != nil
	})
}

// Ring returns a host's ring.
func (m *Matcher) Ring(host inventory.Host) string {
	if len(m.Rings) == 0 {
		return result.LastRing
	}
	// Every ring has the same scale, so that percentages nest. Changing this recipe would reshuffle every fleet.
	sum := sha256.Sum256([]byte(inventory.Key(host.Name)))
	share := float64(binary.BigEndian.Uint64(sum[:])%1_000_000) / 10_000
	met := m.rings.meeting(false, traitsOfHost(host)...)
	for i, ring := range m.Rings {
		listed := slices.Contains(met, i) && !ring.TakesAll()
		if (listed || share < ring.Percent) && isFor(ring.Selector, host.System) {
			return ring.Name
		}
	}
	return result.LastRing
}
