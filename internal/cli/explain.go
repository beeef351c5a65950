package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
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
		Use:   "explain [DIR] [--profile P] CALL",
		Short: "Say what a policy does with a call, or where a value came from",
		Long: `Say what the client does with a call under a profile in DIR (default "profiles"), or under
existing settings files: deny, ask, allow, classifier (auto mode's model decides) or unknown.
It also says when the sandbox will break a call that may run.

A profile can be combined with a person's --user, --project and --local files. With no profile
and no file, the answer is for the files that the client would read here.
Nothing is run. The exit status is 0 for every verdict.`,
		Example: `  ccfleet explain --profile team 'Bash(git push origin main)'
  ccfleet explain --profile team --mode acceptEdits 'Edit(config/prod/db.yml)'
  ccfleet explain --profile team --key permissions.deny
  ccfleet explain --profile team --user ~/.claude/settings.json 'Bash(kubectl get pods)'
  ccfleet explain 'Bash(npm test)'
  ccfleet explain --managed managed-settings.json --tool Bash --input '{"command": "ls"}'`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, answer, err := f.ask(cmd, args)
			if err != nil {
				return err
			}
			if f.format.value == "json" {
				err = render.JSON(cmd.OutOrStdout(), answer)
			} else {
				err = errors.Join(terminal(cmd.ErrOrStderr(), sources).Write(cmd.ErrOrStderr(), answer.Diagnostics),
					render.ExplanationText(cmd.OutOrStdout(), answer, terminal(cmd.OutOrStdout(), nil)))
			}
			return failIf(len(answer.Reasons) == 0, err)
		},
	}
	f.stack.register(cmd)
	f.format.register(cmd, "format", "text", "how to print the answer", "text", "json")
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "ask about this `profile`")
	flags.StringSliceVar(&f.With, "with", nil, "include these `snippets` of the profile: user, project")
	flags.StringVar(&f.Mode, "mode", "", "permission `mode` (default: the one that the settings start in)")
	flags.StringVar(&f.System, "system", "", "answer for this `system`: linux, macos or windows (default: each that the profile has)")
	flags.StringVar(&f.Key, "key", "", "instead of a call: where this dotted `key` got its value")
	flags.StringVar(&f.tool, "tool", "", "instead of a call: the `tool`'s name")
	flags.StringVar(&f.input, "input", "{}", "with --tool: its input, as `JSON`")
	flags.StringVar(&f.Home, "home", "", "the person's home `directory` (default: yours)")
	flags.StringVar(&f.Cwd, "cwd", "", "the project `directory` (default: HOME/project for a profile, this one for files)")
	flags.String("as-of", "", "accepted and ignored: the `date` never changes a verdict")
	cmd.MarkFlagsMutuallyExclusive("key", "tool")
	return cmd
}

func (f *explainFlags) ask(cmd *cobra.Command, args []string) (sources []compiler.Source, answer result.Explanation, err error) {
	switch args, err = f.takeCall(args); {
	case err != nil:
		return nil, answer, err
	case f.profile != "" && len(f.stack.managed) > 0:
		return nil, answer, errors.New("name the managed settings either by --profile or by --managed")
	case f.profile == "" && len(f.With) > 0 && !f.stack.given():
		return nil, answer, errors.New("--with includes the snippets of a profile; name one with --profile")
	case len(args) > 1:
		return nil, answer, fmt.Errorf("unexpected argument %q; put the call in quotes", args[1])
	case len(args) == 1 && f.profile == "":
		return nil, answer, fmt.Errorf("unexpected argument %q; name a profile with --profile, and put the call in quotes", args[0])
	}
	if f.profile == "" && !f.stack.given() {
		f.Files, err = f.thisMachine(cmd)
	} else {
		f.Files, err = f.stack.read()
	}
	if err = cmp.Or(err, f.place()); err != nil {
		return nil, answer, err
	}
	var loaded loadedPolicy
	if f.profile == "" {
		answer, err = compiler.ExplainSettings(nil, f.Question)
	} else if loaded, err = loadPolicy(policyName(args), time.Time{}); err == nil {
		answer, err = loaded.Explain(f.profile, f.Question)
	}
	return append(loaded.sources, sourcesOf(f.Files)...), answer, err
}

// thisMachine reads this machine's settings files, and prints their names:
// whoever forgot --profile must not take the answer for a profile's.
func (f *explainFlags) thisMachine(cmd *cobra.Command) ([]compiler.SettingsFile, error) {
	found, err := settingsfile.OnThisMachineIn(f.Home, f.Cwd)
	if err != nil {
		return nil, fmt.Errorf("%w, or name a profile with --profile", err)
	}
	var names []string
	for _, file := range found {
		names = append(names, file.Path)
	}
	if f.format.value == "text" {
		cmd.PrintErrln(render.Printable("Answering for this machine's files: " + strings.Join(names, ", ") + "."))
	}
	f.System = cmp.Or(f.System, string(settingsfile.ThisSystem()))
	return readSettings(found, nil)
}

// takeCall sets the call from --tool or from the last argument, and returns the other arguments.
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
		if f.Cwd == "" && (f.stack.given() || f.profile == "") {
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

// leadsThroughLink reports whether a path has a symbolic link below one of the roots. The roots themselves may be links.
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
