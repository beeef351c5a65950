package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

func callsCommand() *cobra.Command {
	var profile, mode, user, home string
	cmd := &cobra.Command{
		Use:   "calls PATH...",
		Short: "Extract tool calls from transcripts or telemetry, to hand in",
		Long: `Print each recorded tool call as one line of JSON, for simulate, suggest and diff --calls.
A PATH is a file, a directory or -, plain or gzipped: the client's transcripts, OTLP/JSON log
exports, or this command's own output.

Prompts, file contents and output are left out, and credentials are masked. Commands, paths
and URLs stay, so read the result before you hand it in.`,
		Example: `  ccfleet calls ~/.claude/projects --profile web >calls.jsonl
  ccfleet calls /var/log/otel | gzip >calls.jsonl.gz`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if _, err := catalog.ParseMode(mode); mode != "" && err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			encoder := json.NewEncoder(out)
			encoder.SetEscapeHTML(false)
			progress := startReading(cmd.ErrOrStderr())
			source := usage.Source{Paths: paths, Stdin: cmd.InOrStdin(), Progress: progress.calls}
			if file, isFile := cmd.OutOrStdout().(*os.File); isFile {
				source.Output, _ = file.Stat()
			}
			reading, err := source.Calls(func(c usage.Call) {
				c.Profile, c.Mode, c.User = cmp.Or(profile, c.Profile), cmp.Or(mode, c.Mode), cmp.Or(user, c.User)
				c.Home = cmp.Or(home, c.Home)
				_ = encoder.Encode(c.Redacted()) // the writer keeps its first error for Flush
			})
			if progress.clear(); err != nil {
				return err
			}
			for _, loss := range reading.Lost {
				cmd.PrintErrf("Skipped %d: %s (first at %s)\n", loss.Calls, loss.Reason, render.Printable(loss.First))
			}
			for _, passed := range reading.PassedOver {
				cmd.PrintErrf("Passed over %s.\n", render.Printable(passed.String()))
			}
			for _, note := range append(reading.Notes, text.Count(reading.Calls, "call")+".") {
				cmd.PrintErrln(note)
			}
			return out.Flush()
		},
	}
	cmd.Flags().StringVar(&profile, "profile", "", "mark the calls as made under this `profile`")
	cmd.Flags().StringVar(&mode, "mode", "", "mark the calls as made in this `mode`")
	cmd.Flags().StringVar(&user, "user", "", "mark the calls with this `name`, in place of the person's own")
	cmd.Flags().StringVar(&home, "home", "", "mark the calls as made with this home `directory`, as in a dev container")
	return cmd
}
