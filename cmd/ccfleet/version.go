package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/schema"
)

func init() { commands = append(commands, versionCommand) }

// version is the module version that the Go toolchain stamps from the git tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print ccfleet's version, and the client release that it was measured against",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "ccfleet %s, for Claude Code %s\n", version(), schema.ClientVersion)
			return err
		},
	}
}
