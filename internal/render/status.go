package render

import (
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/text"
)

//go:embed page/status.html.tmpl
var statusTemplate string

// mostHosts is how many hosts of one state the text lists.
const mostHosts = 50

// byUrgency returns the hosts with those that need attention first.
func byUrgency(r result.Status) []result.Host {
	return slices.SortedStableFunc(slices.Values(r.Hosts), func(a, b result.Host) int {
		return slices.Index(result.States, a.State) - slices.Index(result.States, b.State)
	})
}

func statusSummary(r result.Status) string {
	if len(r.Hosts) == 0 {
		return "No host has reported."
	}
	currentFirst := slices.Clone(result.States)
	slices.Reverse(currentFirst)
	return text.Count(len(r.Hosts), "host") + ": " + listCounts(currentFirst, r.Counts, countAndKind) + "."
}

// StatusText lists the hosts that need attention first, and ends with the counts.
func StatusText(w io.Writer, r result.Status) error {
	var out strings.Builder
	table, listed := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0), map[result.State]int{}
	for i, h := range byUrgency(r) {
		if i == 0 {
			fmt.Fprintln(table, "STATE\tHOST\tPROFILE\tSEEN\tDETAIL")
		}
		if listed[h.State]++; listed[h.State] <= mostHosts {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", h.State, Printable(h.Name), Printable(h.Profile), h.Seen, Printable(h.Detail))
		} else if listed[h.State] == mostHosts+1 {
			fmt.Fprintf(table, "%s\tand %d more\t\t\t--format csv lists them all\n", h.State, r.Counts[h.State]-mostHosts)
		}
	}
	_ = table.Flush() // into memory
	var page strings.Builder
	for line := range strings.Lines(out.String()) {
		page.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, strings.TrimPrefix(page.String()+"\n"+statusSummary(r)+"\n", "\n"))
	return err
}

// StatusCSV prints one row for each host.
func StatusCSV(w io.Writer, r result.Status) error {
	rows := [][]string{{"name", "profile", "state", "seen", "system", "revision", "by", "detail"}}
	for _, h := range r.Hosts {
		rows = append(rows, []string{h.Name, h.Profile, string(h.State), h.Seen, h.System, h.Revision, h.By, h.Detail})
	}
	return writeCSV(w, rows)
}

// StatusHTML prints one page like that of AuditHTML.
func StatusHTML(w io.Writer, r result.Status) error {
	counts := map[string]map[result.State]int{}
	for _, h := range r.Hosts {
		if counts[h.Profile] == nil {
			counts[h.Profile] = map[result.State]int{}
		}
		counts[h.Profile][h.State]++
	}
	return writePage(w, statusTemplate, struct {
		Summary  string
		Hosts    []result.Host
		Skipped  []result.Skipped
		States   []result.State
		Levels   map[result.State]string
		Profiles []string
		Counts   map[string]map[result.State]int
	}{statusSummary(r), byUrgency(r), r.Skipped, result.States, stateLevels, slices.Sorted(maps.Keys(counts)), counts})
}

// stateLevels are the style sheet's classes.
var stateLevels = map[result.State]string{
	result.Current: "closed", result.Stale: "partial", result.Silent: "partial",
	result.Altered: "open", result.Unrecognised: "open", result.Unmanaged: "open",
}
