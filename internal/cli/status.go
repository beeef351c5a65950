package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/status"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

type statusFlags struct {
	dist, hosts, host, ring, minCurrent, asOf string
	previous                                  []string
	maxAge                                    uint16
	format                                    choice
}

func statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status PATH...",
		Short: "Say which hosts of a fleet run this build",
		Long: `Give each host's state: current, stale, overdue, expired, misassigned, altered, unrecognised,
unmanaged or silent. A host is current only on fresh evidence that nothing else contradicts.

A PATH is a file, a directory or -, plain or gzipped. It holds results of verify --format json, an
MDM's export with verify's answers, or the client's telemetry as OTLP/JSON.

Exit status: 0 all hosts are current and all evidence was read, or --min-current is met;
1 otherwise; 2 could not run.`,
		Example: `  ccfleet status results/
  ccfleet status --previous last-week/dist --hosts export.csv /var/log/otel/
  ccfleet status --ring pilot --min-current 95 results/    # may the rollout go on?
  ccfleet status --host laptop-17 --as-of 2027-03-01 results/
  ccfleet status --format html results/ >status.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := f.collect(cmd, args)
			if err != nil {
				return err
			}
			write := map[string]func(io.Writer, result.Status) error{
				"text": render.StatusText, "json": render.JSON[result.Status], "csv": render.StatusCSV, "html": render.StatusHTML,
			}[f.format.value]
			err = write(cmd.OutOrStdout(), report)
			for _, skipped := range report.Skipped {
				more := ""
				if skipped.Count > 1 {
					more = fmt.Sprintf(", and %d more in that file", skipped.Count-1)
				}
				cmd.PrintErrln(render.Printable(fmt.Sprintf("Skipped %s:%d (%s)%s.", skipped.File, skipped.Line, skipped.Reason, more)))
			}
			if err == nil && f.format.value == "text" {
				err = say(cmd, render.StatusSummary(report))
			}
			return failIf(!report.Passed(), err)
		},
	}
	f.format.register(cmd, "format", "text", "how to print the states", "text", "json", "csv", "html")
	flags := cmd.Flags()
	flags.StringVar(&f.dist, "dist", "dist", "the build that hosts should run: a `directory` that compile wrote")
	flags.StringArrayVar(&f.previous, "previous", nil, "an earlier build's `directory` (may be repeated)")
	flags.StringVar(&f.hosts, "hosts", "", "a `file` of the hosts that should report (default: the build's inventory)")
	flags.Uint16Var(&f.maxAge, "max-age", 30, "a report older than this many `days` is overdue")
	flags.StringVar(&f.ring, "ring", "", "judge only the hosts of this `ring` and earlier ones")
	flags.StringVar(&f.minCurrent, "min-current", "", "pass if this `percent` of hosts is current, and none is altered or misassigned")
	flags.StringVar(&f.asOf, "as-of", "", "judge the fleet at the end of this `date`, YYYY-MM-DD in UTC")
	flags.StringVar(&f.host, "host", "", "show the history of the host of this `name`")
	cmd.MarkFlagsMutuallyExclusive("host", "ring")
	return cmd
}

func (f *statusFlags) collect(cmd *cobra.Command, paths []string) (result.Status, error) {
	if err := refuseEmpty(cmd, "dist", "hosts", "host", "ring", "min-current", "as-of"); err != nil {
		return result.Status{}, err
	}
	progress := startReading(cmd.ErrOrStderr())
	defer progress.clear()
	var builds status.Builds
	for _, dir := range slices.Concat([]string{f.dist}, f.previous) {
		if dir == "" {
			return result.Status{}, errors.New("--previous is empty; name a directory, or leave the flag out")
		}
		if err := builds.Add(dir, os.DirFS(dir)); err != nil {
			return result.Status{}, err
		}
	}
	options, err := f.options(builds.Rings())
	if err == nil && f.hosts != "" {
		options.Hosts, err = f.expected(cmd.InOrStdin(), paths, builds.Titles())
	}
	if err != nil {
		return result.Status{}, err
	}
	fleet := status.NewFleet(&builds, options)
	for i := 0; options.Hosts != nil && i < len(options.Hosts.Nameless); i++ {
		fleet.Skip(text.ShownName(f.hosts), options.Hosts.Nameless[i].Line, options.Hosts.Nameless[i].Cause)
	}
	var counting sync.Mutex
	read := 0
	err = fleet.Read(paths, cmd.InOrStdin(), func() {
		counting.Lock()
		defer counting.Unlock()
		read++
		progress.show(func() string { return "Read " + text.Count(read, "report") })
	})
	return fleet.Report(), err
}

func (f *statusFlags) options(rings []string) (o status.Options, err error) {
	o = status.Options{AsOf: f.asOf != "", MaxAge: time.Duration(f.maxAge) * 24 * time.Hour, Host: strings.TrimSpace(f.host), Ring: f.ring}
	if o.Now, err = (&policyFlags{asOf: f.asOf}).today(); o.AsOf {
		o.Now = o.Now.AddDate(0, 0, 1).Add(-time.Nanosecond)
	}
	if f.minCurrent != "" {
		percent, bad := strconv.ParseFloat(strings.TrimSuffix(f.minCurrent, "%"), 64)
		if o.MinCurrent = &percent; bad != nil || !(percent >= 0 && percent <= 100) {
			return o, fmt.Errorf("--min-current %q is not a percentage from 0 to 100", f.minCurrent)
		}
	}
	switch {
	case f.maxAge == 0:
		return o, errors.New("--max-age must be at least one day")
	case f.ring != "" && rings == nil:
		return o, errors.New("the build has no rings; add them to an assignments block, and compile")
	case f.ring != "" && !slices.Contains(rings, f.ring):
		return o, fmt.Errorf("the build has no ring %q. %s", f.ring, text.Suggest(f.ring, rings))
	}
	return o, err
}

// expected reads --hosts.
func (f *statusFlags) expected(input io.Reader, paths []string, titles map[inventory.Role]string) (*inventory.Inventory, error) {
	if f.hosts != text.StandardInput {
		file, err := os.Open(f.hosts)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	} else if slices.Contains(paths, f.hosts) {
		return nil, errors.New("standard input cannot be both --hosts and a PATH")
	}
	data, err := status.ReadTable(input)
	hosts, fault := inventory.Read(data, titles)
	if fault != nil {
		err = cmp.Or(err, error(fault))
	} else if err == nil && len(hosts.Hosts) == 0 {
		err = errors.New("it lists no host")
	}
	if err != nil {
		return nil, fmt.Errorf("--hosts %s: %w", text.ShownName(f.hosts), err)
	}
	return hosts, nil
}
