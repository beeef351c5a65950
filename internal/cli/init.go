package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/scaffold"
	"github.com/ccfleet/ccfleet/internal/source"
	"github.com/ccfleet/ccfleet/internal/text"
)

func initCommand() *cobra.Command {
	var (
		service choice
		upgrade bool
	)
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write the starter profiles and a repository, or upgrade their library",
		Long: `Write the starters and their approved fragments into DIR (default "profiles"). If any exists, nothing is written.

With --ci, also write code owners, .gitignore and workflows for review, expiry and release: beside DIR,
or at the top of the checkout that holds it. If DIR has a policy already, only those are written.`,
		Example: "  ccfleet init && ccfleet compile\n  ccfleet init --ci github\n  ccfleet init --upgrade",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := policyName(args)
			switch {
			case dir == "" || source.IsRevision(dir) || text.IsStream(dir) || !utf8.ValidString(dir):
				return fmt.Errorf("init writes a directory, and %q does not name one", dir)
			case upgrade:
				return upgradeLibrary(cmd, dir)
			}
			return scaffoldPolicy(cmd, dir, service.value)
		},
	}
	service.register(cmd, "ci", "", "also write a repository's files for this service", "github", "gitlab")
	cmd.Flags().BoolVar(&upgrade, "upgrade", false, "bring approved/library/ up to this release, but for any file that you have edited")
	cmd.MarkFlagsMutuallyExclusive("ci", "upgrade")
	return cmd
}

func scaffoldPolicy(cmd *cobra.Command, dir, service string) error {
	files := scaffold.Starters(dir)
	next := "ccfleet compile"
	if cmd.Flags().NArg() > 0 {
		word, _ := syntax.Quote(dir, syntax.LangBash) // only a null byte fails
		next += " " + word
	}
	steps := []string{"Replace the example names in base.hcl and approved/company.hcl, then run: " + next}
	if service != "" {
		if own, err := loadPolicy(dir, time.Time{}); err == nil && len(own.Profiles()) > 0 {
			files, steps = nil, []string{dir + " has a policy already, which was not changed."}
		}
		around, additions, err := scaffold.Repository(service, dir, cmd.Root().Version)
		if err != nil {
			return err
		}
		files = append(files, around...)
		steps = slices.Concat(additions, steps, []string{"Name your own team in CODEOWNERS, and require its approval of each merge."})
	}
	var names []string
	for _, file := range files {
		if _, err := os.Lstat(file.Path); err == nil {
			return fmt.Errorf("%s exists, and init never overwrites; nothing was written", file.Path)
		}
		names = append(names, file.Path)
	}
	if err := atomicfile.Create(files); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	return say(cmd, "Wrote "+strings.Join(names, ", ")+".\n"+strings.Join(steps, "\n"))
}

// upgradeLibrary changes nothing if the policy would gain an error, as it would for a local that it lacks or a fragment that is gone.
func upgradeLibrary(cmd *cobra.Command, name string) error {
	dir, err := openPolicy(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	upgrade, err := scaffold.PlanUpgrade(dir.Path, dir.Sources)
	if err != nil {
		return err
	}
	errorsOf := func(sources []compiler.Source) diag.List {
		_, findings, _ := compiler.Load(sources, time.Time{}, compiler.WithFiles(dir.Path, dir.FS)).Validate() // it names no profile
		return diag.List(findings).Errors()
	}
	before, after := errorsOf(dir.Sources), errorsOf(upgrade.Sources)
	isNew := func(d result.Diagnostic) bool {
		return !slices.ContainsFunc(before, func(old result.Diagnostic) bool { return old.Summary == d.Summary })
	}
	var lines []string
	for _, path := range upgrade.Edited {
		lines = append(lines, path+" was edited or added, and is left alone. To take ccfleet's instead, move it away and upgrade again.")
	}
	closing := "The library is up to date, but for any file named above. To see the effect, run ccfleet diff."
	if slices.ContainsFunc(after, isNew) {
		upgrade.Write, upgrade.Remove = nil, nil
		closing = "Nothing was changed, since the new library would give the errors above. Mend them and upgrade again."
	}
	if slices.ContainsFunc(after, func(d result.Diagnostic) bool { return strings.HasPrefix(d.Summary, "unknown local") }) {
		closing += "\nA local that the library needs belongs in approved/company.hcl. A new ccfleet init has an example of each."
	}
	for _, file := range upgrade.Write {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file.Path), 0o755), atomicfile.Write(file.Path, file.Data, 0o644)); err != nil {
			return err
		}
		lines = append(lines, "Wrote "+file.Path+".")
	}
	for _, path := range upgrade.Remove {
		if err := os.Remove(path); err != nil {
			return err
		}
		lines = append(lines, "Removed "+path+", which the library no longer has.")
	}
	return failIf(len(after) > 0, errors.Join(say(cmd, strings.Join(lines, "\n")),
		terminal(cmd.ErrOrStderr(), upgrade.Sources).Write(cmd.ErrOrStderr(), after), say(cmd, closing)))
}
