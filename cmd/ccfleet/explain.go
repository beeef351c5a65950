package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/render"
)

type explainFlags struct {
	compiler.Question
	stack                stackFlags
	format               choice
	profile, tool, input string
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [DIR] --profile P CALL",
		Short: "Say what a policy does with a call, or where a value came from",
		Long: `Say what the client does with a call under a profile in DIR (default "profiles"), or under
existing settings files: deny, ask, allow, classifier (auto mode's model decides) or unknown.
Nothing is run. The exit status is 0 for every verdict.`,
		Example: `  ccfleet explain --profile team 'Bash(git push origin main)'
  ccfleet explain --profile team --mode acceptEdits 'Edit(config/prod/db.yml)'
  ccfleet explain --profile team --key permissions.deny
  ccfleet explain --managed managed-settings.json --tool Bash --input '{"command": "ls"}'`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, answer, err := f.ask(args)
			if err != nil {
				return err
			}
			if f.format.value == "json" {
				err = render.JSON(cmd.OutOrStdout(), answer)
			} else {
				err = errors.Join(terminal(cmd.ErrOrStderr(), sources).Write(cmd.ErrOrStderr(), answer.Diagnostics),
					printExplanation(cmd.OutOrStdout(), answer))
			}
			if err == nil && len(answer.Reasons) == 0 {
				return errFindings
			}
			return err
		},
	}
	f.stack.register(cmd)
	f.format.register(cmd, "format", "text", "how to print the answer", "text", "json")
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "ask about this `profile`")
	flags.StringSliceVar(&f.With, "with", nil, "take in these `snippets` of the profile: user, project")
	flags.StringVar(&f.Mode, "mode", "", "permission `mode` (default: the one that the settings start in)")
	flags.StringVar(&f.Key, "key", "", "instead of a call: where this dotted `key` got its value")
	flags.StringVar(&f.tool, "tool", "", "instead of a call: the `tool`'s name")
	flags.StringVar(&f.input, "input", "{}", "with --tool: its input, as `JSON`")
	flags.StringVar(&f.Home, "home", "", "the person's home `directory` (default: yours)")
	flags.StringVar(&f.Cwd, "cwd", "", "the project `directory` (default: HOME/project for a profile, this one for files)")
	flags.String("as-of", "", "accepted as compile accepts it; the `date` never changes a verdict")
	cmd.MarkFlagsMutuallyExclusive("key", "tool")
	return cmd
}

func (f *explainFlags) ask(args []string) (sources []compiler.Source, answer compiler.Explanation, err error) {
	if args, err = f.takeCall(args); err == nil {
		err = f.place()
	}
	switch {
	case err != nil:
		return nil, answer, err
	case f.stack.given() == (f.profile != ""):
		return nil, answer, errors.New("name either --profile, or files with --managed, --user, --project and --local")
	case len(args) > 1 || len(args) == 1 && f.stack.given():
		return nil, answer, fmt.Errorf("unexpected argument %q; put the call in quotes", args[len(args)-1])
	case f.stack.given():
		files, err := f.stack.read()
		if err == nil {
			answer, err = compiler.ExplainSettings(files, f.Question)
		}
		return sourcesOf(files), answer, err
	}
	if sources, err = readPolicy(policyDir(args)); err == nil {
		answer, err = compiler.Explain(sources, f.profile, f.Question)
	}
	return sources, answer, err
}

// takeCall returns the arguments that are left.
func (f *explainFlags) takeCall(args []string) ([]string, error) {
	switch {
	case f.tool != "":
		call, err := permission.CallFromJSON(f.tool, []byte(f.input))
		f.Call = call.JSON()
		return args, err
	case f.Key == "" && len(args) > 0:
		f.Call, args = args[len(args)-1], args[:len(args)-1]
	}
	return args, nil
}

func (f *explainFlags) place() (err error) {
	if f.Home == "" {
		f.Home, _ = os.UserHomeDir() // without one, the example's does
		if f.Cwd == "" && f.stack.given() {
			f.Cwd = "."
		}
	}
	for _, directory := range []*string{&f.Home, &f.Cwd} {
		if *directory != "" && !path.IsAbs(*directory) {
			if *directory, err = filepath.Abs(*directory); err != nil {
				return err
			}
			*directory = filepath.ToSlash(strings.TrimPrefix(*directory, filepath.VolumeName(*directory)))
		}
	}
	if f.Cwd != "" {
		f.IsLink = func(file string) bool { return leadsThroughLink(file, f.Cwd, f.Home) }
	}
	return nil
}

// leadsThroughLink looks only below the roots, which may themselves be reached through a link.
func leadsThroughLink(file string, roots ...string) bool {
	for _, root := range roots {
		if root = path.Clean(root); file == root || !pattern.Within(file, root) {
			continue
		}
		for ; file != root; file = path.Dir(file) {
			if info, err := os.Lstat(file); err == nil && info.Mode()&os.ModeSymlink != 0 {
				return true
			}
		}
		break
	}
	return false
}

var verdictStyles = map[string]string{"deny": "1;31", "ask": "1;33", "allow": "1;32", "classifier": "1;36", "unknown": "1;35"}

func printExplanation(w io.Writer, e compiler.Explanation) error {
	var out strings.Builder
	t, indent := terminal(w, nil), ""
	line := func(format string, args ...any) {
		out.WriteString(render.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	if e.Verdict != "" {
		indent = "  "
		fmt.Fprintf(&out, "%s in %s mode\n", t.Paint(verdictStyles[e.Verdict], e.Verdict), e.Mode)
	}
	if e.Part != "" {
		line("  the part that decides: %s", e.Part)
	}
	for _, r := range e.Reasons {
		line("%s%s", indent, r.Text)
		where := fmt.Sprintf("%s:%d", r.File, r.Line)
		if r.Owner != "" {
			where += ", " + r.Owner
		}
		if r.Derived != "" {
			where += "; derived: " + r.Derived
		}
		if r.File != "" {
			line("%s    %s", indent, where)
		}
	}
	for i, r := range e.Respellings {
		if i == 0 {
			out.WriteString("\nOther ways to do the same:\n")
		}
		if line("  %s", r.Call); r.Guard {
			line("      %s: %s", r.Verdict, r.Reason)
		} else {
			line("      %s; no guard catches it, and %s", r.Verdict, r.Sandbox)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
