// Package status tells which hosts run a build, from collected results of verify and the client's own telemetry.
package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/usage"
)

// evidence is one verify result or telemetry event, and the state that it shows.
type evidence struct {
	result.Host
	at time.Time
	// vagueness is 0 for evidence that identifies the policy. Vague evidence never replaces clearer evidence, however new it is.
	vagueness int
}

func newEvidence(doc usage.Document, host result.Host, at time.Time) *evidence {
	host.File, host.Line = doc.File, doc.Line
	return &evidence{Host: host, at: at}
}

// Vague evidence shows only that the host has some policy or, vaguer still, that it has a client.
const (
	hasSomePolicy = iota + 1
	hasClient
)

// supersedes reports whether e replaces other: it is clearer, or else newer, or else more urgent.
// So the order of the files does not matter.
func (e *evidence) supersedes(other *evidence) bool {
	if other == nil {
		return true
	}
	urgency := slices.Index(result.States, other.State) - slices.Index(result.States, e.State)
	return cmp.Or(other.vagueness-e.vagueness, e.at.Compare(other.at), urgency) > 0
}

// hostEvidence is a host's latest verify result and telemetry event, and its name as --hosts spells it.
type hostEvidence struct {
	verified, reported *evidence
	listedAs           string
}

// Fleet collects what hosts report. It keeps only each host's latest verify result and telemetry event.
type Fleet struct {
	builds  *Builds
	hosts   map[string]hostEvidence
	skipped []result.Skipped
}

// NewFleet returns a fleet in which those hosts are expected.
func NewFleet(builds *Builds, expected []string) *Fleet {
	f := &Fleet{builds: builds, hosts: map[string]hostEvidence{}, skipped: []result.Skipped{}}
	for _, name := range expected {
		f.hosts[identity(name)] = hostEvidence{listedAs: name}
	}
	return f
}

// identity returns the key for a host's name, which ignores case and a final dot.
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
		f.skipped = append(f.skipped, result.Skipped{File: doc.File, Line: doc.Line, Reason: err.Error(), Count: 1})
	}
}

// Report returns every host's state.
func (f *Fleet) Report() result.Status {
	r := result.Status{Hosts: make([]result.Host, 0, len(f.hosts)), Counts: map[result.State]int{}, Skipped: f.skipped}
	for _, state := range result.States {
		r.Counts[state] = 0
	}
	for _, name := range slices.Sorted(maps.Keys(f.hosts)) {
		host := f.hosts[name].latest()
		r.Hosts = append(r.Hosts, host)
		r.Counts[host.State]++
	}
	return r
}

func (e hostEvidence) latest() result.Host {
	last := e.verified
	if e.reported != nil && e.reported.supersedes(last) {
		last = e.reported
	}
	if last == nil {
		return result.Host{Name: e.listedAs, State: result.Silent, Detail: "it has reported nothing"}
	}
	host := last.Host
	host.Name = cmp.Or(e.listedAs, host.Name)
	if !last.at.IsZero() {
		host.Seen = last.at.UTC().Format(time.RFC3339)
	}
	// Telemetry sees the settings alone, and so cannot clear a host whose guard or files were wrong.
	if v := e.verified; v != nil && v != last && v.State != result.Current && host.State == result.Current {
		host.Detail = strings.TrimPrefix(host.Detail+"; its last verify found it "+string(v.State)+": "+v.Detail, "; ")
	}
	return host
}
