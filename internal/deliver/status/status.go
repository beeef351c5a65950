// Package status tells which hosts run a build, from collected results of verify and the client's own telemetry.
// It calls a host current only on fresh evidence that nothing else contradicts.
package status

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/inventory"
)

// Options say what to ask about a fleet.
type Options struct {
	// Now is when the fleet is judged. With AsOf set it is the end of a day, and later reports are passed over.
	Now  time.Time
	AsOf bool
	// MaxAge is how long a report counts as fresh.
	MaxAge time.Duration
	// Hosts are those that should report. If it is nil, those of the build's inventory are.
	Hosts *inventory.Inventory
	// Host, if set, is the one host to judge, with its history.
	Host string
	// Ring, if set, is the last ring to judge. MinCurrent, if set, is the percentage of hosts that must be current.
	Ring       string
	MinCurrent *float64
}

// clockSlack is how far ahead a host's clock may run before its reports count as dated in the future.
const clockSlack = 15 * time.Minute

// Fleet collects what hosts report. It keeps only each machine's latest evidence of each kind, and is safe for concurrent use.
type Fleet struct {
	Options
	builds *Builds
	// lists say what groups and users a host has, the better one first. Either may be nil.
	lists []*inventory.Inventory

	mu      sync.Mutex
	hosts   map[string]*host
	history []*evidence // all of Options.Host's
	skipped map[string]*result.Skipped
}

// NewFleet returns a fleet that has no evidence yet.
func NewFleet(builds *Builds, options Options) *Fleet {
	f := &Fleet{Options: options, builds: builds, hosts: map[string]*host{}, skipped: map[string]*result.Skipped{}}
	if expected := cmp.Or(f.Hosts, builds.inventory); expected != nil {
		for _, listed := range expected.Hosts {
			f.expect(listed.Name)
		}
	}
	// A list that lacks a column which the rules need says less about a host than the build's inventory.
	lacks := func(role inventory.Role) bool {
		return builds.inventory.Gives(role) && !f.Hosts.Gives(role) && builds.rules.Uses(role)
	}
	if f.lists = []*inventory.Inventory{f.Hosts, builds.inventory}; lacks(inventory.Groups) || lacks(inventory.User) {
		slices.Reverse(f.lists)
	}
	if f.Host != "" {
		f.expect(f.Host)
	}
	return f
}

// expect notes a host that should report.
func (f *Fleet) expect(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if h := f.host(name); h.listedAs == "" {
		h.listedAs = name
	}
}

func (f *Fleet) listed(name string) bool {
	return f.Hosts.Find(name) >= 0 || f.builds.inventory.Find(name) >= 0
}

func (f *Fleet) host(name string) *host {
	key := inventory.Key(name)
	if f.hosts[key] == nil {
		f.hosts[key] = &host{}
	}
	return f.hosts[key]
}

func (f *Fleet) add(e *evidence) {
	if f.AsOf && e.at.After(f.Now) {
		return
	}
	e.misdated = e.misdated || e.at.After(f.Now.Add(clockSlack))
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.host(e.name).add(e); f.Host != "" && inventory.Key(e.name) == inventory.Key(f.Host) {
		f.history = append(f.history, e)
	}
}

// Skip notes something that could not be used. It may have been a host's bad news, so the fleet cannot pass whole.
func (f *Fleet) Skip(file string, line int, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.skipped[file] == nil {
		f.skipped[file] = &result.Skipped{File: file, Line: line, Reason: reason}
	}
	f.skipped[file].Count++
}

// Report judges the hosts. Nothing may be added meanwhile.
func (f *Fleet) Report() result.Status {
	r := result.Status{Hosts: []result.Host{}, Counts: map[result.State]int{}, Clients: map[string]int{}, Skipped: []result.Skipped{}}
	for _, state := range result.States {
		r.Counts[state] = 0
	}
	if r.Rings = f.builds.Rings(); f.Ring != "" {
		r.Rings = r.Rings[:slices.Index(r.Rings, f.Ring)+1]
	}
	keys, strangers := slices.Sorted(maps.Keys(f.hosts)), map[string]string{}
	for _, key := range keys {
		if h := f.hosts[key]; len(h.latest) > 0 && (h.listedAs == "" || f.Host != "") {
			strangers[inventory.FirstLabel(key)] = h.latest[0].name
		}
	}
	for _, key := range keys {
		if f.Host != "" && key != inventory.Key(f.Host) {
			continue
		}
		judged := f.judge(f.hosts[key], f.Now)
		if f.Ring != "" && !slices.Contains(r.Rings, judged.Ring) {
			continue
		}
		if other := strangers[inventory.FirstLabel(key)]; judged.State == result.Silent && other != "" {
			judged.Detail += ", but " + other + " has; list each host by the name that it reports, with or without its domain"
		}
		r.Hosts = append(r.Hosts, judged)
		if r.Counts[judged.State]++; judged.Client != "" {
			r.Clients[judged.Client]++
		}
		if judged.BelowMinimum {
			r.BelowMinimum++
		}
	}
	for _, file := range slices.Sorted(maps.Keys(f.skipped)) {
		r.Skipped = append(r.Skipped, *f.skipped[file])
	}
	if f.AsOf {
		r.AsOf = f.Now.Format(time.DateOnly)
	}
	r.Gate, r.History = f.gate(r), f.turns()
	return r
}

// gate judges the share of hosts that are current. Each skipped report counts as one more host that is not current,
// unless a silent host could have sent it.
func (f *Fleet) gate(r result.Status) *result.Gate {
	if f.MinCurrent == nil {
		return nil
	}
	lost := -r.Counts[result.Silent]
	for _, skipped := range r.Skipped {
		lost += skipped.Count
	}
	current, all := r.Counts[result.Current], len(r.Hosts)+max(0, lost)
	for _, h := range r.Hosts {
		if h.State == result.Current && cmp.Or(f.lists...) != nil && !f.listed(h.Name) { // it cannot make up for one that is expected
			current, all = current-1, all-1
		}
	}
	g := &result.Gate{MinCurrent: *f.MinCurrent, Current: float64(100*current) / float64(max(1, all))}
	g.Passed = len(r.Hosts) > 0 && g.Current >= g.MinCurrent && r.Counts[result.Altered]+r.Counts[result.Misassigned] == 0
	return g
}

// turns returns the changes in one host's state. It judges the host at each report, and when a report grows old or an exception ends.
func (f *Fleet) turns() (turns []result.Turn) {
	var moments []time.Time
	for _, e := range f.history {
		moments = append(moments, e.at, e.at.Add(f.MaxAge+time.Second))
		for _, held := range e.exceptions {
			moments = append(moments, held.End())
		}
	}
	slices.SortFunc(moments, time.Time.Compare)
	slices.SortFunc(f.history, func(a, b *evidence) int { return a.at.Compare(b.at) })
	replayed, next := host{listedAs: f.Host}, 0
	for _, moment := range moments {
		known := next
		for ; next < len(f.history) && !f.history[next].at.After(moment); next++ {
			replayed.add(f.history[next])
		}
		if next == 0 || next == known && moment.After(f.Now) {
			continue
		}
		now := f.judge(&replayed, moment)
		if last := len(turns) - 1; last < 0 || turns[last].State != now.State || turns[last].Profile != now.Profile ||
			turns[last].Revision != now.Revision {
			turns = append(turns, result.Turn{Since: timestamp(moment), Host: now})
		}
	}
	return turns
}

func timestamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

// place returns the profiles that the rules could give a host on the system that it reports, and its ring.
// The profiles are nil if the rules do not apply, and hold "" if they give it none.
func (f *Fleet) place(name string, system catalog.System) (profiles []string, ring, caveat string) {
	rules := f.builds.rules
	if rules == nil {
		return nil, "", ""
	}
	known, described := cmp.Or(f.lists...), inventory.Host{Name: name}
	for _, list := range f.lists {
		if i := list.Find(name); i >= 0 {
			if described = list.Hosts[i]; list == f.builds.inventory && inventory.Cell(described.Rows[0], 1) == "" {
				return []string{""}, rules.Ring(described), "" // compile left it unassigned
			}
			break
		}
	}
	if known != nil && known.Find(name) < 0 {
		caveat = ", as it is not in the inventory"
	}
	ring = rules.Ring(described)
	described.System = cmp.Or(system, described.System) // WSL reports under the name of its Windows host
	if profiles = rules.Possible(described, known); len(profiles) == 0 || described.Doubt != "" {
		profiles = []string{""}
	}
	return profiles, ring, caveat
}
