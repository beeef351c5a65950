package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/deliver/status"
	"github.com/ccfleet/ccfleet/internal/deliver/verify"
	"github.com/ccfleet/ccfleet/internal/render"
)

type verifyFlags struct {
	profile, dist, root, registry, guardSHA256, host string
	isolated                                         bool
	clients                                          []string
	system                                           choice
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
an exception that has ended, a bypass policy outside a boundary, a sandbox that cannot
start, and a client outside the required versions. It changes nothing. It runs no program
but those named with --client, and reg.exe in WSL.

Exit status: 0 the host runs the build, 1 it does not, 2 could not tell.`,
		Example: `  ccfleet verify
  ccfleet verify --format jamf
  ccfleet verify --profile team --dist dist --format json
  ccfleet verify --root /mnt/image`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found result.Verification
			options, err := flags.options(cmd)
			if options.Now = time.Now().UTC().Truncate(time.Millisecond); err == nil {
				found, err = verify.Run(options)
			}
			found.Host, found.Time = flags.hostName(found.Host), options.Now
			found.Compliant = err == nil && !output.fails(found.Diagnostics)
			if err == nil && found.Profile == "" { // there is no stamp to compare the host with, and the one finding says why
				why := found.Diagnostics[0]
				found.Error = fmt.Sprintf("%s: %s. %s", why.File, why.Summary, why.Detail)
				if err = errors.New(found.Error); output.format.value == "json" {
					// The rest of the result still tells status whether the host has a policy.
					return errInResult{cmp.Or(render.JSON(cmd.OutOrStdout(), found), err)}
				}
			}
			switch format := output.format.value; {
			case format == "jamf" || format == "intune":
				evidence := ""
				if found.System != "" { // it has looked at the host
					evidence = status.Answer(found)
				}
				printErr := render.VerificationForMDM(cmd.OutOrStdout(), format, found, evidence, output.strict, err)
				return failIf(!found.Compliant, cmp.Or(err, printErr))
			case err != nil:
				return err
			case format == "json":
				return failIf(!found.Compliant, render.JSON(cmd.OutOrStdout(), found))
			}
			// No source lines are shown: they could be from any file that a link leads to.
			return output.report(cmd, nil, found.Diagnostics, render.VerificationSummary(found))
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

// hostName returns --host, or else the running system's name or the one in the tree. A container may have the latter from its image.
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

func (f *verifyFlags) options(cmd *cobra.Command) (options verify.Options, err error) {
	if err := refuseEmpty(cmd, "root", "dist", "profile"); err != nil {
		return options, err
	}
	if digest, err := hex.DecodeString(f.guardSHA256); err != nil || len(digest) != 0 && len(digest) != sha256.Size {
		return options, errors.New("--guard-sha256 takes 64 hexadecimal digits")
	}
	options = verify.Options{Profile: f.profile, System: catalog.System(f.system.value), GuardSHA256: f.guardSHA256, Isolated: f.isolated}
	if f.profile != "" || cmd.Flags().Changed("dist") {
		if _, err := os.Stat(f.dist); err != nil {
			return options, fmt.Errorf("%w; name the build with --dist", err)
		}
		options.Build = os.DirFS(f.dist)
	}
	root := filepath.Clean(f.root)
	if f.isThisMachine() {
		root = settingsfile.ThisRoot
		options.System = cmp.Or(options.System, settingsfile.ThisSystem())
		if options.Registry, err = settingsfile.ThisRegistry(); err != nil {
			return options, err
		}
		if options.System == catalog.Linux && f.registry == "" {
			options.Registry = verify.RegistryFromWSL(cmd.Context())
		}
	}
	options.Host, options.Root = os.DirFS(root), filepath.ToSlash(root)
	if f.registry != "" {
		if options.Registry, err = settingsfile.ReadRegistryExport(f.registry); err != nil {
			return options, err
		}
	}
	for _, program := range f.clients {
		version, err := verify.AskVersion(cmd.Context(), program)
		if err != nil {
			return options, fmt.Errorf("--client %s: %w", program, err)
		}
		options.Clients = append(options.Clients, result.InstalledClient{Path: filepath.ToSlash(program), Version: version})
	}
	return options, nil
}
