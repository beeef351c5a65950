package cli

import (
	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/render"
)

func simulateCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "simulate [DIR] --calls PATH",
		Short: "Show what a policy does with recorded calls",
		Long: `Show what a policy does with real work: how often it prompts, what it denies and by which rule, which
commands prompt most, and which rules nothing used. People's own allow rules are not counted.

Exit status 1 means that the policy has an error that keeps it from being judged.`,
		Example: `  ccfleet simulate --calls ~/.claude/projects --profile team
  ccfleet simulate --calls /var/log/otel --mode default --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.policy.run(func(cmd *cobra.Command, policy loadedPolicy) error {
			recording, progress := flags.recording(cmd, flags.policy.profiles)
			simulation, err := policy.Simulate(recording)
			switch progress.clear(); {
			case err != nil:
				return err
			case len(simulation.Diagnostics) > 0:
				return flags.findings.report(cmd, policy.sources, simulation.Diagnostics, "")
			case flags.findings.format.value == "json":
				return render.JSON(cmd.OutOrStdout(), simulation)
			}
			return render.SimulationText(cmd.OutOrStdout(), simulation, terminal(cmd.OutOrStdout(), nil))
		}),
	}
	flags.register(cmd)
	return cmd
}
