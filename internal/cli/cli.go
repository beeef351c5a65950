// Package cli is the command line. Each command has a file, which owns its flags, its streams and the clock.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/live"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const (
	exitFindings    = 1
	exitCouldNotRun = 2
)

// errFindings ends a command that has already printed what it found.
var errFindings = errors.New("findings")

// errInResult marks a failure that the command's own JSON already holds.
type errInResult struct{ error }

// Main runs the command in os.Args, and returns its exit status. release is the version, or empty in a build from source.
func Main(release string) int {
	live.Helpers()
	// A run is short and most of what it allocates dies young, so collect seldom until memory is tight.
	debug.SetGCPercent(500)
	debug.SetMemoryLimit(700 << 20)
	root := &cobra.Command{
		Use:   "ccfleet",
		Short: "Compile, test and review Claude Code policy for a fleet",
		Long: `ccfleet compiles HCL profiles into the files that a fleet needs to run Claude Code
under policy, and tells you what that policy really does.

A command that reads a policy takes a directory, or git:REF:DIR, which needs no checkout.

Exit status: 0 fine, 1 findings, 2 could not run.`,
		Example:       "  ccfleet init && ccfleet compile",
		Version:       version(release),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Start a policy", initCommand(), importCommand(), lintCommand())
	group("Write and check it", docsCommand(), fmtCommand(), validateCommand(), testCommand(), explainCommand())
	group("Review a change, and try it on recorded calls", diffCommand(), callsCommand(), simulateCommand(), suggestCommand())
	group("Build and deliver it", compileCommand(), packageCommand(), mergeUserCommand())
	group("Show what is in force", verifyCommand(), statusCommand(), reportCommand())
	const tools = "Set up your tools"
	group(tools, lspCommand(), versionCommand())
	root.SetHelpCommandGroupID(tools)
	root.SetCompletionCommandGroupID(tools)
	explainUsageErrors(root)
	switch err := root.Execute(); {
	case errors.Is(err, errFindings):
		return exitFindings
	case err != nil:
		fmt.Fprintln(os.Stderr, "ccfleet:", render.PrintableLines(err.Error()))
		if !errors.As(err, new(errInResult)) && asksForJSON(os.Args[1:]) {
			_ = printFailure(os.Stdout, err) // standard error has said it already
		}
		return exitCouldNotRun
	}
	return 0
}

// asksForJSON reads only that flag of the arguments, since the failure may be that the others do not parse.
func asksForJSON(args []string) bool {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags, flags.Usage = true, func() {}
	format := flags.String("format", "", "")
	_ = flags.Parse(args) // what it has read by then still counts
	return *format == "json"
}

// refuseEmpty keeps an unset variable in a script from selecting the default of one of those flags.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave the flag out", name)
		}
	}
	return nil
}

var couldNotRun = diag.Define("could-not-run", diag.Error)

// printFailure gives the cause as a finding too, so that a program that only counts findings sees no success.
func printFailure(w io.Writer, cause error) error {
	var findings diag.List
	findings.Add(couldNotRun, tree.Pos{}, "%v", cause)
	findings = findings.Merged()
	return render.JSON(w, struct {
		Error       string    `json:"error"`
		Diagnostics diag.List `json:"diagnostics"`
	}{findings[0].Summary, findings})
}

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

func version(release string) string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, info.Main.Version, "(devel)")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print ccfleet's version, and the client release that it was measured against",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "ccfleet %s, for Claude Code %s\n", cmd.Root().Version, catalog.Version)
			return err
		},
	}
}
