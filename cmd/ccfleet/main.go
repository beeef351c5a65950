// Command ccfleet compiles HCL profiles into the files that a fleet needs to run Claude Code under policy.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/render"
)

const (
	exitFindings    = 1
	exitCouldNotRun = 2
)

// errFindings ends a command that has already printed what it found.
var errFindings = errors.New("findings")

func main() {
	live.Helpers()
	// A run is short and most of what it allocates dies young, so collect seldom until memory is tight.
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(700 << 20)
	root := &cobra.Command{
		Use:   "ccfleet",
		Short: "Compile, test and review Claude Code policy for a fleet",
		Long: `ccfleet compiles HCL profiles into the files that a fleet needs to run Claude Code
under policy, and tells you what that policy really does.

Exit status: 0 fine, 1 findings, 2 could not run.`,
		Example:       "  ccfleet init && ccfleet compile",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		initCommand(), compileCommand(), validateCommand(), fmtCommand(), testCommand(), explainCommand(), diffCommand(), reportCommand(),
		lintCommand(), importCommand(), verifyCommand(), mergeUserCommand(), versionCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	switch err := root.Execute(); {
	case errors.Is(err, errFindings):
		os.Exit(exitFindings)
	case err != nil:
		fmt.Fprintln(os.Stderr, "ccfleet:", render.PrintableLines(err.Error()))
		os.Exit(exitCouldNotRun)
	}
}
