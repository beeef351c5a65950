package syntax

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var foreignLocal = diag.Define("floor-uses-foreign-local", diag.Error)

// locals holds every local of the policy. After readLocals it is safe for concurrent use.
type locals struct {
	byName map[string]*local
	names  []string
	chain  int          // locals being evaluated, each for the one before
	growth atomic.Int64 // values made so far by all expressions
	// partial is set if a file that may define locals did not parse.
	partial diag.List
}

type local struct {
	Declaration
	source        *source
	expression    hclsyntax.Expression
	value         *tree.Node // nil if it could not be evaluated
	started, done bool
	foreign       *local // a local of another file that the value depends on, if any
}

func readLocals(sources []*source, faults *diag.List) *locals {
	l := &locals{byName: map[string]*local{}}
	for _, s := range sources {
		if s.body == nil {
			l.partial = append(l.partial, s.faults...)
			continue
		}
		for _, block := range s.body.Blocks {
			if block.Type == "locals" {
				l.declare(s, block, faults)
			}
		}
	}
	l.names = slices.Sorted(maps.Keys(l.byName))
	for _, name := range l.names {
		l.evaluate(l.byName[name])
		*faults = append(*faults, l.byName[name].Faults...)
	}
	return l
}

func (l *locals) declare(s *source, block *hclsyntax.Block, faults *diag.List) {
	for _, nested := range block.Body.Blocks {
		faults.Add(invalidBlock, position(nested.TypeRange), "a locals block holds no blocks").Detail("Write %s = { ... }.", nested.Type)
	}
	for name, written := range block.Body.Attributes {
		at := position(written.NameRange)
		if first := l.byName[name]; first != nil {
			Duplicate(&first.Faults, "local."+name, at, first.Pos)
			continue
		}
		l.byName[name] = &local{Declaration: Declaration{Name: name, Origin: tree.Origin{Pos: at}}, source: s, expression: written.Expr}
	}
}

func (l *locals) evaluate(v *local) {
	if v.started {
		return
	}
	v.started = true
	l.chain++
	e := evaluator{reader: &reader{v.source, l, &v.Declaration}}
	v.value = e.run(v.expression)
	v.foreign, v.done, v.expression = e.foreign, true, nil
	if len(v.Faults) > 1 {
		v.Faults = v.Faults.Merged()
	}
	l.chain--
}

func (l *locals) overBudget() bool { return l.growth.Load() > maxPolicyGrowth }

// local returns the value of local.NAME. The local's faults become the user's too,
// so that compiling one profile reports them.
func (e *evaluator) local(name string, at tree.Pos) *tree.Node {
	v := e.locals.byName[name]
	switch {
	case v == nil && len(e.locals.partial) > 0:
		e.into.Faults, e.into.Incomplete = append(e.into.Faults, e.locals.partial...), true
		return nil
	case v == nil:
		e.fault(invalidExpression, at, "unknown local %q", name).Detail("%s", text.Suggest(name, e.locals.names))
		return nil
	case v.started && !v.done:
		e.fault(invalidExpression, at, "local.%s depends on itself", name).Detail("Break the cycle.").See(v.Pos, "defined here")
		return nil
	case !v.done && e.locals.chain > tree.MaxNesting:
		e.fault(diag.OverLimit, at, "more than %d locals depend on each other in a chain", tree.MaxNesting).Detail("Write the value out.")
		return nil
	}
	e.locals.evaluate(v)
	if !e.used[v] && len(v.Faults) > 0 {
		if e.used == nil {
			e.used = map[*local]bool{}
		}
		e.used[v] = true
		e.into.Faults = append(e.into.Faults, v.Faults...)
		e.into.Incomplete = e.into.Incomplete || v.Incomplete
	}
	foreign := v.foreign
	if v.File != e.source.path {
		foreign = v
	}
	if foreign != nil {
		e.foreign = foreign
		if e.ownLocals {
			e.into.Faults.Add(foreignLocal, at, "a floor or its exception uses local.%s from another file", foreign.Name).
				Detail("Whoever owns that file could change the floor without its owners' review. Move the local into %s.", e.source.path).
				See(foreign.Pos, "defined here")
		}
	}
	return v.value
}
