// Package assign says which profile and ring each host gets, and checks the assignments block that says so.
package assign

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	invalidAssignment = diag.Define("invalid-assignment", diag.Error)
	invalidInventory  = diag.Define("invalid-inventory", diag.Error)
)

// Limits on the block. Every host is tried against each wildcard.
const maxBlocks, maxWildcards = 1_000, 1_000

// Plan is a policy's assignments, applied to its inventory.
type Plan struct {
	*Matcher
	Fleet *resolve.Fleet
	Block *syntax.Assignments
	// Inventory is nil if there is none. File is the file that it was read from, and Placed has an entry for each of its hosts.
	Inventory *inventory.Inventory
	File      text.File
	Placed    []Placement
	// Faults keep the rules or the inventory from being read. If there are any, Matcher is nil.
	Faults diag.List

	// general answers questions about hosts that may not exist. If there is a gateway, the case of a group counts.
	general *index
}

// Load reads the fleet's assignments, or returns nil if it has none.
func Load(fleet *resolve.Fleet, files resolve.Directory) *Plan {
	blocks := fleet.Declarations.Assignments
	if len(blocks) == 0 {
		return nil
	}
	p := &Plan{Fleet: fleet, Block: blocks[0], Faults: slices.Clone(blocks[0].Faults)}
	for _, second := range blocks[1:] {
		syntax.Duplicate(&p.Faults, "the assignments block", second.Pos, p.Block.Pos)
	}
	rules := p.readRules()
	if p.Block.Inventory != nil {
		p.readInventory(files, Titles(rules))
	}
	if len(p.Faults) > 0 || p.Block.Incomplete {
		return p
	}
	p.Matcher = NewMatcher(rules)
	if p.general = newIndex(p.rules.selectors, p.Block.Gateway != nil); p.Inventory != nil {
		p.Placed = parallel.Map(p.Inventory.Hosts, p.Place)
	}
	return p
}

// Usable reports whether there are assignments, and they could be read.
func (p *Plan) Usable() bool { return p != nil && p.Matcher != nil }

// Titles returns the titles that the rules give to the inventory's columns.
func Titles(a result.Assignments) map[inventory.Role]string {
	titles := map[inventory.Role]string{}
	for role, title := range a.Columns {
		titles[inventory.Role(role)] = title
	}
	return titles
}

func (p *Plan) readRules() result.Assignments {
	a := result.Assignments{Rules: []result.AssignRule{}, Systems: map[string][]string{}, Columns: map[string]string{}}
	wildcards := 0
	selector := func(s syntax.Selection) result.Selector {
		read := p.readSelector(s.Body)
		wildcards += len(lists.Filter(traitsOf(read), trait.isPattern))
		return read
	}
	for _, rule := range p.Block.Rules {
		a.Rules = append(a.Rules, result.AssignRule{Profile: rule.Label.Text, Selector: selector(rule)})
		if profile := p.built(rule.Label); profile != nil {
			a.Systems[profile.Name] = lists.Map(profile.TargetSystems(), func(system catalog.System) string { return string(system) })
		}
	}
	for _, ring := range p.Block.Rings {
		percent, _ := strconv.ParseFloat(ring.Body.Get("percent").String(), 64) // absent is 0
		read := result.Ring{Name: ring.Label.Text, Selector: selector(ring), Percent: percent}
		if read.TakesAll() && ring.Body.Get("percent") == nil { // it names only systems, or nothing
			read.Percent = 100
		}
		a.Rings = append(a.Rings, read)
		p.checkRing(ring, a.Rings)
	}
	if len(a.Rules)+len(a.Rings) > maxBlocks || wildcards > maxWildcards {
		p.Faults.Add(diag.OverLimit, p.Block.Pos, "the assignments have more than %d rules and rings, or %d wildcards",
			maxBlocks, maxWildcards).Detail("One rule can list many groups, users and hosts.")
	}
	for _, column := range p.Block.Columns.Members() {
		if a.Columns[column.Name] = column.Value.Str(); !slices.Contains(inventory.Roles, inventory.Role(column.Name)) ||
			!column.Value.Is(tree.String) {
			p.Faults.Add(invalidAssignment, column.At, "columns takes a title for host, user, groups or system").
				Detail(`Write columns = { groups = "Department" }.`)
		}
	}
	for _, profile := range p.Fleet.Profiles {
		if !profile.Abstract() && profile.OnlyIsolated() {
			a.Contained = append(a.Contained, profile.Name)
		}
	}
	return a
}

// built returns the profile that a rule names, or nil after a fault.
func (p *Plan) built(label *tree.Node) *resolve.Profile {
	profile := p.Fleet.Named(label, &p.Faults)
	switch {
	case profile == nil:
	case profile.Source.Abstract.IsTrue():
		p.Faults.Add(invalidAssignment, label.Pos, "profile %s is abstract, so nothing is built to assign", label).
			Detail("Name one of its descendants.")
	case profile.Abstract():
		p.Faults.Add(invalidAssignment, label.Pos, "profile %s has variants, and a host gets one", label).
			Detail("Name it in full, as in %q.", profile.Variants()[0].Name)
	default:
		return profile
	}
	return nil
}

func (p *Plan) readInventory(files resolve.Directory, titles map[inventory.Role]string) {
	written := p.Block.Inventory
	name := path.Join(path.Dir(p.Block.File), written.Text)
	inside, err := files.Locate(written.Text, name)
	var data []byte
	if err == nil {
		data, err = text.ReadIn(files.FS, inside)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("does not exist")
	}
	if err != nil {
		p.Faults.Add(invalidInventory, written.Pos, "%s cannot be read: %v", written, err).
			Detail("Name a file inside the policy's directory, relative to this file and with forward slashes.")
		return
	}
	if len(data) >= text.MaxRead {
		p.Faults.Add(diag.OverLimit, written.Pos, "the inventory reaches %d MiB", text.MaxRead>>20).Detail("Export fewer columns.")
		return
	}
	p.File = text.File{Path: name, Data: data}
	var fault *inventory.Fault
	if p.Inventory, fault = inventory.Read(data, titles); fault != nil {
		p.Faults.Add(invalidInventory, p.Row(fault.Line), "%s", fault.Cause).See(written.Pos, "named here").
			Detail(`The inventory is a table with a header, or a name on each line. columns = { host = "TITLE" } names the hosts' column.`)
		return
	}
	if len(p.Inventory.Hosts) == 0 {
		p.Faults.Add(invalidInventory, written.Pos, "%s lists no host", written).Detail("Export it again, or remove this line.")
	}
	for _, column := range p.Block.Columns.Members() {
		if title := column.Value; title.Is(tree.String) && inventory.Column(p.Inventory.Header, title.Text) < 0 {
			p.Faults.Add(invalidInventory, title.Pos, "the inventory has no column %s", title).
				Detail("%s", text.Suggest(title.Text, p.Inventory.Header))
		}
	}
}

// Row returns the position of a line of the inventory.
func (p *Plan) Row(line int) tree.Pos {
	return tree.Pos{File: p.File.Path, Line: int32(cmp.Or(line, 1)), Column: 1}
}
