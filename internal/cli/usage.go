package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/text"
)

// explainUsageErrors has a command that is given the wrong arguments, or lacks a flag, show how it is used.
func explainUsageErrors(root *cobra.Command) {
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, cmd := range root.Commands() {
		accepts := cmd.Args
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			var err error
			switch {
			case accepts == nil || accepts(cmd, args) == nil:
				err = cmd.ValidateRequiredFlags()
			case len(args) > 0 && accepts(cmd, args[:len(args)-1]) == nil:
				err = fmt.Errorf("unexpected argument %q", args[len(args)-1])
			default:
				err = fmt.Errorf("%s cannot run with %s", cmd.Name(), text.Count(len(args), "argument"))
			}
			if err != nil {
				return fmt.Errorf("%w\nUsage: %s %s\nExamples:\n%s", err, root.Name(), cmd.Use, cmd.Example)
			}
			return nil
		}
	}
}
