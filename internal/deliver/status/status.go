// Package status tells which hosts run a build, from collected results of verify and the client's own telemetry.
package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
)

// State is where a host stands.
type State string

// The states.
const (
	Current      State = "current"      // it runs this build
	Stale        State = "stale"        // it runs an earlier one
	Altered      State = "altered"      // it differs from its own stamp
	Unrecognised State = "unrecognised" // it reports a policy that no given build has
	Unmanaged    State = "unmanaged"    // it reports no policy
	Silent       State = "silent"       // it is expected, and has reported nothing
)

// States lists the states, the most urgent first.
var States = []State{Altered, Unmanaged, Unrecognised, Stale, Silent, Current}

// Host is one machine, by its latest word.
type Host struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	State   State  `json:"state"`
	// Seen is when it said so, in RFC 3339 and UTC, or empty.
	Seen     string         `json:"seen"`
	System   catalog.System `json:"system"`
	Revision string         `json:"revision"`
	// By is "verify" or "telemetry", and File and Line are where that word is.
	By     string `json:"by"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

// Skipped is what could not be used of one file: the first such document, and how many there are.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Report is the state of a fleet. `status --format json` prints it.
type Report struct {
	// Hosts are sorted by name.
	Hosts   []Host        `json:"hosts"`
	Counts  map[State]int `json:"counts"`
	Skipped []Skipped     `json:"skipped"`
}

// AllCurrent reports whether there are hosts, and every one runs the build.
func (r Report) AllCurrent() bool { return len(r.Hosts) > 0 && r.Counts[Current] == len(r.Hosts) }

// evidence is one thing that a host has said.
type evidence struct {
	Host
	at time.Time
	// vagueness counts before time: a word that says less never displaces one that says more.
	vagueness int
}

// The degrees of vagueness above none.
const (
	hasSomePolicy = iota + 1
	isThere
)

// outranks lets the more urgent of two words of one moment win, so that the order of the files does not matter.
func (w *evidence) outranks(other *evidence) bool {
	return other == nil ||
		cmp.Or(other.vagueness-w.vagueness, w.at.Compare(other.at), slices.Index(States, other.State)-slices.Index(States, w.State)) > 0
}

// hostEvidence are a host's latest by each channel.
type hostEvidence struct {
	verified, reported *evidence
	listedAs           string
}

// Fleet collects what hosts have said. It keeps two words for each, however much it reads.
type Fleet struct {
	builds  *Builds
	hosts   map[string]hostEvidence
	skipped []Skipped
}

// NewFleet returns a fleet in which those hosts are expected.
func NewFleet(builds *Builds, expected []string) *Fleet {
	f := &Fleet{builds: builds, hosts: map[string]hostEvidence{}, skipped: []Skipped{}}
	for _, name := range expected {
		f.hosts[identity(name)] = hostEvidence{listedAs: name}
	}
	return f
}

// identity ignores case, as host names do.
func identity(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// Add takes in one document: an export of telemetry, or a result of verify. Anything else is noted as skipped.
func (f *Fleet) Add(doc usage.Document) {
	err := doc.Err
	if err == nil && !doc.Records(func(r usage.Record) { f.addRecord(doc, r) }) {
		err = f.addVerification(doc)
	}
	if last := len(f.skipped) - 1; err != nil && last >= 0 && f.skipped[last].File == doc.File {
		f.skipped[last].Count++
	} else if err != nil {
		f.skipped = append(f.skipped, Skipped{doc.File, doc.Line, err.Error(), 1})
	}
}

// Report returns every host's state.
func (f *Fleet) Report() Report {
	r := Report{Hosts: make([]Host, 0, len(f.hosts)), Counts: map[State]int{}, Skipped: f.skipped}
	for _, state := range States {
		r.Counts[state] = 0
	}
	for _, name := range slices.Sorted(maps.Keys(f.hosts)) {
		host := f.hosts[name].latest()
		r.Hosts = append(r.Hosts, host)
		r.Counts[host.State]++
	}
	return r
}

func (w hostEvidence) latest() Host {
	last := w.verified
	if w.reported != nil && w.reported.outranks(last) {
		last = w.reported
	}
	if last == nil {
		return Host{Name: w.listedAs, State: Silent, Detail: "it has reported nothing"}
	}
	host := last.Host
	host.Name = cmp.Or(w.listedAs, host.Name)
	if !last.at.IsZero() {
		host.Seen = last.at.UTC().Format(time.RFC3339)
	}
	// Telemetry sees the settings alone, and so cannot clear a host whose guard or files were wrong.
	if v := w.verified; v != nil && v != last && v.State != Current && host.State == Current {
		host.Detail = strings.TrimPrefix(host.Detail+"; its last verify found it "+string(v.State)+": "+v.Detail, "; ")
	}
	return host
}
