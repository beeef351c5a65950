package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/reference"
	"github.com/ccfleet/ccfleet/internal/render"
)

func docsCommand() *cobra.Command {
	var format choice
	cmd := &cobra.Command{
		Use:   "docs [WORD...]",
		Short: "Describe a settings key, variable, block, attribute or check, or search them",
		Long: `Describe one of the client's settings keys or variables, a block, attribute or function
of the language, a check, or a rule of the guard. Any other words search them all.

Good places to start are profile, permissions, sandbox, hooks, guard and protect.
Fragments, such as docker and kubectl, are described by the comments in approved/library.
With no word, --format json lists every entry. Exit status 1 means that nothing matched.`,
		Example: `  ccfleet docs sandbox.network.allowedDomains
  ccfleet docs login
  ccfleet docs turn off updates`,
		RunE: func(cmd *cobra.Command, args []string) error {
			words := strings.TrimSpace(strings.Join(args, " "))
			named, others := reference.Find(words)
			if len(named)+len(others) == 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "Nothing matches %q. Try another word for it, such as login, network or secrets.\n", words)
			}
			var err error
			switch {
			case format.value == "json":
				entries := append([]result.Entry{}, slices.Concat(named, others)...)
				err = render.JSON(cmd.OutOrStdout(), map[string][]result.Entry{"entries": entries})
			case words == "":
				err = cmd.Help()
			default:
				err = render.Entries(cmd.OutOrStdout(), named, others)
			}
			return failIf(len(named)+len(others) == 0, err)
		},
	}
	format.register(cmd, "format", "text", "how to print the entries", "text", "json")
	return cmd
}
