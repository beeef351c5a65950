package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// evidence is one result of verify or one event of telemetry, compared with the builds.
type evidence struct {
	name, by, file string
	line           int
	at             time.Time
	// misdated is set if its date is in the future, or if it is bad news with no date. No other evidence then counts as later.
	misdated bool
	// Two machines may report under one name. Their systems or machine IDs may tell them apart.
	// Failing that, twin is a label made from where the report was found, such as its file.
	system, machine, twin string

	// state is what it shows by itself: neither the time nor the assignments count.
	state                             result.State
	detail, profile, revision, client string
	// alike are the profiles that have the very same settings, if the evidence cannot tell which it is.
	alike []string
	// settings is the start of the digest of the managed settings' file, if that is known.
	settings   string
	exceptions []result.HeldException
	// lasting is set for a fault that the other kind of evidence cannot see, and so cannot clear.
	lasting bool
	// vagueness is 0 for evidence that identifies the policy. Vague evidence never replaces clearer evidence, however new it is.
	vagueness int
}

// The kinds of evidence.
const (
	byVerify    = "verify"
	byTelemetry = "telemetry"
)

// Vague evidence shows only that the host has some policy or, vaguer still, that it has a client.
const (
	hasSomePolicy = iota + 1
	hasClient
)

func urgency(state result.State) int { return -slices.Index(result.States, state) }

// supersedes reports whether e is clearer than other, or else newer, or else more urgent. So the order of the files does not matter.
func (e *evidence) supersedes(other *evidence) bool {
	newer := e.at.Compare(other.at)
	if e.misdated { // such a date says nothing about which came last
		newer = 0
	}
	return cmp.Or(other.vagueness-e.vagueness, newer, urgency(e.state)-urgency(other.state), e.at.Compare(other.at),
		cmp.Compare(e.file, other.file), e.line-other.line) > 0
}

// sameMachine reports whether nothing tells the two apart.
func (e *evidence) sameMachine(other *evidence) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return agree(e.system, other.system) && agree(e.machine, other.machine) && e.twin == other.twin
}

// host is what has been reported under one name.
type host struct {
	listedAs string
	// latest has the best evidence of each kind from each machine. What is misdated is kept apart.
	latest []*evidence
	// client is the newest evidence that names a version.
	client *evidence
}

// mostMachines bounds the evidence kept under one name. Past it, the least urgent and oldest goes.
const mostMachines = 16

func (h *host) add(e *evidence) {
	newer := func(c *evidence) bool {
		return cmp.Or(e.at.Compare(c.at), catalog.CompareVersions(c.client, e.client)) > 0
	}
	if e.client != "" && !e.misdated && (h.client == nil || newer(h.client)) {
		h.client = e
	}
	i := slices.IndexFunc(h.latest, func(kept *evidence) bool {
		return kept.by == e.by && kept.misdated == e.misdated && kept.system == e.system && kept.machine == e.machine && kept.twin == e.twin
	})
	if i < 0 {
		h.latest = append(h.latest, e)
	} else if e.supersedes(h.latest[i]) {
		h.latest[i] = e
	}
	if len(h.latest) > mostMachines {
		slices.SortFunc(h.latest, func(a, b *evidence) int { return cmp.Or(urgency(b.state)-urgency(a.state), b.at.Compare(a.at)) })
		h.latest = h.latest[:mostMachines]
	}
}

// judge returns a host's state at a time: the most urgent that any evidence shows, unless later evidence has cleared it.
func (f *Fleet) judge(h *host, now time.Time) result.Host {
	judged := result.Host{State: result.Silent, Detail: "it has reported nothing"}
	var decider *evidence
	twins := false
	for _, e := range h.latest {
		shown := f.shownBy(e, now)
		if slices.ContainsFunc(h.latest, func(later *evidence) bool { return f.clears(later, e, shown.State, now) }) {
			continue
		}
		heardSince := !e.misdated && slices.ContainsFunc(h.latest, func(later *evidence) bool {
			return later.sameMachine(e) && later.supersedes(e) && f.overdue(later, now) == ""
		})
		if why := f.overdue(e, now); why != "" && !heardSince && urgency(result.Overdue) > urgency(shown.State) {
			shown.State, shown.Detail = result.Overdue, why
		}
		twins = twins || decider != nil && !decider.sameMachine(e)
		if decider == nil || urgency(shown.State) > urgency(judged.State) || shown.State == judged.State && e.supersedes(decider) {
			judged, decider = shown, e
		}
	}
	if twins {
		judged.Detail = strings.TrimPrefix(judged.Detail+"; more than one machine reports under this name", "; ")
	}
	for _, e := range h.latest { // a stamp knows the revision, where telemetry has only that of a build with the same settings
		if decider.by == byTelemetry && e.by == byVerify && e.settings == decider.settings && e.sameMachine(decider) {
			judged.Revision = cmp.Or(e.revision, judged.Revision)
		}
	}
	if judged.Name = cmp.Or(h.listedAs, judged.Name); decider == nil {
		f.assign(&judged, nil)
	}
	f.compareSystem(&judged, h)
	if h.client != nil {
		judged.Client = h.client.client
		minimum := f.builds.minimum(cmp.Or(judged.Assigned, judged.Profile), judged.System)
		judged.BelowMinimum = minimum != "" && catalog.CompareVersions(judged.Client, minimum) < 0
	}
	return judged
}

// compareSystem notes a current host that has reported only from another system than the inventory gives it.
// WSL reports under the name of its Windows host and proves nothing about it, so that host is still silent.
func (f *Fleet) compareSystem(judged *result.Host, h *host) {
	list := lists.Find(f.lists, func(list *inventory.Inventory) bool { return list.Find(judged.Name) >= 0 })
	if list == nil || judged.State != result.Current {
		return
	}
	listed, reported := list.Hosts[list.Find(judged.Name)].System, catalog.System(judged.System)
	if listed == "" || slices.ContainsFunc(h.latest, func(e *evidence) bool { return e.system == "" || e.system == string(listed) }) {
		return
	}
	judged.Detail = "the inventory says " + listed.Name() + ", and it has reported only from " + reported.Name()
	if listed == catalog.Windows && reported == catalog.Linux {
		judged.State, judged.Detail = result.Silent, judged.Detail+", which may be WSL"
	}
}

// clears reports whether later evidence replaces e, which shows that state.
func (f *Fleet) clears(later, e *evidence, state result.State, now time.Time) bool {
	switch old := now.Sub(e.at) > f.MaxAge; {
	case later == e || later.misdated || e.misdated || !later.supersedes(e):
		return false
	case !later.sameMachine(e): // a machine that was replaced or reinstalled falls silent
		return old && now.Sub(later.at) <= f.MaxAge
	case later.by == e.by || state == result.Current:
		return true
	case later.by == byVerify:
		return !e.lasting || old
	}
	// Telemetry sees only the settings. If they are those that verify saw, nothing that it found has been mended.
	return !e.lasting && (later.settings != e.settings || e.settings == "")
}

// overdue says why evidence is not fresh, or returns "".
func (f *Fleet) overdue(e *evidence, now time.Time) string {
	switch age := now.Sub(e.at); {
	case e.at.IsZero():
		return "its report has no date"
	case e.misdated:
		return "a report in " + e.file + " is dated in the future; correct its clock, and remove that report"
	case age > f.MaxAge:
		return "it has not reported for " + text.Count(int(age/(24*time.Hour)), "day")
	}
	return ""
}

// shownBy returns the host as one piece of evidence shows it at a time, however old that is.
func (f *Fleet) shownBy(e *evidence, now time.Time) result.Host {
	h := result.Host{
		Name: e.name, Profile: e.profile, State: e.state, Seen: timestamp(e.at), System: e.system, Revision: e.revision,
		By: e.by, File: e.file, Line: e.line, Detail: e.detail,
	}
	if i := slices.IndexFunc(e.exceptions, func(held result.HeldException) bool { return held.Ended(now) }); i >= 0 &&
		urgency(result.Expired) > urgency(h.State) {
		h.State, h.Detail = result.Expired, fmt.Sprintf("its exception %s ended on %s", e.exceptions[i].Name, e.exceptions[i].Expires)
	}
	if f.assign(&h, e.alike); h.State == result.Misassigned && len(e.exceptions) > 0 {
		names := lists.Map(e.exceptions, func(held result.HeldException) string { return held.Name })
		h.Detail += "; it still has the exception " + text.Some(names)
	}
	return h
}

// assign sets a host's assigned profile and ring, and its state if it runs another profile.
func (f *Fleet) assign(h *result.Host, alike []string) {
	given, ring, caveat := f.place(h.Name, catalog.System(h.System))
	if given == nil {
		return
	} else if slices.Contains(f.builds.rules.Contained, h.Profile) && (h.System == "" || h.System == string(catalog.Linux)) &&
		!f.listed(h.Name) && !f.listed(inventory.FirstLabel(h.Name)) {
		h.Detail = cmp.Or(h.Detail, "it is in no inventory, and is taken for a container")
		return
	}
	if h.Ring = ring; len(given) == 1 {
		h.Assigned = given[0]
	}
	if slices.Contains(alike, h.Assigned) {
		h.Profile = h.Assigned
	}
	runs := func(profile string) bool { return profile == h.Profile || slices.Contains(alike, profile) }
	if h.Profile != "" && !slices.ContainsFunc(given, runs) && urgency(result.Misassigned) > urgency(h.State) {
		h.State, h.Detail = result.Misassigned, "the rules give it "+cmp.Or(text.Series(given, "or"), "no profile")+caveat
	}
}
