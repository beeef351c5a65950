package syntax

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// names holds every local and file of the policy. After readNames it is safe for concurrent use.
type names struct {
	byName map[string]map[string]*named // under "local" and "file"
	sorted map[string][]string          // their names
	locate Locate
	chain  int          // names being evaluated, each for the one before
	growth atomic.Int64 // values made so far by all expressions
	// partial is set if a file that may define names did not parse.
	partial diag.List
}

// named is a local, which has an expression, or a file, which has a block.
type named struct {
	*Declaration
	source        *source
	expression    hclsyntax.Expression
	block         block
	started, done bool

	value    *tree.Node // nil if it could not be evaluated
	file     *File
	uses     []Use
	readings map[catalog.System]*named
}

// on returns the local as it reads on a system.
func (v *named) on(system catalog.System) *named { return cmp.Or(v.readings[system], v) }

func readNames(sources []*source, locate Locate, declarations *Declarations) *names {
	n := &names{byName: map[string]map[string]*named{"local": {}, "file": {}}, locate: locate}
	for _, s := range sources {
		if s.body == nil {
			n.partial = append(n.partial, s.faults...)
			continue
		}
		for _, written := range s.body.Blocks {
			s.selfContained = s.selfContained && written.Type != "locals" && written.Type != "file"
			if written.Type == "locals" {
				n.declareLocals(s, written, &declarations.Faults)
			} else if written.Type == "file" && len(written.Labels) == 1 {
				file, b := &File{}, block{written, Language().Blocks["file"]}
				(&reader{}).declare(&file.Declaration, b)
				n.declare("file", &named{Declaration: &file.Declaration, source: s, block: b, file: file})
			}
		}
	}
	n.sorted = map[string][]string{"file": slices.Sorted(maps.Keys(n.byName["file"])), "local": slices.Sorted(maps.Keys(n.byName["local"]))}
	for _, kind := range []string{"file", "local"} {
		for _, name := range n.sorted[kind] {
			v := n.byName[kind][name]
			n.evaluate(v)
			if declarations.Faults = append(declarations.Faults, v.Faults...); v.file != nil {
				v.file.Uses, declarations.Files = v.uses, append(declarations.Files, v.file)
			}
		}
	}
	return n
}

func (n *names) declareLocals(s *source, block *hclsyntax.Block, faults *diag.List) {
	for _, nested := range block.Body.Blocks {
		faults.Add(invalidBlock, position(nested.TypeRange), "a locals block holds no blocks").Detail("Write %s = { ... }.", nested.Type)
	}
	for name, written := range block.Body.Attributes {
		declaration := &Declaration{Name: name, Origin: tree.Origin{Pos: position(written.NameRange)}}
		n.declare("local", &named{Declaration: declaration, source: s, expression: written.Expr})
	}
}

func (n *names) declare(kind string, v *named) {
	if first := n.byName[kind][v.Name]; first != nil {
		Duplicate(&first.Faults, kind+"."+v.Name, v.Pos, first.Pos)
	} else {
		n.byName[kind][v.Name] = v
	}
}

func (n *names) evaluate(v *named) {
	if v.started {
		return
	}
	v.started = true
	n.chain++
	r := &reader{source: v.source, names: n, into: v.Declaration, system: catalog.Linux, uses: &v.uses}
	if v.file != nil {
		r.file(v.file, v.block)
	} else {
		first, readings := readEach(r, func(r *reader) *named {
			declaration := *v.Declaration
			declaration.Faults = slices.Clip(declaration.Faults)
			reading := &named{Declaration: &declaration}
			r = r.recording(&reading.uses)
			r.into = reading.Declaration
			reading.value = r.evaluate(v.expression, &Term{})
			return reading
		})
		v.Declaration, v.value, v.uses, v.readings = first.Declaration, first.value, first.uses, readings
	}
	v.done, v.expression, v.block = true, nil, block{}
	if len(v.Faults) > 1 {
		v.Faults = v.Faults.Merged()
	}
	n.chain--
}

func (n *names) overBudget() bool { return n.growth.Load() > maxPolicyGrowth }
