package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	hookFileNotShipped = diag.Define("hook-file-not-shipped", diag.Note)
	shippedFileIgnored = diag.Define("shipped-file-ignored", diag.Warning)
)

// Shipped is a file that a profile installs.
type Shipped struct {
	// Path is absolute, in the system's own spelling.
	Path       string
	Executable bool
	Place      *catalog.Place // nil outside the managed directory
	At         tree.Pos       // where the profile lists or uses it
}

var (
	commandWord  = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s"';&|<>()]+`)
	absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:[/\\])[^$%*]+$`)
	scriptName   = regexp.MustCompile(`(?i)\.(sh|bash|py|js|mjs|cjs|ts|rb|pl|ps1|cmd|bat)$`)
	// systemPrograms are the directories that the operating system's own packages fill.
	systemPrograms = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "c:/windows"}
)

// samePath spells a path so that its spellings on Windows compare equal.
func samePath(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return strings.ToLower(strings.ReplaceAll(path, `\`, "/"))
}

// files holds a profile's hook to the files that the profile ships, and reports whether it found the hook unable to start.
func (c hookCheck) files(hook *tree.Node) (cannotStart bool) {
	command, args := hook.Get("command"), hook.Get("args")
	if c.Existing || c.Scope != catalog.Managed {
		return false
	}
	refuse := func(summary, remedy string) bool {
		c.Add(hookCannotStart, command.Pos, "%s", summary).Key(c.key).
			Detail("The hook does not run, and by default the call goes ahead. %s", remedy)
		return true
	}
	words := append([]string{command.Text}, args.Strings()...)
	if args == nil {
		bare := inQuotes.ReplaceAllString(command.Text, "x")
		if slices.ContainsFunc(c.Shipped, func(s Shipped) bool { return strings.Contains(s.Path, " ") && strings.Contains(bare, s.Path) }) {
			return refuse("the shell splits this file's path at its space", `Put it in quotes, as in "\"${file.NAME.path}\"", or use args.`)
		}
		words = commandWord.FindAllString(command.Text, -1)
	}
	for i, word := range words {
		word = strings.Trim(word, `"'`)
		path := samePath(word)
		shipped := slices.IndexFunc(c.Shipped, func(s Shipped) bool { return samePath(s.Path) == path })
		switch {
		case shipped >= 0 && i == 0 && path[0] == '/' && !c.Shipped[shipped].Executable:
			return refuse("the hook's program is not executable", "Set executable = true in its file block.")
		case shipped >= 0 && i == 0 && path[0] != '/' && args != nil && !strings.HasSuffix(path, ".exe"):
			return refuse("with args, Windows starts only an .exe", `Make powershell.exe the command, with "-File" and the script in args.`)
		case shipped >= 0 || !absolutePath.MatchString(word) || i > 0 && !scriptName.MatchString(word):
		case !slices.ContainsFunc(systemPrograms, func(dir string) bool { return pattern.Within(path, dir) }):
			c.Add(hookFileNotShipped, command.Pos, "the hook needs %s, which the profile does not ship", word).Key(c.key).
				Detail("Something else must put it on every machine, and neither diff nor verify sees it. " +
					"To ship it, declare a file block and write file.NAME.path here.")
		}
	}
	return false
}

// checkShipped reports the shipped files that the settings make the client pass over.
func checkShipped(r *run) {
	for _, file := range r.Shipped {
		if lock := r.view.Ignores(file.Place); lock != nil {
			r.Add(shippedFileIgnored, file.At, "%s makes the client ignore shipped %ss", catalog.KeyPluginsOnly, file.Place.Kind).
				Key(catalog.KeyPluginsOnly).See(lock.Pos, "set here").Detail("Ship each as a skill, which stays.")
		}
	}
}
