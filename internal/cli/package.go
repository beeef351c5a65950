package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/pack"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

// quotedName finds the profile in a reason to pass it over.
var quotedName = regexp.MustCompile(`"[^"]*"`)

type packageFlags struct {
	pack.Options
	format, arch choice
	dist, out    string
	all          bool
}

func packageCommand() *cobra.Command {
	var f packageFlags
	cmd := &cobra.Command{
		Use:   "package (--all | --profile NAME --format deb|rpm|pkg|intune) -o PATH",
		Short: "Make a .deb, .rpm, macOS package or Intune folder from a build",
		Long: `Package one profile of a build that was compiled with --programs: its policy, its
files, the guard, ccfleet and the stamp. It refuses a build that was edited by hand, one
that holds an ended exception and, unless --dist names it, one older than the profiles.

deb and rpm write a file. pkg does too where Apple's pkgbuild is present; elsewhere
it writes a folder, with the command that finishes it on a Mac. intune writes the
folder that Microsoft's packaging tool takes. Only an earlier package is ever replaced.`,
		Example: `  ccfleet compile --programs programs
  ccfleet package --all -o packages
  ccfleet package --profile team --format deb --arch arm64 -o team.deb`,
		Args: func(cmd *cobra.Command, args []string) error {
			if f.all {
				return cobra.NoArgs(cmd, args)
			}
			return errors.Join(cmd.MarkFlagRequired("profile"), cmd.MarkFlagRequired("format"), cobra.NoArgs(cmd, args))
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			packages, err := f.choose(cmd)
			for i := 0; err == nil && i < len(packages); i++ {
				err = f.write(cmd, packages[i])
			}
			return err
		},
	}
	f.format.register(cmd, "format", "", "the kind of package", pack.Formats...)
	f.arch.register(cmd, "arch", "", "the processor (default the build's only one, or else amd64, and arm64 for pkg)", dist.Archs...)
	cmd.Flags().BoolVar(&f.all, "all", false, "make every package that the build's targets and programs allow, in the directory of -o")
	cmd.Flags().StringVar(&f.Profile, "profile", "", "the `profile` to package")
	cmd.Flags().StringVar(&f.dist, "dist", defaultDist, "the build: a `directory` that compile wrote, however long ago")
	cmd.Flags().StringVarP(&f.out, "output", "o", "", "write to this `path`, or with - to standard output")
	cmd.Flags().StringVar(&f.Version, "package-version", "", "the `version` (default the time now, which installs over any earlier one)")
	cmd.Flags().BoolVar(&f.Isolated, "isolated", false, "declare that the machines are isolated, so they may have a bypass policy")
	cmd.MarkFlagsMutuallyExclusive("all", "profile")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

// choose returns the packages that the flags ask for, once all of them are checked.
func (f *packageFlags) choose(cmd *cobra.Command) ([]pack.Package, error) {
	f.Format, f.Arch, f.Now = f.format.value, f.arch.value, time.Now()
	switch {
	case f.dist == "" || f.out == "":
		return nil, errors.New("--dist or -o is empty; name a path")
	case f.all && isStandardOutput(f.out):
		return nil, errors.New("--all writes a directory, and cannot print it; name one with -o")
	case isStandardOutput(f.out) && isTerminal(cmd.OutOrStdout()):
		return nil, errors.New("a package is not text, and standard output is a terminal; redirect it, or name a file with -o")
	}
	build, err := dist.Open(os.DirFS(f.dist))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.dist, err)
	}
	if f.Time, err = buildTime(f.dist); err != nil {
		return nil, err
	}
	current := map[dist.Source]bool{}
	for _, profile := range build.Profiles() {
		if built := build.Source(profile); !cmd.Flags().Changed("dist") && (f.all || profile == f.Profile) && !current[built] {
			if err := requireCurrent(cmd, built, profile); err != nil {
				return nil, err
			}
			current[built] = true
		}
	}
	if !f.all {
		p, err := pack.New(build, f.Options)
		return []pack.Package{p}, err
	}
	all, passedOver, err := pack.All(build, f.Options)
	for _, alike := range lists.Group(passedOver, func(why string) string { return quotedName.ReplaceAllString(why, "") }) {
		line := "Passed over: " + alike[0] + "."
		if len(alike) > 1 {
			line += " The same goes for " + text.Some(lists.Map(alike[1:], quotedName.FindString)) + "."
		}
		cmd.PrintErrln(render.Printable(line))
	}
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s allows no such package; a profile needs a target for the system, and a build with --programs", f.dist)
	}
	return all, err
}

func (f *packageFlags) write(cmd *cobra.Command, p pack.Package) error {
	made, err := p.Make()
	out := f.out
	switch {
	case err != nil:
		return err
	case f.all:
		out = filepath.Join(out, made.Name)
	case isStandardOutput(out) && made.Data == nil:
		return errors.New("this package is a folder, and cannot go to standard output; name a folder with -o")
	case isStandardOutput(out):
		_, err := cmd.OutOrStdout().Write(made.Data)
		return err
	}
	if out, err = made.Save(out); err != nil {
		return err
	}
	message := fmt.Sprintf("Wrote %s: %s for %s, version %s.", out, p.Profile, p.Arch, p.Version)
	if made.Next != "" {
		message += "\nTo finish, " + made.Next
	}
	return say(cmd, message)
}

// requireCurrent refuses a build whose policy has changed since. Where the policy is not at hand, the build is a stored one.
func requireCurrent(cmd *cobra.Command, built dist.Source, profile string) error {
	const remedy = "compile again, or pass --dist " + defaultDist + " to package that build as it is"
	name := cmp.Or(built.Name, source.DefaultDir)
	if text.IsStream(name) {
		return nil
	}
	switch loaded, err := loadPolicy(name, time.Time{}); {
	case errors.Is(err, source.ErrMissing):
	case err != nil:
		return fmt.Errorf("%s cannot be compared with its policy: %w; %s", defaultDist, err, remedy)
	case built.SHA256 == "":
		cmd.PrintErrf("An earlier release wrote %s, so it cannot be compared with %s. Compile again to be sure.\n", defaultDist, name)
	case built.SHA256 != loaded.Digest():
		return fmt.Errorf("%s is stale: %s has changed since %q was compiled; %s", defaultDist, name, profile, remedy)
	}
	return nil
}

// buildTime returns when the build last changed, so that packaging it twice under one version gives the same bytes.
func buildTime(distDir string) (time.Time, error) {
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseUint(epoch, 10, 32)
		if err != nil {
			return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH is %q, and not a number of seconds", epoch)
		}
		return time.Unix(int64(seconds), 0), nil
	}
	info, err := os.Stat(filepath.Join(distDir, dist.ManifestName))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime().Truncate(time.Second), nil
}
