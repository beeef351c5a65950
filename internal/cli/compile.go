package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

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
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, options, err := policy.read(args)
			if err != nil {
				return err
			}
			carried, findings, err := release.read(cmd)
			if err != nil {
				return err
			}
			loaded, err := options.Load(sources).WithRelease(carried)
			if err != nil {
				return err
			}
			result, err := loaded.Compile(options.Profiles...)
			if err != nil {
				return err
			}
			findings, success := append(findings, result.Diagnostics...), ""
			build := dist.Build{Only: policy.profiles, Files: make([]dist.File, len(result.Files))}
			for i, file := range result.Files {
				build.Files[i] = dist.File(file)
			}
			if !prune {
				build.MayRemove = func(profiles []string) error { return refusePart(policyDir(args), profiles) }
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
					describeProfiles(profilesOf(result.Files)), outDir,
					text.Count(changes.Written, "file"), len(result.Files)-changes.Written, changes.Removed)
				if dropsPrograms {
					success += "\nThe last build carried the guard and ccfleet, and this one does not. To keep them, pass --programs."
				}
			}
			return output.report(cmd, sources, findings, success)
		},
	}
	policy.register(cmd)
	release.register(cmd)
	output.register(cmd)
	cmd.Flags().StringVarP(&outDir, "output", "o", "dist", "write to this `directory`")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if the output is stale")
	cmd.Flags().BoolVar(&prune, "prune", false, "allow a build of one file or subdirectory to remove other profiles' output")
	return cmd
}

// refusePart keeps a build of part of a policy from removing the output of the rest. A single file
// may always be a part. A directory is one if the files just above it declare a profile that would go.
func refusePart(input string, going []string) error {
	if info, err := os.Stat(input); err == nil && info.IsDir() {
		above := profilesIn(filepath.Join(input, ".."))
		if !slices.ContainsFunc(going, func(name string) bool { return slices.Contains(above, name) }) {
			return nil
		}
	}
	return fmt.Errorf("compiling only %s would remove the output of %s; compile the whole policy's directory, "+
		"with --profile to write just some, or pass --prune to remove that output", text.ShownName(input), render.Names(going))
}

// profilesIn returns the profiles that a directory's own files declare, as far as they can be read.
func profilesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var sources []compiler.Source
	for _, entry := range entries {
		if isHCLName(entry.Name()) {
			if source, err := readSource(filepath.Join(dir, entry.Name())); err == nil {
				sources = append(sources, source)
			}
		}
	}
	return compiler.Load(sources, time.Time{}).Profiles()
}

// profilesOf returns the profiles that sorted files belong to.
func profilesOf(files []compiler.File) (names []string) {
	for _, file := range files {
		if strings.HasPrefix(file.Path, file.Profile+"/") {
			names = append(names, file.Profile)
		}
	}
	return slices.Compact(names)
}

func describeProfiles(names []string) string {
	return fmt.Sprintf("%s (%s)", text.Count(len(names), "profile"), render.Names(names))
}
