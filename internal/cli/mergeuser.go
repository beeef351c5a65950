package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/policy/adopt"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

func mergeUserCommand() *cobra.Command {
	var (
		output  findingFlags
		options adopt.MergeOptions
	)
	cmd := &cobra.Command{
		Use:   "merge-user SNIPPET",
		Short: "Merge a snippet into a person's settings, losing nothing",
		Long: `Merge SNIPPET, a profile's user-settings.json or "-" for standard input, into a
person's settings file.

Keys and list entries that the file lacks are added. Everything that it has stays, in
its order; where both set one value, the person's stays unless --overwrite is given.
The old file is kept as a backup beside it. A file that does not parse is left alone.`,
		Example: `  ccfleet merge-user dist/team/user-settings.json --dry-run
  ccfleet merge-user dist/team/user-settings.json
  ccfleet merge-user dist/team/user-settings.json --into /home/dev/.claude/settings.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			snippet, err := text.ReadNamed(args[0])
			if err != nil {
				return err
			}
			options.Fails = output.fails
			merge, err := adopt.MergeUser(snippet, options)
			if err != nil {
				return fmt.Errorf("%s: %w", options.Into, err)
			}
			if output.format.value == "json" {
				return failIf(output.fails(merge.Diagnostics), render.JSON(cmd.OutOrStdout(), merge))
			}
			sources := []text.File{snippet, {Path: filepath.ToSlash(merge.File), Data: merge.Before}}
			return output.report(cmd, sources, merge.Diagnostics, render.UserMergeSummary(merge, options.DryRun))
		},
	}
	output.register(cmd)
	cmd.Flags().StringVar(&options.Into, "into", "",
		"the settings `file` (default ~/.claude/settings.json, or the one in $CLAUDE_CONFIG_DIR)")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the change, and write nothing")
	cmd.Flags().BoolVar(&options.Overwrite, "overwrite", false, "where both set one value, take the snippet's")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("into") {
			options.Into, err = settingsfile.UserPath()
		} else if text.IsStream(options.Into) {
			err = errors.New("--into takes a file to rewrite, and cannot be standard input or a pipe")
		}
		return cmp.Or(err, refuseEmpty(cmd, "into"))
	}
	return cmd
}
