package guard

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

func (s *scope) git(c command) string {
	global := parseOptions(c.args, words("git-value"), leading)
	subcommand, args := first(global.operands), after(1, global.operands)
	if global.has("--help", "--version") || first(args) == "--help" || first(args) == "-h" {
		return unknown
	}
	valued := words("git-other-value")
	switch subcommand {
	case "stash":
		valued = []string{"-m", "--message"}
	case "push":
		valued = words("git-push-value")
	}
	a := parseOptions(args, valued, anywhere)
	inProject := !global.has("-C") && s.project != "" && pattern.Within(s.cwd, s.project)
	listsChanged := subcommand == "diff" && a.has("--name-only") || subcommand == "ls-files" && a.has("-m", "--modified")
	pushes := subcommand == "push" && !a.has("-n", "--dry-run", "--help")
	if pushes && deletesRefs(a) {
		s.report(remoteDestroy)
	}
	switch {
	case pushes && forces(a, global.values("-c")):
		s.report(forcePush)
	case s.discards(subcommand, a, global.values("-c")):
		s.report(gitDiscard)
	case subcommand == "rev-parse" && a.has("--show-toplevel") && inProject:
		return s.project + "\n"
	case len(a.operands) == 0 && listsChanged:
		return "*\n" // every file that has work to lose
	}
	for _, script := range gitScripts(subcommand, args, global.values("-c")) {
		s.process().runPOSIX(script, "")
	}
	return unknown + "\n"
}

// forces leaves out --force-with-lease, which overwrites only commits that the pusher has seen.
func forces(push arguments, settings []string) bool {
	return push.has("-f", "--force", "--mirror") ||
		slices.ContainsFunc(settings, func(setting string) bool { return strings.Contains(setting, ".push=+") }) ||
		slices.ContainsFunc(push.operands, func(ref string) bool { return strings.HasPrefix(ref, "+") })
}

func deletesRefs(push arguments) bool {
	hasNoSource := func(ref string) bool {
		return len(ref) > len("+:") && strings.HasPrefix(strings.TrimPrefix(ref, "+"), ":")
	}
	return push.has("-d", "--delete", "--mirror", "--prune") || slices.ContainsFunc(push.operands, hasNoSource)
}

func (s *scope) discards(subcommand string, a arguments, settings []string) bool {
	switch subcommand {
	case "reset":
		return a.has("--hard")
	case "clean":
		unforced := slices.ContainsFunc(settings, func(setting string) bool {
			return strings.EqualFold(setting, "clean.requireForce=false")
		})
		return (unforced || a.has("-f", "--force")) && !a.has("-n", "--dry-run", "-i", "--interactive")
	case "checkout":
		forcesBranch := a.has("-f", "--force") && (len(a.operands) < 2 || a.has("-b", "-B"))
		return !a.has("-p", "--patch") && (forcesBranch || slices.ContainsFunc(a.operands, s.isWholeTree))
	case "switch":
		return a.has("-f", "--force", "--discard-changes")
	case "restore":
		inWorktree := a.has("-W", "--worktree") || !a.has("-S", "--staged")
		return inWorktree && !a.has("-p", "--patch") && slices.ContainsFunc(a.operands, s.isWholeTree)
	case "rm":
		return a.has("-f", "--force") && !a.has("--cached", "-n", "--dry-run") && slices.ContainsFunc(a.operands, func(spec string) bool {
			return !isUnknown(spec) && isEverything(spec)
		})
	case "stash":
		return first(a.operands) == "drop" || first(a.operands) == "clear"
	case "worktree":
		return first(a.operands) == "remove" && a.has("-f", "--force") && !a.has("-h", "--help")
	case "read-tree":
		return a.has("--reset") && a.has("-u") && !a.has("-n", "--dry-run")
	case "checkout-index":
		return a.has("-f", "--force") && a.has("-a", "--all") && !a.has("--prefix")
	}
	return false
}

// isWholeTree reports whether a pathspec is visibly a directory, and not single files or a branch.
func (s *scope) isWholeTree(spec string) bool {
	spec = strings.TrimPrefix(spec, ":(top)")
	last := spec[strings.LastIndexAny(spec, `/\`)+1:]
	return spec == ":" || strings.Trim(last, ".*") == "" || !isUnknown(s.cwd) && pattern.Within(s.cwd, s.resolve(spec))
}

// gitScripts returns the shell text that a git command runs.
func gitScripts(subcommand string, args, settings []string) []string {
	for _, setting := range settings {
		if expansion, found := strings.CutPrefix(setting, "alias."+subcommand+"="); found {
			return []string{strings.TrimPrefix("git "+expansion, "git !") + " " + strings.Join(args, " ")}
		}
	}
	rest := parseOptions(args, nil, leading).operands
	switch {
	case subcommand == "submodule" && first(rest) == "foreach" || subcommand == "bisect" && first(rest) == "run":
		return []string{strings.Join(parseOptions(rest[1:], nil, leading).operands, " ")}
	case subcommand == "rebase":
		return parseOptions(args, []string{"-x", "--exec"}, anywhere).values("-x", "--exec")
	}
	return nil
}
