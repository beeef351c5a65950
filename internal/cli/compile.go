package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const defaultDist = "dist"

func compileCommand() *cobra.Command {
	var (
		policy  policyFlags
		release releaseFlags
		output  findingFlags
		outDir  string
		check   bool
		prune   bool
	)
	cmd := &cobra.Command{
		Use:   "compile [DIR]",
		Short: "Check the profiles, run their tests and write their files",
		Long: `Check the profiles in DIR (default "profiles"), run their tests and write their files.

Nothing is written unless every profile passes. With --profile, only those profiles
are checked and written, and the others' files stay as they are. A file that
the output's manifest does not list is never replaced or removed.

With --programs, the build carries the guard and ccfleet, every target installs them,
and each host gets a stamp that says what it was given, for ccfleet verify to check.`,
		Example: `  ccfleet compile
  ccfleet compile policy -o build --profile team
  ccfleet compile --programs programs --revision "$(git rev-parse --short HEAD)"
  ccfleet compile --check      # in CI: is the committed output current?`,
		Args: cobra.MaximumNArgs(1),
		RunE: policy.run(func(cmd *cobra.Command, loaded loadedPolicy) error {
			if outDir == "" || isStandardOutput(outDir) {
				return errors.New("compile writes a directory, and cannot print it; name one with -o")
			}
			carried, findings, err := release.read(cmd)
			if err != nil {
				return err
			}
			released, err := loaded.WithRelease(carried)
			if err != nil {
				return err
			}
			compiled, err := released.Compile(policy.profiles...)
			if err != nil {
				return err
			}
			findings, success := append(findings, compiled.Diagnostics...), ""
			input := policyName(cmd.Flags().Args())
			build := dist.Build{Only: policy.profiles, Files: compiled.Files, Source: sourceOf(loaded, input, outDir)}
			build.Assignments = compiled.Assignments
			if !prune {
				build.MayRemove = func(profiles []string) error { return refusePart(input, profiles) }
			}
			_, err = os.Stat(filepath.Join(outDir, dist.ProgramsDir))
			dropsPrograms := err == nil && len(carried.Programs) == 0
			switch {
			case output.fails(findings): // nothing is written
			case check:
				stale, err := dist.Stale(outDir, build)
				if err != nil {
					return err
				}
				remedy := "Run ccfleet compile."
				if dropsPrograms {
					remedy = "It was compiled with --programs. Give --check the same --programs and --revision."
				}
				for _, path := range stale {
					at := tree.Pos{File: filepath.ToSlash(filepath.Join(outDir, path))}
					findings.Add(dist.StaleOutput, at, "the output does not match the profiles").Detail("%s", remedy)
				}
				success = outDir + " is up to date."
			default:
				changes, err := dist.Write(outDir, build)
				if err != nil {
					return err
				}
				success = fmt.Sprintf("Compiled %s into %s: %s written, %d unchanged, %d removed.",
					describeProfiles(profilesOf(compiled.Files)), outDir,
					text.Count(changes.Written, "file"), len(compiled.Files)-changes.Written, changes.Removed)
				if loaded.HasAssignments() && len(policy.profiles) > 0 {
					success += "\nThe hosts' table, Ansible's inventory and the gateway's file change only without --profile."
				}
				if dropsPrograms {
					success += "\nThe last build carried the guard and ccfleet, and this one does not. To keep them, pass --programs."
				}
			}
			return output.report(cmd, loaded.sources, findings, success)
		}),
	}
	policy.register(cmd)
	release.register(cmd)
	output.register(cmd)
	cmd.Flags().StringVarP(&outDir, "output", "o", defaultDist, "write to this `directory`")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if the output is stale")
	cmd.Flags().BoolVar(&prune, "prune", false, "allow a build of one file or subdirectory to remove other profiles' output")
	return cmd
}

// sourceOf records the policy's name only in the default directory, where package looks for it.
// Any other build has the same bytes wherever its policy was.
func sourceOf(loaded loadedPolicy, name, outDir string) dist.Source {
	recorded := dist.Source{SHA256: loaded.Digest()}
	if fromHere(outDir) == defaultDist && fromHere(name) != source.DefaultDir {
		recorded.Name = fromHere(name)
	}
	return recorded
}

// fromHere spells a path from the working directory if it can, with forward slashes. A revision's name stays as it is.
func fromHere(name string) string {
	here, _ := os.Getwd() // without one, no path is relative to it
	if relative, err := filepath.Rel(here, name); err == nil {
		name = relative
	}
	if source.IsRevision(name) {
		return name
	}
	return filepath.ToSlash(filepath.Clean(name))
}

// refusePart keeps a build of part of a policy from removing the output of the rest.
// A single file always counts as a part. A directory does if the files just above it declare a profile whose output would be removed.
func refusePart(input string, going []string) error {
	if sources, isDir := source.Above(input); isDir {
		above := compiler.Load(sources, time.Time{}).Profiles()
		if !slices.ContainsFunc(going, func(name string) bool { return slices.Contains(above, name) }) {
			return nil
		}
	}
	return fmt.Errorf("compiling only %s would remove the output of %s; compile the whole policy's directory, "+
		"with --profile to write just some, or pass --prune to remove that output", text.ShownName(input), text.Some(going))
}

// profilesOf returns the profiles that files belong to.
func profilesOf(files []result.File) (names []string) {
	for _, file := range files {
		if strings.HasPrefix(file.Path, file.Profile+"/") {
			names = append(names, file.Profile)
		}
	}
	return lists.SortedSet(names)
}

func describeProfiles(names []string) string {
	return fmt.Sprintf("%s (%s)", text.Count(len(names), "profile"), text.Some(names))
}

// releaseFlags say what a build carries besides its policy.
type releaseFlags struct{ programs, revision string }

func (f *releaseFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.programs, "programs", "", "ship OS-ARCH/ccfleet-guard and OS-ARCH/ccfleet from this `directory`")
	cmd.Flags().StringVar(&f.revision, "revision", "", "name the build by this `text` in its stamps, such as a commit")
}

func (f *releaseFlags) read(cmd *cobra.Command) (release compiler.Release, findings diag.List, err error) {
	if release.Revision = f.revision; f.programs != "" {
		release.Programs, findings, err = dist.ReadPrograms(f.programs)
	}
	return release, findings, cmp.Or(err, refuseEmpty(cmd, "programs"))
}
