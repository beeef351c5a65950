package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/deliver/status"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

type statusFlags struct {
	dist, hosts string
	previous    []string
	format      choice
}

func statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status PATH...",
		Short: "Say which hosts of a fleet run this build",
		Long: `Give each host's state, from its latest report: current, stale, altered, unrecognised, unmanaged or silent.

A PATH is a file, a directory or -, plain or gzipped. It holds results of verify --format json, or
the client's telemetry as OTLP/JSON. What is damaged is named and skipped.

Exit status: 0 all hosts are current, 1 some are not or none has reported, 2 could not run.`,
		Example: `  ccfleet status results/
  ccfleet status --previous last-week/dist --hosts hosts.txt /var/log/otel/
  ccfleet status --format html results/ >status.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := f.collect(cmd.InOrStdin(), args)
			if err != nil {
				return err
			}
			for _, skipped := range report.Skipped {
				more := ""
				if skipped.Count > 1 {
					more = fmt.Sprintf(", and %d more in that file", skipped.Count-1)
				}
				cmd.PrintErrln(render.Printable(fmt.Sprintf("Skipped %s:%d (%s)%s.", skipped.File, skipped.Line, skipped.Reason, more)))
			}
			write := map[string]func(io.Writer, result.Status) error{
				"text": render.StatusText, "json": render.JSON[result.Status], "csv": render.StatusCSV, "html": render.StatusHTML,
			}[f.format.value]
			return failIf(!report.AllCurrent(), write(cmd.OutOrStdout(), report))
		},
	}
	f.format.register(cmd, "format", "text", "how to print the states", "text", "json", "csv", "html")
	cmd.Flags().StringVar(&f.dist, "dist", "dist", "the build that hosts should run: a `directory` that compile wrote")
	cmd.Flags().StringArrayVar(&f.previous, "previous", nil, "an earlier build's `directory` (may be repeated)")
	cmd.Flags().StringVar(&f.hosts, "hosts", "", "a `file` of the hosts that should report, a name on each line")
	return cmd
}

func (f *statusFlags) collect(stdin io.Reader, paths []string) (result.Status, error) {
	var builds status.Builds
	for _, dir := range slices.Concat([]string{f.dist}, f.previous) {
		if dir == "" {
			return result.Status{}, errors.New("--dist or --previous is empty; name a directory, or leave the flag out")
		}
		if err := builds.Add(dir, os.DirFS(dir)); err != nil {
			return result.Status{}, err
		}
	}
	expected, err := f.expected(paths)
	if err != nil {
		return result.Status{}, err
	}
	files, err := usage.Files(paths)
	fleet, reader := status.NewFleet(&builds, expected), usage.Reader{Stdin: stdin}
	for _, file := range files {
		reader.Documents(file, fleet.Add)
	}
	return fleet.Report(), err
}

// expected returns the names in --hosts. A # starts a comment.
func (f *statusFlags) expected(paths []string) (names []string, err error) {
	if f.hosts == "" {
		return nil, nil
	}
	if f.hosts == text.StandardInput && slices.Contains(paths, f.hosts) {
		return nil, errors.New("standard input cannot be both --hosts and a PATH")
	}
	file, err := text.ReadNamed(f.hosts)
	for line := range strings.Lines(string(text.Decode(file.Data))) {
		line, _, _ = strings.Cut(line, "#")
		if name := strings.TrimSpace(line); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}
