package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/source"
)

// policyName returns the optional DIR argument.
func policyName(args []string) string {
	if len(args) == 0 {
		return source.DefaultDir
	}
	return args[0]
}

// openPolicy is source.Open, with a guess at what was meant by a directory that does not exist.
func openPolicy(name string) (*source.Directory, error) {
	dir, err := source.Open(name)
	if !errors.Is(err, source.ErrMissing) {
		return dir, err
	}
	here, _ := filepath.Glob("*.hcl") // the patterns are valid
	usual, _ := filepath.Glob(filepath.Join(source.DefaultDir, "*.hcl"))
	switch {
	case name == source.DefaultDir && len(here) > 0:
		return nil, fmt.Errorf(`%w; if the policy is in this directory, name it as "."`, err)
	case len(usual) > 0:
		return nil, fmt.Errorf("%w; name a directory such as %s, and choose a profile with --profile", err, source.DefaultDir)
	}
	return nil, fmt.Errorf("%w; name the policy's directory, or run ccfleet init", err)
}

// loadedPolicy is a policy with its sources, which findings quote.
type loadedPolicy struct {
	*compiler.Policy
	sources []compiler.Source
}

func load(dir *source.Directory, today time.Time) loadedPolicy {
	policy := compiler.Load(dir.Sources, today, compiler.WithFiles(dir.Path, dir.FS))
	if policy.HasAssignments() { // an inventory stays in memory to the end, so the heap must grow less freely
		debug.SetGCPercent(40)
	}
	return loadedPolicy{policy, dir.Sources}
}

func loadPolicy(name string, today time.Time) (loadedPolicy, error) {
	dir, err := openPolicy(name)
	if err != nil {
		return loadedPolicy{}, err
	}
	defer dir.Close()
	return load(dir, today), nil
}

// policyFlags choose what part of a policy to check, and as of when.
type policyFlags struct {
	profiles []string
	asOf     string
}

func (f *policyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.profiles, "profile", nil, "only this `profile` (may be repeated)")
	cmd.Flags().StringVar(&f.asOf, "as-of", "", "judge exceptions' expiry on this `date`, YYYY-MM-DD (default today, UTC)")
}

func (f *policyFlags) today() (time.Time, error) {
	if f.asOf == "" {
		return time.Now(), nil
	}
	day, err := time.Parse(time.DateOnly, f.asOf)
	if err != nil {
		return day, fmt.Errorf("--as-of %q is not a date; write YYYY-MM-DD", f.asOf)
	}
	return day, nil
}

// run returns a command's RunE, which loads the policy that the arguments name and passes it on.
func (f *policyFlags) run(use func(*cobra.Command, loadedPolicy) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		today, err := f.today()
		if err != nil {
			return err
		}
		loaded, err := loadPolicy(policyName(args), today)
		if err != nil {
			return err
		}
		return use(cmd, loaded)
	}
}
