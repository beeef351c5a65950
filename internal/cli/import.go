package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
)

func importCommand() *cobra.Command {
	var (
		options compiler.ImportOptions
		scope   scopeFlag
		output  findingFlags
		under   parentFlags
		out     string
	)
	cmd := &cobra.Command{
		Use:   "import FILE|DIR...",
		Short: "Turn existing settings into HCL",
		Long: `Print settings files (JSON, .plist, .mobileconfig or .reg) as HCL profiles, losing nothing.
A managed-settings.json, or its directory, becomes one profile with the drop-ins and
managed-mcp.json beside it. Several files become a shared parent and one child each.

With --extends, they become descendants of a profile in your policy. What they inherit is left out,
and the findings are those of compiling them there, such as what a floor refuses.

Faults in the files are reported and carried over, unless --fix can mend them.
The HCL is printed even then, and the exit status is 1 if one is an error.`,
		Example: `  ccfleet import managed-settings.json --name team -o profiles/team.hcl
  ccfleet import --fix web.json data.json -o profiles/teams.hcl
  ccfleet import --extends base web.json -o profiles/web.hcl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isStandardOutput(out) {
				out = ""
			}
			if _, err := os.Lstat(out); err == nil {
				return fmt.Errorf("%s exists, and import never overwrites; choose another file", out)
			}
			found, err := scope.finder(cmd).Beside(args)
			if err != nil {
				return err
			}
			files, err := readSettings(found, args)
			if err != nil {
				return err
			}
			hcl, sources, findings, err := under.convert(cmd, files, options)
			if err == nil && out == "" {
				_, err = cmd.OutOrStdout().Write(hcl)
			} else if err == nil && len(hcl) > 0 {
				if err = atomicfile.Write(out, hcl, 0o644); err == nil {
					cmd.PrintErrln(render.Printable("Wrote " + out + "."))
				}
			}
			if err != nil {
				return err
			}
			if out != "" && len(hcl) > 0 {
				sources = append(sources, compiler.Source{Path: out, Data: hcl})
				renameFile(findings, compiler.ImportedPath, out)
			}
			return output.report(cmd, append(sources, sourcesOf(files)...), findings, "")
		},
	}
	scope.register(cmd)
	cmd.Flags().StringVarP(&out, "output", "o", "", "write to this new `file` (default, or -: standard output)")
	cmd.Flags().StringVar(&options.Name, "name", "", "the profile's `name`, or the shared parent's (default: from the path)")
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "mend the mechanical faults, as lint --fix does")
	cmd.Flags().BoolVar(&options.Isolated, "isolated", false, "declare that the whole client runs in a container or VM")
	cmd.Flags().BoolVar(&options.NoFleet, "no-fleet", false, "leave out the fleet block, to join a policy that has one")
	cmd.Flags().StringVar(&under.extends, "extends", "", "put the settings under this `profile`, and leave out what they inherit")
	cmd.Flags().StringVar(&under.dir, "policy", source.DefaultDir, "with --extends: the `directory` of that profile's policy")
	return cmd
}

// renameFile points the findings in one file at another.
func renameFile(findings []result.Diagnostic, from, to string) {
	for i, d := range findings {
		if d.File == from {
			findings[i].File = to
		}
		for j, related := range d.Related {
			if related.File == from {
				d.Related[j].File = to
			}
		}
	}
}

// parentFlags name a profile of a policy that is there already.
type parentFlags struct{ extends, dir string }

// convert imports the files, under the parent if one is named. The sources are the further ones that findings may point at.
func (f parentFlags) convert(cmd *cobra.Command, files []compiler.SettingsFile, options compiler.ImportOptions) (
	hcl []byte, sources []compiler.Source, findings []result.Diagnostic, err error,
) {
	switch {
	case f.extends == "" && (cmd.Flags().Changed("extends") || cmd.Flags().Changed("policy")):
		return nil, nil, nil, errors.New("name the parent profile with --extends")
	case f.extends == "":
		hcl, findings, err = compiler.Import(files, options)
		return hcl, nil, findings, err
	}
	dir, err := openPolicy(f.dir)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("--policy: %w", err)
	}
	defer dir.Close()
	hcl, findings, err = load(dir, time.Time{}).Import(f.extends, files, options)
	return hcl, append(dir.Sources, compiler.Source{Path: compiler.ImportedPath, Data: hcl}), findings, err
}
