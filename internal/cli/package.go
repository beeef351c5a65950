package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/deliver/pack"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

func packageCommand() *cobra.Command {
	var (
		options      pack.Options
		format, arch choice
		distDir, out string
	)
	cmd := &cobra.Command{
		Use:   "package --profile NAME --format deb|rpm|pkg|intune -o PATH",
		Short: "Make a .deb, .rpm, macOS package or Intune folder from a build",
		Long: `Package one profile of a build that was compiled with --programs: its policy, its
files, the guard, ccfleet and the stamp. It refuses a build that was edited by hand, one
that holds an ended exception and, unless --dist names it, one older than the profiles.

deb and rpm write a file. pkg does too where Apple's pkgbuild is present; elsewhere
it writes a folder, with the command that finishes it on a Mac. intune writes the
folder that Microsoft's packaging tool takes. Only an earlier package is ever replaced.`,
		Example: `  ccfleet compile --programs programs
  ccfleet package --profile team --format deb --arch arm64 -o team.deb
  ccfleet package --profile team-windows --format intune -o intune`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if distDir == "" || out == "" {
				return errors.New("--dist or -o is empty; name a path")
			}
			build, err := dist.Open(os.DirFS(distDir))
			if err != nil {
				return fmt.Errorf("%s: %w", distDir, err)
			}
			if !cmd.Flags().Changed("dist") {
				if err := requireCurrent(cmd, build, options.Profile); err != nil {
					return err
				}
			}
			options.Format, options.Arch, options.Now = format.value, arch.value, time.Now()
			if options.Time, err = buildTime(distDir); err != nil {
				return err
			}
			p, err := pack.New(build, options)
			if err != nil {
				return err
			}
			made, err := p.Make()
			if err != nil {
				return err
			}
			if isStandardOutput(out) {
				return printPackage(cmd.OutOrStdout(), made)
			}
			written, err := made.Save(out)
			if err != nil {
				return err
			}
			message := fmt.Sprintf("Wrote %s: %s for %s, version %s.", written, p.Profile, p.Arch, p.Version)
			if made.Next != "" {
				message += "\nTo finish, " + made.Next
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), render.PrintableLines(message))
			return err
		},
	}
	format.register(cmd, "format", "", "the kind of package", pack.Formats...)
	arch.register(cmd, "arch", "", "the processor (default the build's only one, or else amd64, and arm64 for pkg)", dist.Archs...)
	cmd.Flags().StringVar(&options.Profile, "profile", "", "the `profile` to package")
	cmd.Flags().StringVar(&distDir, "dist", defaultDist, "the build: a `directory` that compile wrote, however long ago")
	cmd.Flags().StringVarP(&out, "output", "o", "", "write to this `path`, or with - to standard output")
	cmd.Flags().StringVar(&options.Version, "package-version", "", "the package's `version` (default made from the time of the build)")
	cmd.Flags().BoolVar(&options.Isolated, "isolated", false, "declare that the machines are isolated, so they may have a bypass policy")
	for _, name := range []string{"profile", "format", "output"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

// requireCurrent refuses a build whose policy has changed since. Where the policy is not at hand, the build is a stored one.
func requireCurrent(cmd *cobra.Command, build dist.Stored, profile string) error {
	const remedy = "compile again, or pass --dist " + defaultDist + " to package that build as it is"
	built := build.Source(profile)
	name := cmp.Or(built.Name, source.DefaultDir)
	if !slices.Contains(build.Profiles(), profile) || text.IsStream(name) {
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

func printPackage(stream io.Writer, made pack.Output) error {
	switch {
	case made.Data == nil:
		return errors.New("this package is a folder, and cannot go to standard output; name a folder with -o")
	case isTerminal(stream):
		return errors.New("a package is not text, and standard output is a terminal; redirect it, or name a file with -o")
	}
	_, err := stream.Write(made.Data)
	return err
}

// buildTime returns when the build last changed, so that packaging it twice gives the same bytes.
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
