package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/profiles"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write the starter profiles",
		Long:    `Write the starters and their approved fragments into DIR (default "profiles"). If any exists, nothing is written.`,
		Example: "  ccfleet init && ccfleet compile",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := policyName(args)
			var names []string
			err := fs.WalkDir(profiles.Starters(), ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					names = append(names, name)
				}
				return err
			})
			if err != nil {
				return err
			}
			for _, name := range names {
				if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
					return fmt.Errorf("%s exists, and init never overwrites; choose another directory", filepath.Join(dir, name))
				}
			}
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			if err := atomicfile.Create(dir, profiles.Starters(), names); err != nil {
				return fmt.Errorf("nothing was written to %s: %w", dir, err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s.\nReplace the example names in base.hcl and approved/, then run: %s\n",
				strings.Join(names, ", "), dir, strings.Join(append([]string{"ccfleet compile"}, args...), " "))
			return err
		},
	}
}
