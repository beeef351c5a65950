package check

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/shell"
)

var (
	hookNeedsBash   = diag.Define("hook-needs-bash", diag.Warning)
	hookReplaceable = diag.Define("hook-replaceable", diag.Warning)
)

// hookScript is shell text that a hook runs.
type hookScript struct {
	hookCheck
	text  string
	depth int // of shells inside shells
}

// script checks what a hook's command does.
func (c hookCheck) script() {
	switch s := (hookScript{c, c.Command().Text, 0}); {
	case c.Get("args") != nil:
		s.program(c.Words())
	case c.Get("shell").Str() == "powershell":
		s.program(commandWord.FindAllString(s.text, -1))
	default:
		s.read("sh")
	}
}

func (s hookScript) read(shellName string) {
	const mostDepth, longest = 3, 16 << 10
	file, err := shell.Parse(s.text)
	if err != nil || s.depth > mostDepth || len(s.text) > longest {
		return // it may be for another shell, and a long one would be slow to search
	}
	needsBash := shellName == "sh" && slices.Contains(s.systems(), catalog.Linux)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			s.program(s.words(call))
		}
		if feature := s.onlyInBash(node); needsBash && feature != "" {
			needsBash = false
			isPersonal := s.scope == catalog.User || s.scope == catalog.Local // its one machine may be a Mac
			s.add(hookNeedsBash, s.Command(), "the hook runs under /bin/sh, which may not have %s", feature).
				Detail(`On Debian and Ubuntu it has not, whatever "shell" says, so a test comes out false or the hook fails. `+
					`Make bash the command, with "-c" and the text in args.`).LowerIf(isPersonal && !s.Decides(), diag.Note)
		}
	}
	s.reads(file)
	s.prints(file)
}

// words returns a call's words without their quotes, and with expansions as they are written.
func (s hookScript) words(call *syntax.CallExpr) []string {
	asWritten := func(part syntax.WordPart, _ bool) string { return shell.Source(s.text, part) }
	return lists.Map(call.Args, func(word *syntax.Word) string { return shell.Unquote(word, asWritten) })
}

// onlyInBash names the syntax that a node uses and a POSIX shell lacks, or returns "".
func (s hookScript) onlyInBash(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.ProcSubst:
		return fmt.Sprintf("%.2s", shell.Source(s.text, n))
	case *syntax.ArrayExpr:
		return "arrays"
	case *syntax.Redirect:
		return map[syntax.RedirOperator]string{syntax.WordHdoc: "<<<", syntax.RdrAll: "&>", syntax.AppAll: "&>>"}[n.Op]
	case *syntax.CallExpr:
		if found := bashCommand.FindStringSubmatch(strings.Join(s.words(n), " ")); found != nil {
			return found[1] + found[2] + found[3]
		}
	case *syntax.SglQuoted, *syntax.FuncDecl, *syntax.DeclClause, *syntax.ParamExp:
		return bashSpelling.FindString(shell.Source(s.text, n))
	}
	return ""
}

var (
	bashCommand  = regexp.MustCompile(`^(source|shopt|mapfile|readarray) |^(?:\[|test) .* (==) |^set .*(pipefail)`)
	bashSpelling = regexp.MustCompile(`^(\$'|function\b|declare|typeset|\$\{(!|\w+([/,^\[]|: ?\d|: -)))`)
	runsScripts  = regexp.MustCompile(`^((ba|z)?sh|node|python[\d.]*|ruby|perl|pwsh|powershell|bun|deno|uv|env|exec|source|\.)(\.exe)?$`)
	// ownPlace is a path that the person, or a repository, can write.
	ownPlace = regexp.MustCompile(`^(?i:~|\$\{?(env:)?(HOME|USERPROFILE|(LOCAL)?APPDATA|TMPDIR|CLAUDE_(CONFIG|PROJECT)_DIR` +
		`)\b[^/\\]*|%(USERPROFILE|(LOCAL)?APPDATA)%|/home|/Users|(/var)?/tmp|[a-z]:[/\\]Users)[/\\]`)
)

// program checks the program that some words start, and the script that it is given.
func (s hookScript) program(words []string) {
	for i, word := range words {
		word = strings.Trim(word, `"'`)
		name := path.Base(strings.ReplaceAll(word, `\`, "/"))
		switch {
		case s.scope == catalog.Managed && ownPlace.MatchString(word):
			s.add(hookReplaceable, s.Command(), "the person can replace this hook's program").
				Detail("A managed hook then does whatever they, or a repository, put at %s, and onFailure does not notice. "+
					"Install it where only an administrator writes.", word)
			return
		case i > 0 && i+1 < len(words) && strings.HasPrefix(word, "-") && strings.HasSuffix(word, "c"):
			if shellName := path.Base(words[0]); slices.Contains([]string{"sh", "bash", "zsh"}, shellName) {
				hookScript{s.hookCheck, words[i+1], s.depth + 1}.read(shellName)
			}
			return
		case !runsScripts.MatchString(name) && (i == 0 || word != "run" && !strings.HasPrefix(word, "-")):
			return
		}
	}
}
