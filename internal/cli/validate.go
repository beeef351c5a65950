package cli

import "github.com/spf13/cobra"

func validateCommand() *cobra.Command {
	var (
		policy policyFlags
		output findingFlags
	)
	cmd := &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Do everything that compile does, but write nothing",
		Example: `  ccfleet validate --strict
  ccfleet validate --as-of 2027-01-31   # which exceptions will have expired by then?`,
		Args: cobra.MaximumNArgs(1),
		RunE: policy.run(func(cmd *cobra.Command, loaded loadedPolicy) error {
			names, findings, err := loaded.Validate(policy.profiles...)
			if err != nil {
				return err
			}
			return output.report(cmd, loaded.sources, findings, "Valid: "+describeProfiles(names)+".")
		}),
	}
	policy.register(cmd)
	output.register(cmd)
	return cmd
}
