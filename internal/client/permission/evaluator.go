package permission

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Lists are the lists of rules, the strongest first.
var Lists = []Verdict{Deny, Ask, Allow}

// Evaluator is all that decides the calls of one session: a View, with its rules parsed. It is safe for concurrent use.
type Evaluator struct {
	*client.View
	// IsLink, if set, tells whether a path leads through a symbolic link. Otherwise none is taken to.
	IsLink func(path string) bool

	place       Place
	rules       map[Verdict][]*Rule // the strongest scope first, each scope's in written order
	directories []string            // the project, then the additional directories
	writable    []string            // those of them that count for writes
	guards      []client.Guard
}

// NewEvaluator returns the policy of a session in that place.
func NewEvaluator(place Place, view *client.View) *Evaluator {
	return (*Cache)(nil).Evaluator(place, view)
}

// Evaluator is the package's New, with rules taken from the cache.
func (c *Cache) Evaluator(place Place, view *client.View) *Evaluator {
	all, writable := view.Directories()
	p := &Evaluator{
		View: view, place: place, rules: map[Verdict][]*Rule{}, guards: view.Guards(),
		directories: place.withProject(all), writable: place.withProject(writable),
	}
	for _, scope := range catalog.StrongestFirst {
		for _, list := range Lists {
			p.rules[list] = c.Append(p.rules[list], catalog.RulesIn(view.RuleSource(scope), list), list, scope)
		}
	}
	return p
}

// noSettings is the view behind a policy whose rules are put in by hand.
var noSettings = client.NewView(catalog.AnySystem, nil, nil)

func (p Place) withProject(directories []string) []string {
	all := []string{p.Project}
	for _, directory := range directories {
		all = append(all, p.resolve(p.Project, directory))
	}
	return all
}

// Rules returns the rules of a list that the client keeps. The caller must not change them.
func (p *Evaluator) Rules(list Verdict) []*Rule { return p.rules[list] }
