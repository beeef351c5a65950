package cli

import (
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/lsp"
)

func lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lsp",
		Short:   "Serve an editor with findings, completion and fixes, for policies and settings files",
		Example: "  ccfleet lsp   # an editor runs this, and speaks the Language Server Protocol to it",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			debug.SetGCPercent(200) // this run lasts all day
			orderly, err := lsp.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), cmd.Root().Version, time.Now)
			return failIf(!orderly, err)
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, as it always does; some editors pass this")
	return cmd
}
