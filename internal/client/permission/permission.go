// Package permission models how the client decides a tool call: its rule syntax, its
// matching, its modes and its built-in checks. It never touches the file system.
package permission

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// Verdict is what happens to a call. The first three also name the lists of rules.
type Verdict string

// The verdicts.
const (
	Deny       Verdict = "deny"
	Ask        Verdict = "ask"
	Allow      Verdict = "allow"
	Classifier Verdict = "classifier" // auto mode's model decides
	Unknown    Verdict = "unknown"    // it depends on something that settings do not show
)

// ByFreedom lists the verdicts from strict to loose. Unknown has no place among them.
var ByFreedom = []Verdict{Deny, Ask, Classifier, Allow}

// Freedom returns the verdict's place in ByFreedom, or -1.
func (v Verdict) Freedom() int { return slices.Index(ByFreedom, v) }

// Place says where a session runs. Its paths are absolute, clean and slash-separated.
type Place struct {
	Home    string
	Project string // also the working directory, unless Moved is set
	Moved   string // where an earlier cd has left the shell
}

func (p Place) cwd() string { return cmp.Or(p.Moved, p.Project) }

// ExamplePlace is where tests and example calls are set.
var ExamplePlace = Place{Home: "/home/dev", Project: "/home/dev/project"}

// Lists are the lists of rules, the strongest first.
var Lists = []Verdict{Deny, Ask, Allow}

var restricting = []Verdict{Deny, Ask}

// Evaluator decides the calls of one session. It is a View with its rules parsed, and is safe for concurrent use.
type Evaluator struct {
	*client.View
	// IsLink, if set, tells whether a path leads through a symbolic link. Otherwise none is taken to.
	IsLink func(path string) bool

	place       Place
	rules       map[Verdict][]*Rule // the strongest scope first, each scope's in written order
	directories []string            // the project, then the additional directories
	writable    []string            // those of them that count for writes
	guards      []client.Guard
	// hidden and unwritable return the sandbox's own lists, which only the model of its failures needs.
	hidden, unwritable func() []client.SandboxPath
	exclusions         []*Rule // sandbox.excludedCommands, which are patterns like those of Bash rules
}

// NewEvaluator returns the evaluator for a session in that place.
func NewEvaluator(place Place, view *client.View) *Evaluator {
	return (*Cache)(nil).Evaluator(place, view)
}

// Evaluator is NewEvaluator, with rules taken from the cache.
func (c *Cache) Evaluator(place Place, view *client.View) *Evaluator {
	p := &Evaluator{View: view, rules: map[Verdict][]*Rule{}, guards: view.Guards()}
	p.hidden, p.unwritable = sync.OnceValue(view.Sandbox().HiddenPaths), sync.OnceValue(view.Sandbox().UnwritablePaths)
	for _, spec := range view.Sandbox().Excluded().Strings() {
		p.exclusions = append(p.exclusions, &Rule{command: parseCommandPattern(spec)})
	}
	for _, scope := range catalog.StrongestFirst {
		for _, list := range Lists {
			p.rules[list] = c.Append(p.rules[list], catalog.RulesIn(view.RuleSource(scope), list), list, scope)
		}
	}
	return p.At(place)
}

var noSettings = client.NewView(catalog.AnySystem, nil, nil)

// withOnly returns an evaluator in the same directories that has those rules, and no other setting.
func (p *Evaluator) withOnly(rules ...*Rule) *Evaluator {
	bare := &Evaluator{View: noSettings, place: p.place, directories: p.directories, writable: p.writable, rules: map[Verdict][]*Rule{}}
	for _, r := range rules {
		bare.rules[r.List] = append(bare.rules[r.List], r)
	}
	return bare
}

func (p Place) withProject(directories []string) []string {
	return append([]string{p.Project}, lists.Map(directories, p.inProject)...)
}

// Rules returns the rules of a list that the client keeps. The caller must not change them.
func (p *Evaluator) Rules(list Verdict) []*Rule { return p.rules[list] }

// At returns the same evaluator for a session in another place. It is cheap.
func (p *Evaluator) At(place Place) *Evaluator {
	moved := *p
	all, writable := p.Directories()
	moved.place, moved.directories, moved.writable = place, place.withProject(all), place.withProject(writable)
	return &moved
}

// Allowing returns the evaluator with more allow rules after its own.
func (p *Evaluator) Allowing(rules ...*Rule) *Evaluator {
	wider := *p
	wider.rules = maps.Clone(p.rules)
	wider.rules[Allow] = slices.Concat(p.rules[Allow], rules)
	return &wider
}
