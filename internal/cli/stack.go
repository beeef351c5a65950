package cli

import (
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/render"
	"github.com/ccfleet/ccfleet/internal/text"
)

// stackFlags name the settings files that one client reads together.
type stackFlags struct {
	managed              []string
	user, project, local string
}

func (f *stackFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.managed, "managed", nil,
		"managed settings: a `file` or its directory, with the drop-ins beside it (repeat to add drop-ins)")
	cmd.Flags().StringVar(&f.user, "user", "", "user settings `file`, as ~/.claude/settings.json")
	cmd.Flags().StringVar(&f.project, "project", "", "project settings `file`, as .claude/settings.json")
	cmd.Flags().StringVar(&f.local, "local", "", "local settings `file`, as .claude/settings.local.json")
}

// given reports whether any of the flags was used.
func (f *stackFlags) given() bool { return len(f.managed) > 0 || f.user+f.project+f.local != "" }

func (f *stackFlags) names() []string {
	return append([]string{f.user, f.project, f.local}, f.managed...)
}

// find returns the files, each managed one followed by its drop-ins.
func (f *stackFlags) find() ([]settingsfile.Found, error) {
	files, err := settingsfile.Managed(f.managed)
	for _, file := range []settingsfile.Found{
		{Path: f.user, Scope: catalog.User}, {Path: f.project, Scope: catalog.Project}, {Path: f.local, Scope: catalog.Local},
	} {
		if file.Path != "" {
			files = append(files, file)
		}
	}
	return files, err
}

func (f *stackFlags) read() ([]compiler.SettingsFile, error) {
	found, err := f.find()
	if err != nil {
		return nil, err
	}
	return readSettings(found, f.names())
}

// scopeFlag gives named files their scope.
type scopeFlag struct{ choice }

func (f *scopeFlag) register(cmd *cobra.Command) {
	f.choice.register(cmd, "scope", "", "the files' scope (default: what each path implies)", "managed", "user", "project", "local")
}

func (f *scopeFlag) finder(cmd *cobra.Command) settingsfile.Finder {
	return settingsfile.Finder{
		Scope: catalog.Scope(f.value),
		Assumed: func(path string) {
			cmd.PrintErrf("Reading %s as managed settings; --scope says otherwise.\n", render.Printable(text.ShownName(path)))
		},
		PassedOver: func(path, why string) { cmd.PrintErrf("Passing over %s: %s.\n", render.Printable(path), why) },
	}
}

// readSettings reads the files. It reads a pipe only if the person named it, since one that a search found may never be written to.
func readSettings(found []settingsfile.Found, named []string) ([]compiler.SettingsFile, error) {
	files := make([]compiler.SettingsFile, len(found))
	for i, file := range found {
		read := text.ReadFile
		isFile := func(name string) bool { return filepath.Clean(name) == filepath.Clean(file.Path) }
		if text.IsStream(file.Path) && slices.ContainsFunc(named, isFile) {
			read = text.ReadNamed
		}
		saved, err := read(file.Path)
		if err != nil {
			return nil, err
		}
		files[i] = compiler.SettingsFile{Source: saved, Scope: string(file.Scope)}
	}
	return files, nil
}

// sourcesOf returns the files without their scopes, for printing findings.
func sourcesOf(files []compiler.SettingsFile) []compiler.Source {
	return lists.Map(files, func(file compiler.SettingsFile) compiler.Source { return file.Source })
}
