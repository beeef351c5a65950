package render

import (
	"cmp"
	_ "embed"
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
	"github.com/ccfleet/ccfleet/internal/text"
)

//go:embed page/status.html.tmpl
var statusTemplate string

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

// StatusText prints the summary, and then the hosts that need attention, or one host's history.
func StatusText(w io.Writer, r result.Status) error {
	lines, spread := statusSummary(r), []string{}
	for _, bar := range barsBy(r, r.Rings, func(h result.Host) string { return h.Ring }) {
		if len(r.Rings) > 1 && bar.Label != "" {
			lines = append(lines, "Ring "+Printable(bar.Label)+": "+bar.Counts+".")
		}
	}
	for _, version := range newestFirst(r) {
		spread = append(spread, fmt.Sprintf("%s on %d", version, r.Clients[version]))
	}
	if len(spread) > 0 {
		lines = append(lines, "Clients: "+text.Some(spread)+".")
	}
	var out strings.Builder
	table, listed := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0), map[result.State]int{}
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	for i, h := range byUrgency(r) {
		if i == 0 {
			row("STATE", "HOST", "PROFILE", "SEEN", "DETAIL")
		}
		most := mostHosts
		if h.BelowMinimum {
			h.Detail = strings.TrimPrefix(h.Detail+"; its client, "+h.Client+", is below the minimum", "; ")
		} else if h.State == result.Current {
			most = mostCurrent
		}
		if listed[h.State]++; listed[h.State] <= most {
			row(string(h.State), h.Name, h.Profile, h.Seen, h.Detail)
		} else if rest := r.Counts[h.State] - listed[h.State] + 1; rest > 0 {
			row(string(h.State), fmt.Sprintf("and %d more", rest), "", "", "--format csv lists them all")
			listed[h.State] = len(r.Hosts) + mostHosts
		}
	}
	for i, turn := range r.History {
		if i == 0 {
			row()
			row("SINCE", "STATE", "PROFILE", "REVISION", "EVIDENCE")
		}
		row(turn.Since, string(turn.State), turn.Profile, turn.Revision,
			strings.TrimSuffix(fmt.Sprintf("%s, %s:%d: %s", turn.By, turn.File, turn.Line, turn.Detail), ": "))
	}
	_ = table.Flush() // into memory
	for line := range strings.Lines("\n" + out.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	_, err := io.WriteString(w, strings.TrimSpace(strings.Join(lines, "\n"))+"\n")
	return err
}

// StatusCSV prints one row for each host, or for each turn of one host's history.
func StatusCSV(w io.Writer, r result.Status) error {
	rows := [][]string{{"name", "profile", "state", "seen", "system", "revision", "by", "detail", "assigned", "ring", "client",
		"below_minimum"}}
	cells := func(h result.Host) []string {
		return []string{
			h.Name, h.Profile, string(h.State), h.Seen, h.System, h.Revision, h.By, h.Detail, h.Assigned, h.Ring, h.Client,
			strconv.FormatBool(h.BelowMinimum),
		}
	}
	for i := 0; r.History == nil && i < len(r.Hosts); i++ {
		rows = append(rows, cells(r.Hosts[i]))
	}
	for i, turn := range r.History {
		if rows = append(rows, append(cells(turn.Host), turn.Since, turn.File, strconv.Itoa(turn.Line))); i == 0 {
			rows[0] = append(rows[0], "since", "file", "line")
		}
	}
	return writeCSV(w, rows)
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
	counts, totals, most := map[string]map[result.State]int{}, map[string]int{}, 0
	for _, h := range r.Hosts {
		name := label(h)
		if counts[name] == nil {
			counts[name] = map[result.State]int{}
		}
		counts[name][h.State]++
		totals[name]++
		most = max(most, totals[name])
	}
	for _, name := range slices.Concat(order, slices.Sorted(maps.Keys(counts))) {
		b, x := bar{Label: name, Counts: listCounts(currentFirst(), counts[name], countAndKind)}, 0.0
		for _, state := range currentFirst() {
			if width := float64(10_000*counts[name][state]/max(most, 1)) / 100; counts[name][state] > 0 {
				b.Parts, x = append(b.Parts, barPart{state, math.Round(100*x) / 100, width}), x+width
			}
		}
		if delete(counts, name); b.Parts != nil {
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
	return writePage(w, statusTemplate, struct {
		result.Status
		Summary []string
		Charts  []chart
		Levels  map[result.State]string
	}{r, statusSummary(r), charts, stateLevels})
}

// stateLevels are the style sheet's classes.
var stateLevels = map[result.State]string{
	result.Current: "closed", result.Stale: "partial", result.Silent: "partial", result.Overdue: "partial",
	result.Altered: "open", result.Unrecognised: "open", result.Unmanaged: "open", result.Misassigned: "open", result.Expired: "open",
}
