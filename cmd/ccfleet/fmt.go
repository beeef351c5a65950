package main

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
)

func fmtCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "fmt [DIR]",
		Short:   "Rewrite the profiles in canonical layout, and list the files that change",
		Example: "  ccfleet fmt\n  ccfleet fmt --check",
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
				if findings = append(findings, faults...); bytes.Equal(formatted, source.Data) {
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
