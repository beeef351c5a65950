package cli

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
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
			if name := policyName(args); source.IsRevision(name) && !check {
				return fmt.Errorf("fmt cannot rewrite the revision %s; pass --check, or name a directory", name)
			}
			dir, err := openPolicy(policyName(args))
			if err != nil {
				return err
			}
			defer dir.Close()
			var findings diag.List
			changed := false
			for _, file := range dir.Sources {
				formatted, faults := syntax.Format(file)
				findings = append(findings, faults...)
				if !check && text.IsStream(policyName(args)) {
					// Even what does not parse is printed, so that an editor that filters through fmt loses nothing.
					if _, err := cmd.OutOrStdout().Write(formatted); err != nil {
						return err
					}
					continue
				}
				if bytes.Equal(formatted, file.Data) {
					continue
				}
				changed = true
				if !check {
					if err := atomicfile.Write(file.Path, formatted, 0o644); err != nil {
						return err
					}
				}
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), render.Printable(file.Path)); err != nil {
					return err
				}
			}
			return failIf(changed && check, new(findingFlags).report(cmd, dir.Sources, findings, ""))
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and fail if any file would change")
	return cmd
}
