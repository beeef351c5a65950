package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/text"
)

const (
	defaultDir = "profiles"

	maxPolicySize = 64 << 20
)

// policyDir returns the optional DIR argument.
func policyDir(args []string) string {
	if len(args) == 0 {
		return defaultDir
	}
	return args[0]
}

// missingPolicy guesses what was meant by a directory that does not exist.
func missingPolicy(dir string) error {
	here, _ := filepath.Glob("*.hcl") // the patterns are valid
	usual, _ := filepath.Glob(filepath.Join(defaultDir, "*.hcl"))
	switch {
	case dir == defaultDir && len(here) > 0:
		return fmt.Errorf(`%s does not exist; if the policy is in this directory, name it as "."`, dir)
	case len(usual) > 0:
		return fmt.Errorf("%s does not exist; name a directory such as %s, and choose a profile with --profile", dir, defaultDir)
	}
	return fmt.Errorf("%s does not exist; name the policy's directory, or run ccfleet init", dir)
}

// readPolicy reads every .hcl file under dir, which may also be one such file or a stream.
func readPolicy(dir string) ([]compiler.Source, error) {
	if text.IsStream(dir) {
		file, err := text.ReadNamed(dir)
		return []compiler.Source{compiler.Source(file)}, err
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, missingPolicy(dir)
	}
	finder := sourceFinder{visited: map[string]string{}}
	if err := finder.add(filepath.Clean(dir)); err != nil {
		return nil, err
	}
	if len(finder.paths) == 0 {
		return nil, fmt.Errorf("%s holds no .hcl files; ccfleet init writes starter profiles", dir)
	}
	return parallel.Try(finder.paths, readSource)
}

func isHCLName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".hcl") }

type sourceFinder struct {
	paths   []string
	size    int64
	visited map[string]string // the path by which each real directory was reached
}

// add follows links, since skipping a linked file could skip a floor. Names that start
// with a dot belong to other tools, such as editors' locks and .terraform.lock.hcl.
func (f *sourceFinder) add(path string) error {
	info, err := os.Stat(path)
	isHCL := isHCLName(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isHCL:
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return f.addDirectory(path)
	case isHCL:
		f.paths = append(f.paths, path)
		if f.size += min(info.Size(), text.MaxRead); f.size > maxPolicySize {
			return fmt.Errorf("the .hcl files come to more than %d MiB, at %s", maxPolicySize>>20, path)
		}
	}
	return nil
}

func (f *sourceFinder) addDirectory(dir string) error {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return err
	}
	if first, seen := f.visited[resolved]; seen {
		return fmt.Errorf("%s and %s are one directory, through a symbolic link or a loop of them; remove the link", first, dir)
	}
	f.visited[resolved] = dir
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name(), ".") {
			err = f.add(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

func readSource(path string) (compiler.Source, error) {
	file, err := text.ReadFile(path)
	return compiler.Source(file), err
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

func (f *policyFlags) options() (compiler.Options, error) {
	options := compiler.Options{Today: time.Now(), Profiles: f.profiles}
	if f.asOf != "" {
		var err error
		if options.Today, err = time.Parse(time.DateOnly, f.asOf); err != nil {
			return options, fmt.Errorf("--as-of %q is not a date; write YYYY-MM-DD", f.asOf)
		}
	}
	return options, nil
}

// read returns the policy that the arguments name.
func (f *policyFlags) read(args []string) ([]compiler.Source, compiler.Options, error) {
	options, err := f.options()
	if err != nil {
		return nil, options, err
	}
	sources, err := readPolicy(policyDir(args))
	options.ReadFiles = filesIn(policyDir(args))
	return sources, options, err
}
