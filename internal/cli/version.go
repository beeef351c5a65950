package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

func version(release string) string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, info.Main.Version, "(devel)")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print ccfleet's version, and the client release that it was measured against",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "ccfleet %s, for Claude Code %s\n", cmd.Root().Version, catalog.Version)
			return err
		},
	}
}
