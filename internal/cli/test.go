package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

func testCommand() *cobra.Command {
	var (
		policy policyFlags
		output findingFlags
		trial  clientTrial
	)
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the test blocks, offline or on a real client",
		Long: `Run the test blocks of the profiles in DIR (default "profiles") on ccfleet's model of the client.

With --client they also run on that binary, in a jail with no network, credentials or cost.
No approved command is executed. That needs Linux and bubblewrap.`,
		Example: `  ccfleet test
  ccfleet test --format junit > report.xml
  ccfleet test --client ./claude     # before you roll out a new client`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, options, err := policy.read(args)
			if err != nil {
				return err
			}
			suites, findings, err := compiler.Test(sources, options)
			if err != nil {
				return err
			}
			success := summariseTests(suites)
			if cmd.Flags().Changed("client") {
				differences, err := askClient(cmd, trial, suites)
				if err != nil {
					return err
				}
				findings, success = append(findings, differences...), success+" The client agrees."
			}
			if output.format.value != "junit" {
				return output.report(cmd, sources, findings, success)
			}
			others := slices.DeleteFunc(diag.List(findings).Merged(), func(d diag.Diagnostic) bool {
				return d.Check == "test-failed" || d.Check == clientDiffers.Name
			})
			if err = render.JUnit(cmd.OutOrStdout(), suites, others); err == nil && output.fails(findings) {
				return errFindings
			}
			return err
		},
	}
	policy.register(cmd)
	output.register(cmd, "junit")
	cmd.Flags().StringVar(&trial.Client, "client", "", "also run the tests on the client at this `path`")
	cmd.Flags().DurationVar(&trial.Timeout, "timeout", 2*time.Minute, "how long one start of the client may take")
	return cmd
}

func summariseTests(suites []compiler.ProfileTests) string {
	cases, profiles := 0, map[string]bool{}
	for _, s := range suites {
		if cases += len(s.Cases); len(s.Cases) > 0 {
			profiles[s.Profile] = true
		}
	}
	if cases == 0 {
		return "No test block applies."
	}
	return fmt.Sprintf("Passed: %s in %s.", text.Count(cases, "case"), text.Count(len(profiles), "profile"))
}
