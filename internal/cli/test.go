package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/trial"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

func testCommand() *cobra.Command {
	var (
		policy   policyFlags
		output   findingFlags
		onClient live.Trial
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
		RunE: policy.run(func(cmd *cobra.Command, loaded loadedPolicy) error {
			suites, findings, err := loaded.Test(policy.profiles...)
			if err != nil {
				return err
			}
			success := summariseTests(suites)
			if cmd.Flags().Changed("client") {
				differences, err := askClient(cmd, onClient, suites)
				if err != nil {
					return err
				}
				findings, success = append(findings, differences...), success+" The client agrees."
			}
			if output.format.value != "junit" {
				return output.report(cmd, loaded.sources, findings, success)
			}
			others := slices.DeleteFunc(diag.List(findings).Merged(), func(d result.Diagnostic) bool {
				return d.Check == trial.Failed.Name || d.Check == live.ClientDiffers.Name
			})
			return failIf(output.fails(findings), render.JUnit(cmd.OutOrStdout(), suites, others))
		}),
	}
	policy.register(cmd)
	output.register(cmd, "junit")
	cmd.Flags().StringVar(&onClient.Client, "client", "", "also run the tests on the client at this `path`")
	cmd.Flags().DurationVar(&onClient.Timeout, "timeout", 2*time.Minute, "how long one start of the client may take")
	return cmd
}

func summariseTests(suites []result.ProfileTests) string {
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

func askClient(cmd *cobra.Command, onClient live.Trial, suites []result.ProfileTests) (findings diag.List, err error) {
	if onClient.Client, err = exec.LookPath(onClient.Client); err != nil {
		return nil, fmt.Errorf("--client takes the client's binary: %w", err)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	limited, cancel := context.WithTimeout(ctx, onClient.Timeout)
	defer cancel()
	version, err := live.Session{Client: onClient.Client}.Version(limited)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s in a jail: %w", onClient.Client, err)
	}
	cmd.PrintErrln("Client:", render.Printable(version))
	if slices.ContainsFunc(suites, func(s result.ProfileTests) bool { return s.System == string(catalog.Windows) }) {
		cmd.PrintErrln("Settings that are only for Windows are not tried on this client.")
	}
	onClient.Progress = func(done, total int, what string) { cmd.PrintErrf("[%d/%d] %s\n", done, total, what) }
	return onClient.Run(ctx, suites)
}
