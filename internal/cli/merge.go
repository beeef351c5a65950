package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/atomicfile"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

// userMerge is one run of merge-user, and what --format json prints of it.
type userMerge struct {
	File        string    `json:"file"`
	Changed     bool      `json:"changed"` // or would be, in a dry run
	Backup      string    `json:"backup"`
	Diagnostics diag.List `json:"diagnostics"`

	dryRun, overwrite bool
	own               compiler.Source
	merged            []byte
}

func mergeUserCommand() *cobra.Command {
	var (
		output findingFlags
		merge  userMerge
	)
	cmd := &cobra.Command{
		Use:   "merge-user SNIPPET",
		Short: "Merge a snippet into a person's settings, losing nothing",
		Long: `Merge SNIPPET, a profile's user-settings.json or "-" for standard input, into a
person's settings file.

Keys and list entries that the file lacks are added. Everything that it has stays, in
its order; where both set one value, the person's stays unless --overwrite is given.
The old file is kept as a backup beside it. A file that does not parse is left alone.`,
		Example: `  ccfleet merge-user dist/team/user-settings.json --dry-run
  ccfleet merge-user dist/team/user-settings.json
  ccfleet merge-user dist/team/user-settings.json --into /home/dev/.claude/settings.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := text.ReadNamed(args[0])
			if err != nil {
				return err
			}
			snippet := compiler.Source(file)
			if err := merge.run(snippet, output.fails); err != nil {
				return fmt.Errorf("%s: %w", merge.File, err)
			}
			if output.format.value != "json" {
				return output.report(cmd, []compiler.Source{snippet, merge.own}, merge.Diagnostics, merge.outcome())
			}
			return reportJSON(cmd, merge, output.fails(merge.Diagnostics))
		},
	}
	output.register(cmd)
	cmd.Flags().StringVar(&merge.File, "into", "",
		"the settings `file` (default ~/.claude/settings.json, or the one in $CLAUDE_CONFIG_DIR)")
	cmd.Flags().BoolVar(&merge.dryRun, "dry-run", false, "show the change, and write nothing")
	cmd.Flags().BoolVar(&merge.overwrite, "overwrite", false, "where both set one value, take the snippet's")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("into") {
			merge.File, err = settingsfile.UserPath()
		} else if merge.File == "" { // an unset variable in a script must not select the caller's own file
			err = errors.New("--into is empty; name a file, or leave the flag out")
		} else if text.IsStream(merge.File) {
			err = errors.New("--into takes a file to rewrite, and cannot be standard input or a pipe")
		}
		return err
	}
	return cmd
}

func (m *userMerge) run(snippet compiler.Source, fails func(diag.List) bool) error {
	path, err := actAsOwner(m.File)
	if err != nil {
		return err
	}
	// The client, or another merge, may save the file at any moment. The merge then starts again from what it saved.
	for range 10 {
		own, err := readSource(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		m.own = compiler.Source{Path: filepath.ToSlash(m.File), Data: own.Data}
		m.merged, m.Diagnostics = compiler.MergeUser(snippet, m.own, m.overwrite)
		if m.Changed = !fails(m.Diagnostics) && !bytes.Equal(m.merged, own.Data); !m.Changed || m.dryRun {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		backup, err := atomicfile.Update(path, own.Data, m.merged, 0o600)
		if backup != "" {
			m.Backup = filepath.Join(filepath.Dir(m.File), filepath.Base(backup))
		}
		if !errors.Is(err, atomicfile.ErrChanged) {
			return err
		}
	}
	return atomicfile.ErrChanged
}

func (m *userMerge) outcome() string {
	outcome := "Merged the snippet into " + m.File + "."
	switch {
	case !m.Changed:
		outcome = m.File + " needs no change."
	case m.dryRun:
		outcome = string(diff.Diff(m.File, text.Decode(m.own.Data), m.File+" (merged)", text.Decode(m.merged))) + "Nothing was written."
	case m.Backup != "":
		outcome += " The old file is " + m.Backup + "."
	}
	return render.PrintableLines(outcome)
}
