package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/text"
)

// callFlags name recorded calls.
type callFlags struct {
	paths []string
	mode  string
}

func (f *callFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "calls", nil,
		"read recorded calls from this `path`: a file, a directory or - (may be repeated)")
	cmd.Flags().StringVar(&f.mode, "mode", "", "judge the calls in this `mode`, whatever the records say")
}

// check refuses standard input as both the calls and one of the policies.
func (f *callFlags) check(policies []string) error {
	if slices.Contains(f.paths, text.StandardInput) && slices.Contains(policies, text.StandardInput) {
		return errors.New("standard input is named twice, and can be read only once")
	}
	return nil
}

func (f *callFlags) recording(cmd *cobra.Command, profiles []string) (compiler.Recording, *progress) {
	progress := startReading(cmd.ErrOrStderr())
	return compiler.Recording{Paths: f.paths, Stdin: cmd.InOrStdin(), Profiles: profiles, Mode: f.mode, Progress: progress.calls}, progress
}

// replayFlags are the flags that simulate and suggest share.
type replayFlags struct {
	callFlags
	policy   policyFlags
	findings findingFlags
}

func (f *replayFlags) register(cmd *cobra.Command) {
	f.callFlags.register(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("calls"))
	cmd.PreRunE = func(_ *cobra.Command, args []string) error { return f.check(args) }
	f.policy.register(cmd)
	cmd.Flag("profile").Usage = "judge the calls under this `profile`, whatever the records say"
	f.findings.format.register(cmd, "format", "text", "how to print the result", "text", "json")
}

// progress keeps a line on a terminal up to date while records are read. Anywhere else it prints nothing.
type progress struct {
	terminal io.Writer
	last     time.Time
	shown    bool
}

func startReading(stream io.Writer) *progress {
	// Unlike a build, a stream runs for long and keeps an index of what it has seen.
	debug.SetGCPercent(75)
	p := &progress{last: time.Now()}
	if isTerminal(stream) {
		p.terminal = stream
	}
	return p
}

func (p *progress) calls(filesRead, files, calls int) {
	p.show(func() string {
		return fmt.Sprintf("Reading file %d of %d: %s", filesRead+1, files, text.Count(calls, "call"))
	})
}

func (p *progress) show(line func() string) {
	if p.terminal != nil && time.Since(p.last) > 200*time.Millisecond {
		p.last, p.shown = time.Now(), true
		fmt.Fprint(p.terminal, "\r", line())
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprintf(p.terminal, "\r%60s\r", "")
	}
}
