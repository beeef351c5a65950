package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// The text lists this many hosts of each state that needs attention, and this many current ones.
const mostHosts, mostCurrent = 50, 10

// byUrgency returns the hosts with those that need attention first.
func byUrgency(r result.Status) []result.Host {
	rank := func(h result.Host) int {
		if h.BelowMinimum {
			return 2 * slices.Index(result.States, h.State)
		}
		return 2*slices.Index(result.States, h.State) + 1
	}
	return slices.SortedStableFunc(slices.Values(r.Hosts), func(a, b result.Host) int { return rank(a) - rank(b) })
}

func stateOf(h result.Host) result.State { return h.State }

func currentFirst() []result.State {
	states := slices.Clone(result.States)
	slices.Reverse(states)
	return states
}

func newestFirst(r result.Status) []string {
	return slices.SortedFunc(maps.Keys(r.Clients), func(a, b string) int { return catalog.CompareVersions(b, a) })
}

// statusSummary returns the sentences that lead a report.
func statusSummary(r result.Status) []string {
	lines := []string{text.Count(len(r.Hosts), "host") + ": " + listCounts(currentFirst(), r.Counts, countAndKind) + "."}
	if len(r.Hosts) == 0 {
		lines[0] = "No host has reported."
	}
	if r.AsOf != "" {
		lines[0] = "At the end of " + r.AsOf + ", " + strings.ToLower(lines[0])
	}
	if g := r.Gate; g != nil {
		lines = append(lines, fmt.Sprintf("The gate is %s: %g%% are current, of %g%% needed, and none may be altered or misassigned.",
			map[bool]string{true: "passed", false: "not passed"}[g.Passed], math.Floor(10*g.Current)/10, g.MinCurrent))
	}
	if len(r.Skipped) > 0 {
		lines = append(lines, "The evidence is incomplete: all or part of "+text.Count(len(r.Skipped), "file")+" could not be used.")
	}
	if r.BelowMinimum > 0 {
		lines = append(lines, "The build's minimum version would stop the client on "+text.Count(r.BelowMinimum, "host")+".")
	}
	return lines
}

// StatusSummary closes StatusText. Its last line is the count of hosts.
func StatusSummary(r result.Status) string {
	var lines []string
	for _, bar := range barsBy(r, r.Rings, func(h result.Host) string { return h.Ring }) {
		if len(r.Rings) > 1 && bar.Label != "" {
			lines = append(lines, "Ring "+Printable(bar.Label)+": "+bar.Counts+".")
		}
	}
	if len(r.Clients) > 0 {
		spread := lists.Map(newestFirst(r), func(version string) string { return fmt.Sprintf("%s on %d", version, r.Clients[version]) })
		lines = append(lines, "Clients: "+text.Some(spread)+".")
	}
	summary := statusSummary(r)
	return strings.Join(slices.Concat(lines, summary[1:], summary[:1]), "\n")
}

// StatusText prints the hosts, with those that most need attention last, or one host's history.
func StatusText(w io.Writer, r result.Status) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(lists.Map(cells, Printable), "\t")) }
	if len(r.Hosts) > 0 {
		row("STATE", "HOST", "PROFILE", "SEEN", "DETAIL")
	}
	for _, hosts := range slices.Backward(lists.Group(byUrgency(r), stateOf)) {
		for i, h := range hosts {
			if i >= mostHosts || i >= mostCurrent && h.State == result.Current && !h.BelowMinimum {
				row(string(h.State), fmt.Sprintf("and %d more", len(hosts)-i), "", "", "--format csv lists them all")
				break
			}
			if h.BelowMinimum {
				h.Detail = strings.TrimPrefix(h.Detail+"; its client, "+h.Client+", is below the minimum", "; ")
			}
			row(string(h.State), h.Name, h.Profile, h.Seen, h.Detail)
		}
	}
	if len(r.History) > 0 {
		row()
		row("SINCE", "STATE", "PROFILE", "REVISION", "EVIDENCE")
	}
	for _, turn := range r.History {
		row(turn.Since, string(turn.State), turn.Profile, turn.Revision,
			strings.TrimSuffix(fmt.Sprintf("%s, %s:%d: %s", turn.By, turn.File, turn.Line, turn.Detail), ": "))
	}
	_ = table.Flush() // into memory
	var trimmed string
	for line := range strings.Lines(out.String()) {
		trimmed += strings.TrimRight(line, " \n") + "\n"
	}
	_, err := io.WriteString(w, trimmed+strings.Repeat("\n", min(len(trimmed), 1)))
	return err
}

// StatusCSV prints one row for each host, or for each turn of one host's history.
func StatusCSV(w io.Writer, r result.Status) error {
	header := []string{
		"name", "profile", "state", "seen", "system", "revision", "by", "detail", "assigned", "ring", "client", "below_minimum",
	}
	cells := func(h result.Host) []string {
		return []string{
			h.Name, h.Profile, string(h.State), h.Seen, h.System, h.Revision, h.By, h.Detail, h.Assigned, h.Ring, h.Client,
			strconv.FormatBool(h.BelowMinimum),
		}
	}
	if r.History == nil {
		return writeCSV(w, header, lists.Map(r.Hosts, cells))
	}
	turnCells := func(t result.Turn) []string { return append(cells(t.Host), t.Since, t.File, strconv.Itoa(t.Line)) }
	return writeCSV(w, append(header, "since", "file", "line"), lists.Map(r.History, turnCells))
}

// bar is the hosts that share a ring, a profile or a version.
type bar struct {
	Label, Counts string
	Parts         []barPart
}

// barPart is those of one state. X and Width are percentages of the longest bar.
type barPart struct {
	State    result.State
	X, Width float64
}

// barsBy groups the hosts by a label. The labels of order come first.
func barsBy(r result.Status, order []string, label func(result.Host) string) (bars []bar) {
	counts, most := map[string]map[result.State]int{}, 1
	for _, hosts := range lists.Group(r.Hosts, label) {
		counts[label(hosts[0])], most = lists.Count(hosts, stateOf), max(most, len(hosts))
	}
	for _, name := range lists.Unique(slices.Concat(order, slices.Sorted(maps.Keys(counts)))) {
		b, x := bar{Label: name, Counts: listCounts(currentFirst(), counts[name], countAndKind)}, 0.0
		for _, state := range currentFirst() {
			if width := float64(10_000*counts[name][state]/most) / 100; counts[name][state] > 0 {
				b.Parts, x = append(b.Parts, barPart{state, math.Round(100*x) / 100, width}), x+width
			}
		}
		if b.Parts != nil {
			bars = append(bars, b)
		}
	}
	return bars
}

// StatusHTML prints one page like that of AuditHTML.
func StatusHTML(w io.Writer, r result.Status) error {
	type chart struct {
		Title string
		Bars  []bar
	}
	charts := []chart{
		{"By profile", barsBy(r, nil, func(h result.Host) string { return cmp.Or(h.Assigned, h.Profile) })},
		{"By client version", barsBy(r, newestFirst(r), func(h result.Host) string { return h.Client })},
	}
	if r.Rings != nil {
		charts = slices.Insert(charts, 0, chart{"By ring", barsBy(r, r.Rings, func(h result.Host) string { return h.Ring })})
	}
	r.Hosts = byUrgency(r)
	tooOld := lists.Filter(r.Hosts, func(h result.Host) bool { return h.BelowMinimum })
	return writePage(w, "status.html.tmpl", struct {
		result.Status
		Summary []string
		Charts  []chart
		ByState [][]result.Host
		TooOld  []result.Host
	}{r, statusSummary(r), charts, lists.Group(r.Hosts, stateOf), tooOld})
}
