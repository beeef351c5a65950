package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

type verifyFlags struct {
	profile, dist, root, registry, guardSHA256, host string
	isolated                                         bool
	clients                                          []string
	system                                           choice
}

// compliance is what --format json prints.
type compliance struct {
	Error     string    `json:"error,omitempty"`
	Compliant bool      `json:"compliant"` // the exit status is 0
	Time      time.Time `json:"time"`
	compiler.Verification
}

func verifyCommand() *cobra.Command {
	var (
		flags  verifyFlags
		output findingFlags
	)
	cmd := &cobra.Command{
		Use:   "verify [--profile NAME]",
		Short: "Check that this host runs a build",
		Long: `Check that this host still matches its stamp, the record of what was installed. With --profile
or --dist, compare it with a build instead. With --root, check that directory as if it were the host.

It finds a policy, file or program that is missing, altered, unreadable or writable by
others, stray drop-ins and instructions, a stronger managed source that hides the policy,
a bypass policy outside a boundary, a sandbox that cannot start, and a client outside the
required versions. It changes nothing. It runs no program but those named with --client,
and reg.exe in WSL.

Exit status: 0 the host runs the build, 1 it does not, 2 could not tell.`,
		Example: `  ccfleet verify
  ccfleet verify --format jamf
  ccfleet verify --profile team --dist dist --format json
  ccfleet verify --root /mnt/image`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := flags.verify(cmd)
			result := compliance{"", err == nil && !output.fails(found.Diagnostics), time.Now().UTC().Truncate(time.Millisecond), found}
			if err == nil && found.Profile == "" { // there is no stamp to hold the host to, and the one finding says why
				why := found.Diagnostics[0]
				result.Error = fmt.Sprintf("%s: %s. %s", why.File, why.Summary, why.Detail)
				if err = errors.New(result.Error); output.format.value == "json" {
					// status learns from the rest whether there is a policy.
					return errInResult{cmp.Or(render.JSON(cmd.OutOrStdout(), result), err)}
				}
			}
			switch format := output.format.value; {
			case format == "jamf" || format == "intune":
				brief := result.forMDM(output)
				if err != nil && brief.Findings == "" { // an MDM that is told nothing keeps its last answer
					brief.Findings = "could not tell: " + err.Error()
				}
				if err = cmp.Or(err, brief.print(cmd.OutOrStdout(), format)); err != nil || result.Compliant {
					return err
				}
				return errFindings
			case err != nil:
				return err
			case format == "json":
				return reportJSON(cmd, result, !result.Compliant)
			}
			// No source lines are shown: they could be from any file that a link leads to.
			return output.report(cmd, nil, found.Diagnostics, result.outcome())
		},
	}
	output.register(cmd, "jamf", "intune")
	flags.system.register(cmd, "system", "", "the system to check (default this machine's, or the one that --root looks like)",
		string(catalog.Linux), string(catalog.MacOS), string(catalog.Windows))
	cmd.Flags().StringVar(&flags.profile, "profile", "", "the `profile` that the host should run (default the one in its stamp)")
	cmd.Flags().StringVar(&flags.dist, "dist", "dist", "the build: a `directory` that compile wrote")
	cmd.Flags().StringVar(&flags.root, "root", "/", "look below this `directory`")
	cmd.Flags().StringVar(&flags.registry, "registry", "", "a .reg `file` that stands in for the Windows registry")
	cmd.Flags().StringVar(&flags.guardSHA256, "guard-sha256", "", "the `digest` that the guard must have")
	cmd.Flags().StringArrayVar(&flags.clients, "client", nil, "run this `program` to learn the client's version (may be repeated)")
	cmd.Flags().BoolVar(&flags.isolated, "isolated", false, "declare that the whole host is isolated, so it may have a bypass policy")
	cmd.Flags().StringVar(&flags.host, "host", "", "the host's `name` in the result (default its own)")
	return cmd
}

// reportJSON prints a command's own object in place of the bare findings.
func reportJSON[T any](cmd *cobra.Command, result T, fails bool) error {
	if err := render.JSON(cmd.OutOrStdout(), result); err != nil || !fails {
		return err
	}
	return errFindings
}

func (f *verifyFlags) verify(cmd *cobra.Command) (compiler.Verification, error) {
	options, err := f.options(cmd)
	if err != nil {
		return compiler.Verification{}, err
	}
	found, err := compiler.Verify(options)
	found.Host = f.hostName(found.Host)
	return found, err
}

// hostName prefers what the running system calls itself to a file, which a container may have from its image.
func (f *verifyFlags) hostName(inTree string) string {
	running, _ := os.Hostname()
	if f.isThisMachine() {
		return cmp.Or(f.host, running, inTree)
	}
	return cmp.Or(f.host, inTree, running)
}

func (f *verifyFlags) isThisMachine() bool {
	return filepath.Clean(f.root) == string(filepath.Separator)
}

func (f *verifyFlags) options(cmd *cobra.Command) (options compiler.VerifyOptions, err error) {
	if f.root == "" || f.dist == "" { // an unset variable in a script must not select another tree
		return options, errors.New("--root or --dist is empty; name a directory, or leave the flag out")
	}
	if f.profile == "" && cmd.Flags().Changed("profile") {
		return options, errors.New("--profile is empty; name a profile, or leave the flag out")
	}
	if digest, err := hex.DecodeString(f.guardSHA256); err != nil || len(digest) != 0 && len(digest) != sha256.Size {
		return options, errors.New("--guard-sha256 takes 64 hexadecimal digits")
	}
	options = compiler.VerifyOptions{Profile: f.profile, System: f.system.value, GuardSHA256: f.guardSHA256, Isolated: f.isolated}
	if f.profile != "" || cmd.Flags().Changed("dist") {
		if _, err := os.Stat(f.dist); err != nil {
			return options, fmt.Errorf("%w; name the build with --dist", err)
		}
		options.Build = os.DirFS(f.dist)
	}
	var registry *text.File
	root := filepath.Clean(f.root)
	if f.isThisMachine() {
		root = settingsfile.ThisRoot
		options.System = cmp.Or(options.System, string(settingsfile.ThisSystem()))
		if registry, err = settingsfile.ThisRegistry(); err != nil {
			return options, err
		}
		if options.System == string(catalog.Linux) && f.registry == "" {
			registry = queryRegistry(cmd.Context(), wslRegistryTool)
		}
	}
	options.Host, options.Root = os.DirFS(root), filepath.ToSlash(root)
	if f.registry != "" {
		if registry, err = settingsfile.ReadRegistryExport(f.registry); err != nil {
			return options, err
		}
	}
	options.Registry = (*compiler.Source)(registry)
	for _, program := range f.clients {
		version, err := askVersion(cmd.Context(), program)
		if err != nil {
			return options, fmt.Errorf("--client %s: %w", program, err)
		}
		options.Clients = append(options.Clients, compiler.InstalledClient{Path: filepath.ToSlash(program), Version: version})
	}
	return options, nil
}

func askVersion(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, program, "--version")
	ask.WaitDelay = time.Second
	answer, err := ask.Output()
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(answer))
	if i := slices.IndexFunc(words, catalog.IsVersion); i >= 0 {
		return words[i], nil
	}
	return "", errors.New("--version printed no version")
}

func (c compliance) outcome() string {
	lines := []string{fmt.Sprintf("%s holds this build of %s (%.12s).", c.Source, c.Profile, c.SHA256)}
	if c.Stamp != nil && c.Stamp.Revision != "" {
		lines = append(lines, fmt.Sprintf("It was installed from revision %s.", c.Stamp.Revision))
	}
	for _, client := range c.Clients {
		lines = append(lines, fmt.Sprintf("The client %s is %s.", client.Path, cmp.Or(catalog.Version, "of an unknown version")))
	}
	if len(c.Clients) == 0 {
		lines = append(lines, "No client was found, so no version was checked; --client names one.")
	}
	return render.PrintableLines(strings.Join(lines, "\n"))
}
