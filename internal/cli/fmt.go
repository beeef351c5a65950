package cli

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

func fmtCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "fmt [DIR]",
		Short:   "Rewrite the profiles in canonical layout, and list the files that change",
		Example: "  ccfleet fmt\n  ccfleet fmt --check\n  ccfleet fmt - <team.hcl      # print the result",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, err := readPolicy(policyDir(args))
			if err != nil {
				return err
			}
			var findings diag.List
			changed := false
			for _, source := range sources {
				formatted, faults := compiler.Format(source)
				findings = append(findings, faults...)
				if !check && text.IsStream(policyDir(args)) {
					// Even what does not parse is printed, so that an editor that filters through fmt loses nothing.
					if _, err := cmd.OutOrStdout().Write(formatted); err != nil {
						return err
					}
					continue
				}
				if bytes.Equal(formatted, source.Data) {
					continue
				}
				changed = true
				if !check {
					if err := atomicfile.Write(source.Path, formatted, 0o644); err != nil {
						return err
					}
				}
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), render.Printable(source.Path)); err != nil {
					return err
				}
			}
			if err := new(findingFlags).report(cmd, sources, findings, ""); err != nil || !changed || !check {
				return err
			}
			return errFindings
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and fail if any file would change")
	return cmd
}
