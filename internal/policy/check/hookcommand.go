package check

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/shell"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	hookCannotStart   = diag.Define("hook-cannot-start", diag.Warning)
	hookUnsetVariable = diag.Define("hook-unset-variable", diag.Warning)
	hookUnquotedPath  = diag.Define("hook-unquoted-path", diag.Warning)
)

var (
	bareBackslashPath = regexp.MustCompile(`(^|\s)([A-Za-z]:|\.|%\w+%)\\\w`)
	inQuotes          = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	relativeProgram   = regexp.MustCompile(`^(?:(?:\S*/)?(?:bash|sh|zsh|node|python[\d.]*|ruby|perl|pwsh|bun|deno run|uv run)` +
		`(?: -[^ce\s]\S*)* )?["']?([\w.][\w.-]*(?:/[\w.-]+)+|[\w-]+\.(?:sh|py|js|mjs|ts|rb|ps1))["']?(?:\s|$)`)
	needsShell = regexp.MustCompile(`^~|\$[A-Za-z_]| -|^\w+ `)
	// pathForShell is an argument that is one path, which only a shell would complete.
	pathForShell = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\}|\$` + catalog.EnvProjectDir + `)/\S*$`)
	// unexpandedProgram is a program, or its script, below a root that quotes keep from being expanded.
	unexpandedProgram = regexp.MustCompile(`^(\w+ )?('\$\{?(HOME|` + catalog.EnvProjectDir + `)\b|["']~/)`)
)

// start reports a command that the client may fail to launch.
func (c hookCheck) start() {
	command, args := c.Command(), c.Get("args")
	direct, powerShell := args != nil, c.Get("shell").Str() == "powershell"
	switch relative := relativeProgram.FindStringSubmatch(strings.Join(c.Words(), " ")); {
	case direct && needsShell.MatchString(command.Text):
		c.cannotStart("with args, the command is one program's path and no shell reads it",
			"Give an absolute path, and move the arguments to args.")
	case len(args.Entries()) > 0 && pathForShell.MatchString(args.Items[0].Text):
		c.cannotStart("with args, no shell expands the script's path",
			"Give an absolute path or, outside managed settings, one below %s, with the braces.", c.projectPlaceholder())
	case !direct && powerShell && strings.Contains(command.Text, "$"+catalog.EnvProjectDir):
		c.cannotStart("PowerShell takes $"+catalog.EnvProjectDir+" for a variable of its own", "Write $env:%s.", catalog.EnvProjectDir)
	case !direct && !powerShell && unexpandedProgram.MatchString(command.Text):
		c.cannotStart("the quotes keep the shell from expanding this path", `Use double quotes, and $HOME for "~".`)
	case !direct && !powerShell && bareBackslashPath.MatchString(inQuotes.ReplaceAllString(command.Text, "x")):
		c.cannotStart("Git Bash strips the backslashes from this path",
			"Write %q, or use the args form.", strings.ReplaceAll(command.Text, `\`, "/"))
	case relative != nil && c.scope == catalog.Managed:
		c.cannotStart("the hook's program is found from the working directory",
			"A repository can also supply a program of its own there. Give an absolute path.")
	case relative != nil && direct:
		c.cannotStart("the hook's program is not found after a cd", "Write %s/%s, or an absolute path.",
			c.projectPlaceholder(), strings.TrimPrefix(relative[1], "./"))
	case relative != nil:
		c.cannotStart("the hook's program is not found after a cd", `Write \"$%s\"/%s, with the quotes, or an absolute path.`,
			catalog.EnvProjectDir, strings.TrimPrefix(relative[1], "./"))
	case !direct && !powerShell:
		c.unquoted()
	}
}

func (c hookCheck) cannotStart(summary, remedy string, args ...any) {
	c.add(hookCannotStart, c.Command(), "%s", summary).Detail("The hook does not run, and by default the call goes ahead. "+remedy, args...)
}

// projectPlaceholder spells the project's directory for a hook with args, as the author's file needs it.
func (c hookCheck) projectPlaceholder() string {
	if c.Existing {
		return "${" + catalog.EnvProjectDir + "}"
	}
	return "$${" + catalog.EnvProjectDir + "}"
}

// unquoted reports the project's directory where the shell splits it into words.
func (c hookCheck) unquoted() {
	if !strings.Contains(c.Command().Text, catalog.EnvProjectDir) {
		return
	}
	script, err := shell.Parse(c.Command().Text)
	if err != nil {
		return // it may be for another shell
	}
	splits := func(word *syntax.Word) bool {
		return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			expansion, ok := part.(*syntax.ParamExp)
			return ok && expansion.Param != nil && expansion.Param.Value == catalog.EnvProjectDir
		})
	}
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok && slices.ContainsFunc(call.Args, splits) {
			c.add(hookUnquotedPath, c.Command(), "$%s is not in quotes", catalog.EnvProjectDir).
				Detail(`Where a project's path has a space, the shell splits it and the hook fails. Write \"$%s\".`, catalog.EnvProjectDir).
				LowerIf(!c.failsOpen(), diag.Note)
			return
		}
	}
}

var (
	// variableRead finds a variable as shells, JavaScript and Python read one, with any default that follows it.
	variableRead = regexp.MustCompile(`(?:\$\{?(?:env:)?|process\.env\.|environ(?:\.get\(|\[)\\?["'])([A-Za-z_]\w*)(:?[-=][^}\s]+\})?`)
	loadsOthers  = regexp.MustCompile(`(^|[;&|]\s*)(source|eval|\.) `)
	placeholder  = regexp.MustCompile(`\{\{\s*(tool|file)[\w.]*\s*\}\}|\$\{tool\.[\w.]+\}`)
)

// variables reports a command that looks for its input where the client puts none.
func (c hookCheck) variables() {
	line := strings.Join(c.Words(), " ")
	if found := placeholder.FindString(line); found != "" {
		c.add(hookUnsetVariable, c.Command(), "the client fills in no %s", found).Detail("%s", catalog.UnsetForHook("TOOL_INPUT", c.Event))
		return
	}
	// A name that also appears without "$" is one that the command sets itself.
	rest := variableRead.ReplaceAllString(line, "")
	var names []string
	var remedy string
	for _, read := range variableRead.FindAllStringSubmatch(line, text.MostHints) {
		name, instead := read[1], catalog.UnsetForHook(read[1], c.Event)
		if instead == "" || read[2] != "" || c.view.Env().Get(name) != nil || slices.Contains(names, "$"+name) ||
			regexp.MustCompile(`(^|[^\w.-])`+name+`\b`).MatchString(rest) || remedy != "" && instead != remedy {
			continue
		}
		names, remedy = append(names, "$"+name), instead
	}
	if names != nil && !loadsOthers.MatchString(line) {
		c.add(hookUnsetVariable, c.Command(), "the client does not set %s for this hook", text.Series(names, "or")).Detail("%s", remedy)
	}
}

// headers reports a variable in an HTTP hook's header that the hook does not list.
func (c hookCheck) headers() {
	for _, header := range c.Get("headers").Members() {
		read := variableRead.FindStringSubmatch(header.Value.Str())
		if read != nil && read[1] == strings.ToUpper(read[1]) && c.Variables().Find(read[1]) == nil {
			c.add(hookUnsetVariable, header.Value, "the client leaves $%s empty in this header", read[1]).
				Detail("It fills in only the variables that the hook lists. Add %q to its allowedEnvVars.", read[1])
		}
	}
}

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

// shippedPaths indexes the shipped files for the checks on hooks.
type shippedPaths struct {
	executable map[string]bool // has every file, by samePath
	spaced     []string
}

func pathsOf(files []Shipped) shippedPaths {
	paths := shippedPaths{executable: map[string]bool{}}
	for _, file := range files {
		if paths.executable[samePath(file.Path)] = file.Executable; strings.Contains(file.Path, " ") {
			paths.spaced = append(paths.spaced, file.Path)
		}
	}
	return paths
}

// samePath spells a path so that its spellings on Windows compare equal.
func samePath(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return strings.ToLower(strings.ReplaceAll(path, `\`, "/"))
}

// files checks a profile's hook against the files that the profile ships, and reports whether the hook cannot start.
func (c hookCheck) files() (cannotStart bool) {
	if c.Existing || c.scope != catalog.Managed {
		return false
	}
	refuse := func(summary, remedy string) bool {
		c.cannotStart(summary, "%s", remedy)
		return true
	}
	command, args, words := c.Command(), c.Get("args"), c.Words()
	if args == nil {
		bare := inQuotes.ReplaceAllString(command.Text, "x")
		if slices.ContainsFunc(c.shipped.spaced, func(path string) bool { return strings.Contains(bare, path) }) {
			return refuse("the shell splits this file's path at its space", `Put it in quotes, as in "\"${file.NAME.path}\"", or use args.`)
		}
		words = commandWord.FindAllString(command.Text, -1)
	}
	for i, word := range words {
		word = strings.Trim(word, `"'`)
		path := samePath(word)
		executable, shipped := c.shipped.executable[path]
		switch {
		case shipped && i == 0 && path[0] == '/' && !executable:
			return refuse("the hook's program is not executable", "Set executable = true in its file block.")
		case shipped && i == 0 && path[0] != '/' && args != nil && !strings.HasSuffix(path, ".exe"):
			return refuse("with args, Windows starts only an .exe", `Make powershell.exe the command, with "-File" and the script in args.`)
		case c.Remedy() != nil: // the guard comes with the programs
		case shipped || !absolutePath.MatchString(word) || i > 0 && !scriptName.MatchString(word):
		case !slices.ContainsFunc(systemPrograms, func(dir string) bool { return pattern.Within(path, dir) }):
			c.add(hookFileNotShipped, c.Command(), "the hook needs %s, which the profile does not ship", word).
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
