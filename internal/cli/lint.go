package cli

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

type lintFlags struct {
	compiler.LintOptions
	stack  stackFlags
	scope  scopeFlag
	output findingFlags
	fix    bool
}

func lintCommand() *cobra.Command {
	var f lintFlags
	cmd := &cobra.Command{
		Use:   "lint [FILE|DIR...]",
		Short: "Check existing settings files",
		Long: `Check the client's own settings files, with the checks that compile runs.

Each file is checked by itself, and managed-settings.json with its drop-ins and managed-mcp.json.
Files named by --managed, --user, --project and --local are checked as one stack. With no argument, the files
that the client would read here are checked, and none is changed.`,
		Example: `  ccfleet lint managed-settings.json
  ccfleet lint --fix .claude/settings.json
  ccfleet lint --managed managed-settings.json --user ~/.claude/settings.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if i := slices.IndexFunc(args, source.IsHCL); i >= 0 {
				return fmt.Errorf("lint checks the client's own files, and %s is HCL; check a policy with ccfleet validate", args[i])
			}
			found, err := f.find(cmd, args)
			if err != nil {
				return err
			}
			named := slices.Concat(args, f.stack.names())
			if i := slices.IndexFunc(named, text.IsStream); f.fix && i >= 0 {
				return fmt.Errorf("--fix rewrites files, and cannot rewrite %s; save it as a file first", text.ShownName(named[i]))
			}
			stacks, err := parallel.Try(found, func(stack []settingsfile.Found) ([]compiler.SettingsFile, error) {
				return readSettings(settingsfile.WithServers(stack), named)
			})
			if err == nil && f.fix {
				err = f.mend(cmd, stacks)
			}
			if err != nil {
				return err
			}
			findings := diag.List(slices.Concat(parallel.Map(stacks, func(files []compiler.SettingsFile) []result.Diagnostic {
				found, _ := compiler.Lint(files, f.LintOptions) // each scope is one of ours
				return found
			})...))
			files := slices.Concat(stacks...)
			f.output.offerFix = !f.fix
			return f.output.report(cmd, sourcesOf(files), findings, "Checked "+text.Count(len(files), "file")+".")
		},
	}
	f.stack.register(cmd)
	f.scope.register(cmd)
	f.output.register(cmd)
	cmd.Flags().BoolVar(&f.fix, "fix", false, "apply the mechanical repairs, keeping a backup; none adds a grant")
	cmd.Flags().BoolVar(&f.Isolated, "isolated", false, "declare that the whole client runs in a container or VM")
	cmd.Flags().StringArrayVar(&f.ExtraKeys, "extra-key", nil, "accept this dotted `key`, which only a newer client has (may be repeated)")
	return cmd
}

func (f *lintFlags) find(cmd *cobra.Command, args []string) ([][]settingsfile.Found, error) {
	find := func() ([]settingsfile.Found, error) { return settingsfile.OnThisMachineIn("", "") }
	switch {
	case len(args) > 0 && f.stack.given():
		return nil, errors.New("name files either as arguments or by --managed, --user, --project and --local")
	case len(args) > 0:
		return f.scope.finder(cmd).Stacks(args)
	case f.stack.given():
		find = f.stack.find
	case f.fix:
		return nil, errors.New("--fix changes only files that you name")
	}
	files, err := find()
	return [][]settingsfile.Found{files}, err
}

func (f *lintFlags) mend(cmd *cobra.Command, stacks [][]compiler.SettingsFile) error {
	mended := map[string][]byte{} // by real path, since several links may lead to one file
	for _, files := range stacks {
		for i, file := range files {
			target, err := settingsfile.RealPath(file.Path)
			if err != nil {
				return err
			}
			if data, done := mended[target]; done {
				files[i].Data = data
				continue
			}
			if files[i].Data = compiler.Fix(file, f.LintOptions); bytes.Equal(files[i].Data, file.Data) {
				continue
			}
			backup, err := atomicfile.Update(file.Path, file.Data, files[i].Data, 0o644)
			if err != nil {
				return err
			}
			mended[target] = files[i].Data
			cmd.PrintErrln(render.Printable("Mended " + file.Path + "; the original is " + backup + "."))
			before, _ := compiler.Lint([]compiler.SettingsFile{file}, f.LintOptions) // the scope is one of ours
			for _, d := range before {
				if d.Check == diag.RevivesGrants.Name {
					cmd.PrintErrln(render.Printable("Note: " + d.Summary + ". " + d.Detail))
				}
			}
		}
	}
	return nil
}
