package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/render"
)

func reportCommand() *cobra.Command {
	var (
		policy policyFlags
		format choice
		calls  []string
	)
	cmd := &cobra.Command{
		Use:   "report [DIR]",
		Short: "Show every profile's controls, for review and audit",
		Long: `Print the profiles by their controls, each with its source line, then the exceptions by
expiry and the inheritance tree.

Exit status 1 means that the policy does not build. The report is still printed, and says so.`,
		Example: `  ccfleet report --format html >report.html
  ccfleet report --can 'Read(~/.ssh/id_ed25519)' --can 'Bash(terraform apply)'`,
		Args: cobra.MaximumNArgs(1),
		RunE: policy.run(func(cmd *cobra.Command, loaded loadedPolicy) error {
			audit, err := loaded.Report(calls, policy.profiles...)
			if err != nil {
				return err
			}
			write := map[string]func(io.Writer, result.Audit) error{
				"markdown": render.AuditMarkdown, "csv": render.AuditCSV, "json": render.JSON[result.Audit], "html": render.AuditHTML,
			}[format.value]
			err = errors.Join(write(cmd.OutOrStdout(), audit), printFindings(cmd, loaded.sources, audit.Diagnostics, false))
			return failIf(len(audit.Diagnostics) > 0, err)
		}),
	}
	policy.register(cmd)
	format.register(cmd, "format", "markdown", "how to print the report", "markdown", "csv", "json", "html")
	cmd.Flags().StringArrayVar(&calls, "can", nil, "add each profile's loosest verdict on this `call` (may be repeated)")
	return cmd
}
