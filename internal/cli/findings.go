package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("write one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// register adds the flag, with shell completion of its words.
func (c *choice) register(cmd *cobra.Command, name, initial, usage string, allowed ...string) {
	c.value, c.allowed = initial, allowed
	cmd.Flags().Var(c, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// findingFlags say how findings are printed and which of them fail the command.
type findingFlags struct {
	format choice
	strict bool
	// offerFix has the closing line name lint --fix, if that would mend a finding.
	offerFix bool
}

func (f *findingFlags) register(cmd *cobra.Command, moreFormats ...string) {
	formats := append([]string{"text", "json", "sarif", "github"}, moreFormats...)
	f.format.register(cmd, "format", "text", "how to print findings", formats...)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on warnings too")
}

func (f *findingFlags) fails(findings diag.List) bool {
	return findings.Has(diag.Error) || f.strict && findings.Has(diag.Warning)
}

// report prints the findings and, for people, a closing line if they do not fail the command.
// It returns errFindings if they do.
func (f *findingFlags) report(cmd *cobra.Command, sources []compiler.Source, findings diag.List, success string) error {
	findings = findings.Merged()
	var err error
	switch f.format.value {
	case "json":
		err = render.JSON(cmd.OutOrStdout(), map[string]diag.List{"diagnostics": findings})
	case "sarif":
		anchor := "."
		if len(sources) > 0 {
			anchor = sources[0].Path
		}
		err = render.SARIF(cmd.OutOrStdout(), findings, anchor, cmd.Root().Version)
	case "github":
		err = render.GitHub(cmd.OutOrStdout(), render.ForReading(findings))
	default:
		if f.fails(findings) {
			success = ""
		}
		// Only the last line of the message may stand between the findings and the reader.
		listing, last := "", success
		if end := strings.LastIndex(success, "\n"); end >= 0 {
			listing, last = success[:end], success[end+1:]
		}
		err = errors.Join(say(cmd, listing), printFindings(cmd, sources, findings, f.offerFix), say(cmd, last))
	}
	return failIf(f.fails(findings), err)
}

// printFindings prints the findings for people, on standard error, and a line that counts them.
func printFindings(cmd *cobra.Command, sources []compiler.Source, findings diag.List, offerFix bool) error {
	if len(findings) == 0 {
		return nil
	}
	err := terminal(cmd.ErrOrStderr(), sources).Write(cmd.ErrOrStderr(), findings)
	cmd.PrintErrln(render.Tally(findings, offerFix))
	return err
}

// terminal returns a renderer for the stream, in colour only if it is a terminal.
func terminal(stream io.Writer, sources []compiler.Source) *render.Terminal {
	t := &render.Terminal{
		Sources: make(map[string][]byte, len(sources)),
		Colour:  isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
	for _, file := range sources {
		t.Sources[file.Path] = file.Data
	}
	return t
}

func isTerminal(stream io.Writer) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// say prints a message for people, which may quote the names of files.
func say(cmd *cobra.Command, message string) error {
	if message == "" {
		return nil
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), render.PrintableLines(message))
	return err
}

// isStandardOutput reports whether the value of -o asks for that stream.
func isStandardOutput(name string) bool { return name == "-" || name == "/dev/stdout" }

// failIf returns err, or else errFindings if the command has found something that fails it.
func failIf(found bool, err error) error {
	if err == nil && found {
		return errFindings
	}
	return err
}
