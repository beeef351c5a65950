package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

type explainFlags struct {
	compiler.Question
	stack                stackFlags
	format               choice
	profile, tool, input string
	// host and person pick the profile by the assignments.
	host, person string
	waysRound    bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [DIR] [--profile P | --host H | --user U] CALL",
		Short: "Say what a policy does with a call, or where a value came from",
		Long: `Say what the client does with a call under a profile in DIR (default "profiles"), or under
existing settings files: deny, ask, allow, classifier (auto mode's model decides) or unknown.
It also says when the sandbox will break a call that may run.

--host, or --user with a person's name, picks the profile by the assignments, and says by which
rule. The call is then optional.

A profile can be combined with a person's --user, --project and --local files. With no profile
and no file, the answer is for the files that the client would read here, and lists the ways
round a rule only with --ways-round.
Nothing is run. The exit status is 0 for every verdict.`,
		Example: `  ccfleet explain --profile team 'Bash(git push origin main)'
  ccfleet explain --profile team --mode acceptEdits 'Edit(config/prod/db.yml)'
  ccfleet explain --profile team --key permissions.deny
  ccfleet explain --profile team --user ~/.claude/settings.json 'Bash(kubectl get pods)'
  ccfleet explain --host laptop-17 'Bash(git push origin main)'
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
				err = errors.Join(render.ExplanationText(cmd.OutOrStdout(), answer, terminal(cmd.OutOrStdout(), nil)),
					printFindings(cmd, sources, answer.Diagnostics, false))
			}
			unassigned := slices.ContainsFunc(answer.Assignments, func(a result.Assignment) bool { return a.Profile == "" })
			return failIf(len(answer.Reasons)+len(answer.Assignments) == 0 || unassigned, err)
		},
	}
	f.stack.register(cmd)
	f.format.register(cmd, "format", "text", "how to print the answer", "text", "json")
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "ask about this `profile`")
	flags.StringVar(&f.host, "host", "", "ask about the profile that is assigned to the host of this `name`")
	flags.Lookup("user").Usage = "a person's `name`, to ask about their profile; or a user settings file, as ~/.claude/settings.json"
	flags.StringSliceVar(&f.With, "with", nil, "include these `snippets` of the profile: user, project")
	flags.StringVar(&f.Mode, "mode", "", "permission `mode` (default: the one that the settings start in)")
	flags.StringVar(&f.System, "system", "", "answer for this `system`: linux, macos or windows (default: each that the profile has)")
	flags.StringVar(&f.Key, "key", "", "instead of a call: where this dotted `key` got its value")
	flags.StringVar(&f.tool, "tool", "", "instead of a call: the `tool`'s name")
	flags.StringVar(&f.input, "input", "{}", "with --tool: its input, as `JSON`")
	flags.BoolVar(&f.waysRound, "ways-round", false, "for this machine's files too, list the ways round the deciding rule")
	flags.StringVar(&f.Home, "home", "", "the person's home `directory` (default: yours)")
	flags.StringVar(&f.Cwd, "cwd", "", "the project `directory` (default: HOME/project for a profile, this one for files)")
	flags.String("as-of", "", "accepted and ignored: the `date` never changes a verdict")
	cmd.MarkFlagsMutuallyExclusive("key", "tool")
	cmd.MarkFlagsMutuallyExclusive("profile", "host")
	return cmd
}

func (f *explainFlags) ask(cmd *cobra.Command, args []string) (sources []compiler.Source, answer result.Explanation, err error) {
	if user := f.stack.user; f.profile == "" && len(f.stack.managed) == 0 && user != "" && !namesFile(user) {
		f.person, f.stack.user = user, ""
	}
	assigned := f.host+f.person != ""
	ofPolicy := f.profile != "" || assigned
	switch args, err = f.takeCall(args, assigned); {
	case err != nil:
		return nil, answer, err
	case f.host == "" && cmd.Flags().Changed("host"):
		return nil, answer, errors.New("--host is empty; name a host, or leave the flag out")
	case ofPolicy && len(f.stack.managed) > 0:
		return nil, answer, errors.New("name the managed settings either by --profile or by --managed")
	case !ofPolicy && len(f.With) > 0 && !f.stack.given():
		return nil, answer, errors.New("--with includes the snippets of a profile; name one with --profile")
	case len(args) > 1:
		return nil, answer, fmt.Errorf("unexpected argument %q; put the call in quotes", args[1])
	case len(args) == 1 && !ofPolicy:
		return nil, answer, fmt.Errorf("unexpected argument %q; name a profile with --profile, and put the call in quotes", args[0])
	}
	if !ofPolicy && !f.stack.given() {
		f.Files, err = f.thisMachine(cmd)
	} else {
		f.Files, err = f.stack.read()
	}
	if err = cmp.Or(err, f.place()); err != nil {
		return nil, answer, err
	}
	var loaded loadedPolicy
	if !ofPolicy {
		// Whoever asks about their own machine has just been stopped, and may well be the agent.
		if answer, err = compiler.ExplainSettings(nil, f.Question); !f.stack.given() && !f.waysRound {
			answer.Respellings = nil
		}
	} else if loaded, err = loadPolicy(policyName(args), time.Time{}); err == nil && assigned {
		answer, err = loaded.ExplainFor(f.host, f.person, f.Question)
	} else if err == nil {
		answer, err = loaded.Explain(f.profile, f.Question)
	}
	return append(loaded.sources, sourcesOf(f.Files)...), answer, err
}

// namesFile reports whether the value of --user is a settings file, and not a person.
func namesFile(value string) bool {
	info, err := os.Stat(value)
	return err == nil && !info.IsDir() || value == text.StandardInput || strings.Contains(value, "/") ||
		strings.HasSuffix(strings.ToLower(value), ".json")
}

// thisMachine reads this machine's settings files, and prints their names:
// whoever forgot --profile must not take the answer for a profile's.
func (f *explainFlags) thisMachine(cmd *cobra.Command) ([]compiler.SettingsFile, error) {
	found, err := settingsfile.OnThisMachineIn(f.Home, f.Cwd)
	if err != nil {
		return nil, fmt.Errorf("%w, or name a profile with --profile", err)
	}
	if f.format.value == "text" {
		names := lists.Map(found, func(file settingsfile.Found) string { return file.Path })
		cmd.PrintErrln(render.Printable("Answering for this machine's files: " + strings.Join(names, ", ") + "."))
	}
	f.System = cmp.Or(f.System, string(settingsfile.ThisSystem()))
	return readSettings(found, nil)
}

// takeCall sets the call from --tool or from the last argument, and returns the other arguments.
// If the call is optional, a lone argument that names a policy is not one.
func (f *explainFlags) takeCall(args []string, optional bool) ([]string, error) {
	_, err := os.Stat(cmp.Or(args...))
	switch {
	case f.tool != "":
		call, err := permission.CallFromJSON(f.tool, []byte(f.input))
		f.Call = call.JSON()
		return args, err
	case optional && len(args) == 1 && (err == nil || source.IsRevision(args[0])):
	case f.Key == "" && len(args) > 0:
		f.Call, args = args[len(args)-1], args[:len(args)-1]
	}
	return args, nil
}

func (f *explainFlags) place() (err error) {
	if f.Home == "" {
		f.Home, _ = os.UserHomeDir() // without one, the example's does
		if f.Cwd == "" && (f.stack.given() || f.profile+f.host+f.person == "") {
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
