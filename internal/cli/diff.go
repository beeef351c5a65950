package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
)

func diffCommand() *cobra.Command {
	var (
		policy             policyFlags
		format, failOn     choice
		calls              callFlags
		allowEmpty         bool
		noExamples, people bool
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a change lets the agent do",
		Long: `Compare two policies by effect. Each side is a directory, or git:REF:DIR, which needs no checkout.

Each change is looser, stricter, mixed or unclassified. A changed rule comes with a call whose
verdict changes. Moving, reordering and refactoring are no change. A change with no bearing on
safety, such as a new theme or model, is shown as same, and fails only --fail-on any.

With --calls it also says whose recorded work the change would have stopped, broken in the sandbox,
or let through. Each call is judged under the profile in its record, or under --profile if that is given.
The markdown and github formats show only the programs and subcommands of those calls.

Exit status 1 means that --fail-on was met, or that NEW has an error that keeps it from being compared.`,
		Example: `  ccfleet diff git:HEAD:profiles profiles          # what have I changed?
  ccfleet diff git:origin/main:profiles profiles --fail-on looser
  ccfleet diff old new --format markdown           # for a pull request's comment
  ccfleet diff git:HEAD:profiles profiles --calls calls.jsonl.gz   # whom does it disrupt?`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if calls.paths == nil && calls.mode != "" {
				return errors.New("--mode is the mode of recorded calls; name them with --calls")
			}
			if people && calls.paths == nil {
				return errors.New("--people names those who made recorded calls; name the calls with --calls")
			} else if people && format.value != "text" && format.value != "json" {
				cmd.PrintErrln("The " + format.value + " format is for a pull request, and names nobody.")
			}
			today, err := policy.today()
			if err = cmp.Or(err, calls.check(args)); err != nil {
				return err
			}
			var sides [2]loadedPolicy
			var faults [2]error
			parallel.Each([]int{0, 1}, func(i int) { sides[i], faults[i] = loadSide(args[i], today) })
			if allowEmpty && errors.Is(faults[0], source.ErrNotInRevision) {
				sides[0].Policy, faults[0] = compiler.Load(nil, today), nil
			}
			if err := cmp.Or(faults[:]...); err != nil {
				return err
			}
			before, after := sides[0], sides[1]
			comparison, err := before.Diff(after.Policy, policy.profiles...)
			if err != nil {
				return err
			}
			if calls.paths != nil {
				recording, progress := calls.recording(cmd, policy.profiles)
				recording.People = people
				impact, err := before.Impact(after.Policy, recording)
				if progress.clear(); err != nil {
					return err
				}
				for i := 0; noExamples && i < len(impact.Flips); i++ {
					impact.Flips[i].Examples, impact.Flips[i].Outlines = []string{}, []string{}
				}
				comparison.Impact = &impact
			}
			out := cmd.OutOrStdout()
			switch format.value {
			case "json":
				err = render.JSON(out, comparison)
			case "markdown":
				err = render.ComparisonMarkdown(out, comparison)
			case "github":
				err = render.ComparisonAnnotations(out, comparison)
			default:
				err = errors.Join(render.ComparisonText(out, comparison, terminal(out, nil)),
					terminal(cmd.ErrOrStderr(), after.sources).Write(cmd.ErrOrStderr(), comparison.Diagnostics),
					say(cmd, render.ComparisonSummary(comparison)))
			}
			failed := failOn.value == "looser" && comparison.Direction.MayLoosen() ||
				failOn.value == "any" && comparison.Changed()
			return failIf(failed || len(comparison.Diagnostics) > 0, err)
		},
	}
	policy.register(cmd)
	format.register(cmd, "format", "text", "how to print the changes", "text", "json", "markdown", "github")
	failOn.register(cmd, "fail-on", "never", "exit 1 on such a change; looser counts mixed and unclassified too", "looser", "any", "never")
	cmd.Flags().BoolVar(&allowEmpty, "allow-empty", false, "if OLD is a revision that has no policy yet, show every profile as added")
	calls.register(cmd)
	cmd.Flags().BoolVar(&noExamples, "no-examples", false, "with --calls, quote none of them")
	cmd.Flags().BoolVar(&people, "people", false, "with --calls, name those whom each change affects, in text and JSON only")
	return cmd
}

func loadSide(name string, today time.Time) (loadedPolicy, error) {
	dir, err := source.Open(name)
	if errors.Is(err, source.ErrMissing) {
		return loadedPolicy{}, fmt.Errorf("%w; name a policy's directory, or a revision as in git:HEAD:%s", err, source.DefaultDir)
	} else if err != nil {
		return loadedPolicy{}, err
	}
	defer dir.Close()
	return load(dir, today), nil
}
