package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/obstacle"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

const noProfile = "the record names no profile, and the policy has several; say whose calls they are with --profile"

// judges makes and keeps a judge for each profile and system of one policy.
type judges struct {
	fleet *resolve.Fleet
	// names are those of the concrete profiles.
	names []string

	mu   sync.Mutex
	made map[[2]string]*judge
}

// judge is what decides the calls of one profile on one system.
type judge struct {
	*permission.Evaluator
	name string
	// forms has one form for each variant that the name stands for. Evaluator decides for the first, and others for the rest.
	forms   []*resolve.Profile
	others  []*permission.Evaluator
	sandbox *obstacle.Model
	problem problem
}

// newJudges also tells the recording to keep the input fields that the policy's rules test.
func newJudges(fleet *resolve.Fleet, r *Recording) *judges {
	s := &judges{fleet: fleet, made: map[[2]string]*judge{}}
	for _, p := range fleet.Profiles {
		if p.Abstract() {
			continue
		}
		s.names = append(s.names, p.Name)
		for _, form := range p.Forms() {
			denies := fleet.Rules.Append(nil, catalog.RulesIn(form.Managed, permission.Deny), permission.Deny, catalog.Managed)
			asks := catalog.RulesIn(form.Managed, permission.Ask)
			for _, rule := range fleet.Rules.Append(denies, asks, permission.Ask, catalog.Managed) {
				if name := rule.Parameter; name != "" && !slices.Contains(r.Also, name) {
					r.Also = append(slices.Clip(r.Also), name)
				}
			}
		}
	}
	return s
}

// judgeFor returns the judge for a record's profile and system. If no profile is named, it uses the policy's only one.
func (s *judges) judgeFor(profile, system string) *judge {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{profile, system}
	if s.made[key] == nil {
		s.made[key] = s.newJudge(profile, catalog.System(system))
	}
	return s.made[key]
}

// newJudge uses the profile's first system if the record names none.
func (s *judges) newJudge(name string, system catalog.System) *judge {
	if plain := s.fleet.Fold(s.names); name == "" && len(plain) == 1 {
		name = plain[0]
	}
	p := s.profile(name)
	switch {
	case name == "":
		return &judge{problem: noProfile}
	case p == nil:
		return &judge{problem: problem(fmt.Sprintf("the policy has no concrete profile %.60q", name))}
	case system == "":
		system = p.System
	}
	made := &judge{name: p.Name}
	for _, variant := range p.Variants() {
		form := variant.On(system)
		if !form.Resolved {
			return &judge{problem: problem(fmt.Sprintf("profile %q has errors", name))}
		}
		evaluator := form.Evaluator(system)
		if made.forms = append(made.forms, form); made.Evaluator == nil {
			made.Evaluator, made.sandbox = evaluator, obstacle.NewModel(evaluator.View)
		} else {
			made.others = append(made.others, evaluator)
		}
	}
	return made
}

// profile finds a built profile or variant, or returns nil. If the policy lacks a variant, its plain profile stands in.
func (s *judges) profile(name string) *resolve.Profile {
	p := s.fleet.Profile(name)
	if plain := plainName(name); p == nil && slices.Contains(s.names, plain) {
		p = s.fleet.Profile(plain)
	}
	if p == nil || p.Source.Abstract.IsTrue() {
		return nil
	}
	return p
}

// used returns the judges that were asked about some call.
func (s *judges) used() []*judge {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.made)), func(each *judge) bool { return each.problem != "" })
}

// An answer is a decision, with the request that gave it.
type answer struct {
	permission.Decision
	request *permission.Request
	// breaks is what makes the call fail in the sandbox, or nil.
	breaks *obstacle.Obstacle
}

func (j *judge) decide(q question) (answer, problem) {
	if j.problem != "" {
		return answer{}, j.problem
	}
	request := j.At(q.place).Request(q.call)
	a := answer{Decision: request.In(q.mode), request: request}
	if a.Verdict == permission.Unknown {
		tool, _, _ := strings.Cut(q.call.Tool, "__")
		return a, problem("ccfleet's model of the client cannot decide this use of " + tool)
	}
	if j.dependsOnHome(q, a.Verdict) {
		return a, unknownHome
	}
	for _, other := range j.others {
		if other.At(q.place).Decide(q.call, q.mode).Verdict != a.Verdict {
			return a, problem(fmt.Sprintf("the variants of %q decide the call differently; name one with --profile", j.name))
		}
	}
	a.breaks = j.sandbox.Breaking(request, a.Decision)
	return a, ""
}

// A cause is in one of these lists, or in a list of permission rules.
const (
	guardList   = "guard"
	settingList = "setting"
	sandboxList = "sandbox"
)

// cause is what decided a call: a permission rule, a guard rule, a setting or the sandbox. For the last two, Rule describes it.
type cause struct {
	Rule, List string
	result.Place
}

func ruleCause(r *permission.Rule) cause { return cause{r.Text, string(r.List), r.Node.Place()} }

func brokenBy(o *obstacle.Obstacle) cause { return cause{o.Cause, sandboxList, o.By.Place()} }

// decidedBy returns a decision's cause. It quotes nothing of the call, so calls group by it and it is safe to show.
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
