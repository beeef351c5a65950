package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

const noProfile = "the record names no profile, and the policy has several; say whose calls they are with --profile"

// A side is one policy, ready to judge the calls of any of its profiles.
type side struct {
	fleet *resolve.Fleet
	// names are those of the concrete profiles.
	names []string

	mu sync.Mutex
	// unnamed is set once a record names no profile where the policy has several.
	unnamed bool
	judges  map[[2]string]*judge
}

// judge is what decides the calls of one profile on one system.
type judge struct {
	*permission.Evaluator
	name string
	// forms are those of each variant that the name stands for. Policy is the first one's, and others are the rest's.
	forms   []*resolve.Profile
	others  []*permission.Evaluator
	problem problem
}

// newSide also has the recording keep the inputs that the policy's rules test.
func newSide(fleet *resolve.Fleet, r *Recording) *side {
	s := &side{fleet: fleet, judges: map[[2]string]*judge{}}
	for _, p := range fleet.Profiles {
		if p.Abstract() {
			continue
		}
		s.names = append(s.names, p.Name)
		for _, form := range p.Forms() {
			denies := fleet.Rules.Append(nil, catalog.RulesIn(form.Managed, permission.Deny), permission.Deny, catalog.Managed)
			for _, rule := range fleet.Rules.Append(denies, catalog.RulesIn(form.Managed, permission.Ask), permission.Ask, catalog.Managed) {
				if name := rule.Parameter(); name != "" && !slices.Contains(r.Also, name) {
					r.Also = append(slices.Clip(r.Also), name)
				}
			}
		}
	}
	return s
}

// judgeFor returns the seat of a record. With no profile named, it is that of the policy's only one.
func (s *side) judgeFor(profile, system string) *judge {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{profile, system}
	if s.judges[key] == nil {
		s.judges[key] = s.newJudge(profile, catalog.System(system))
	}
	return s.judges[key]
}

// newJudge judges a record that names no system on the profile's first.
func (s *side) newJudge(name string, system catalog.System) *judge {
	if plain := s.fleet.Fold(s.names); name == "" && len(plain) == 1 {
		name = plain[0]
	}
	p := s.profile(name)
	switch {
	case name == "":
		s.unnamed = true
		return &judge{problem: noProfile}
	case p == nil:
		return &judge{problem: problem(fmt.Sprintf("the policy has no concrete profile %.60q", name))}
	case !slices.Contains(catalog.Systems, system):
		system = p.System
	}
	made := &judge{name: p.Name}
	for _, variant := range p.Variants() {
		form := variant.On(system)
		if !form.Resolved {
			return &judge{problem: problem(fmt.Sprintf("profile %q has errors", name))}
		}
		evaluator := s.fleet.Rules.Evaluator(permission.ExamplePlace, form.View(system))
		if made.forms = append(made.forms, form); made.Evaluator == nil {
			made.Evaluator = evaluator
		} else {
			made.others = append(made.others, evaluator)
		}
	}
	return made
}

// profile finds a concrete profile or variant. A variant's calls fall to the plain profile on a side that has no variants.
func (s *side) profile(name string) *resolve.Profile {
	p := s.fleet.Profile(name)
	if plain, _, _ := strings.Cut(name, "."); p == nil && slices.Contains(s.names, plain) {
		p = s.fleet.Profile(plain)
	}
	if p == nil || p.Source.Abstract.IsTrue() {
		return nil
	}
	return p
}

// used returns the seats that were asked about some call.
func (s *side) used() []*judge {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.judges)), func(each *judge) bool { return each.problem != "" })
}

// An answer is a decision, with the request that gave it.
type answer struct {
	permission.Decision
	request *permission.Request
}

func (s *judge) decide(q question) (answer, problem) {
	if s.problem != "" {
		return answer{}, s.problem
	}
	request := s.At(q.place).Request(q.call)
	a := answer{request.In(q.mode), request}
	if a.Verdict == permission.Unknown {
		tool, _, _ := strings.Cut(q.call.Tool, "__")
		return a, problem("ccfleet's model of the client cannot decide this use of " + tool)
	}
	for _, other := range s.others {
		if other.At(q.place).Decide(q.call, q.mode).Verdict != a.Verdict {
			return a, problem(fmt.Sprintf("the variants of %q decide the call differently; name one with --profile", s.name))
		}
	}
	return a, ""
}

// The lists that a Cause may be in, besides those of rules.
const (
	guardList   = "guard"
	settingList = "setting"
)

// cause is what decided a call: a rule, a rule of the guard, or else a setting, whose Rule is then a clause.
type cause struct {
	Rule, List string
	result.Place
}

func ruleCause(r *permission.Rule) cause { return cause{r.Text, string(r.List), r.Node.Place()} }

// decidedBy quotes nothing of the call, so that calls group by it and it can be shown without examples.
func decidedBy(d permission.Decision) cause {
	switch {
	case d.Rule != nil:
		return ruleCause(d.Rule)
	case d.ByGuard:
		return cause{d.Node.Text, guardList, d.Node.Place()}
	case d.Node != nil:
		return cause{d.Why, settingList, d.Node.Place()}
	}
	return cause{Rule: "what the client does by itself in " + string(d.Mode) + " mode", List: settingList}
}
