package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/render"
)

func suggestCommand() *cobra.Command {
	var (
		flags replayFlags
		top   int
	)
	cmd := &cobra.Command{
		Use:   "suggest [DIR] --calls PATH",
		Short: "Propose the allow rules that save the most prompts",
		Long: `Print narrow allow rules as HCL to paste, each with the prompts that it saves and what else it allows.
No file is changed.

It proposes only programs, subcommands and hosts that it knows to be safe, and lists the other frequent
prompts without a rule. It proposes nothing that a floor, a check or a test refuses, that a deny or ask
rule covers, that the sandbox excludes, or that someone rejected.

Exit status 1 means that the policy has an error that keeps it from being judged.`,
		Example: `  ccfleet suggest --calls ~/.claude/projects --profile team --mode default
  ccfleet suggest --calls calls.jsonl.gz --top 5 >suggested.hcl`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.policy.run(func(cmd *cobra.Command, policy loadedPolicy) error {
			if top < 1 {
				return errors.New("--top is a number of rules, at least 1")
			}
			recording, progress := flags.recording(cmd, flags.policy.profiles)
			advice, err := policy.Suggest(recording, top)
			switch progress.clear(); {
			case err != nil:
				return err
			case len(advice.Diagnostics) > 0:
				return flags.findings.report(cmd, policy.sources, advice.Diagnostics, "")
			case flags.findings.format.value == "json":
				return render.JSON(cmd.OutOrStdout(), advice)
			}
			return render.AdviceHCL(cmd.OutOrStdout(), advice)
		}),
	}
	flags.register(cmd)
	cmd.Flags().IntVar(&top, "top", 20, "propose at most this `number` of rules")
	return cmd
}
