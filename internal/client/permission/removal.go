package permission

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

const deepestScript = 4

// removals applies the client's own check on rm, which holds in every mode.
func (s *session) removals(l *line, depth int, inScripts bool) finding {
	for _, p := range l.parts {
		var f finding
		if inScripts {
			f = s.scriptRemovals(p, depth)
		}
		if words := p.command(); removes(words) {
			f = f.or(s.removal(words[1:])).or(s.unresolvedRemoval(l, words[1:]))
		}
		if f.grade > approved {
			f.Part = asWritten(p.words)
			return f
		}
	}
	return finding{}
}

func removes(words []word) bool {
	return len(words) > 0 && (path.Base(words[0].text) == "rm" || path.Base(words[0].text) == "rmdir")
}

// runsScript reports whether the words are a shell, options that end in c, and a script.
func runsScript(words []word) bool {
	return len(words) >= 3 && listed("shells", path.Base(words[0].text)) &&
		strings.HasPrefix(words[1].text, "-") && strings.HasSuffix(words[1].text, "c")
}

// scriptRemovals looks into sh -c, which the client does only for a script that removes something.
func (s *session) scriptRemovals(p part, depth int) finding {
	words := p.innermost()
	if depth >= deepestScript || !runsScript(words) {
		return finding{}
	}
	script, err := readLine(words[2].text, s.place)
	if err != nil {
		return because(notModelled, err.Error())
	}
	if slices.ContainsFunc(script.parts, func(inner part) bool { return removes(inner.innermost()) }) {
		inner := s.restrictParts(script)
		if script.opaque == "" {
			inner = inner.or(s.checkPaths(script))
		}
		if inner.grade == denied {
			inner.grade, inner.Why = critical, "inside a script that removes files, where it only prompts"
			return inner
		}
	}
	return s.removals(script, depth+1, true)
}

// underVariable matches a path that names the root or a child of it if its variable is empty.
var underVariable = regexp.MustCompile(`^\$(\{HOME\}|\(pwd\)|(\w+|\{\w+\}|\(.*\))/(\*|\$\w+|` +
	strings.Join(sets.Of("system-directories"), "|") + `)?)$`)

func (s *session) removal(arguments []word) finding {
	const why = "it removes a critical path"
	dynamic, named := slices.ContainsFunc(arguments, func(w word) bool { return w.dynamic }), s.namesCritical(arguments)
	switch {
	case named && !dynamic, dynamic && slices.ContainsFunc(arguments, func(w word) bool { return underVariable.MatchString(w.text) }):
		return because(critical, why)
	case named:
		return because(protected, why)
	}
	return finding{}
}

// unresolvedRemoval finds a removal that could empty any directory: all of one that the client cannot name, or a command's output.
func (s *session) unresolvedRemoval(l *line, arguments []word) finding {
	recursive := slices.ContainsFunc(arguments, func(w word) bool { return recursiveOption.MatchString(w.text) })
	for _, w := range arguments {
		directory, empties := strings.CutSuffix(strings.TrimRight(w.text, "/"), "/*")
		vague := strings.ContainsAny(directory, "*?[") || strings.Contains("/"+directory+"/", "/../") || strings.HasSuffix(w.text, "/")
		if w.dynamic && recursive && onlySubstitution.MatchString(w.text) ||
			!w.dynamic && empties && (vague || isRelative(directory) && s.routeOf(l).changes > 0) {
			return because(critical, "the client cannot tell which directory it empties")
		}
	}
	return finding{}
}

var (
	recursiveOption  = regexp.MustCompile(`^(-\w*[rR]\w*|--recursive)$`)
	onlySubstitution = regexp.MustCompile("^(?s:\\$\\(.*\\)|`.*`)$")
)

func (s *session) namesCritical(arguments []word) bool {
	return slices.ContainsFunc(arguments, func(w word) bool {
		if w.dynamic || strings.HasPrefix(w.text, "-") || w.text == "" {
			return false
		}
		file := s.place.Resolve(w.text)
		for strings.Trim(path.Base(file), "*") == "" {
			file = path.Dir(file)
		}
		return pattern.Within(s.place.cwd(), file) || file == s.place.Home || path.Dir(file) == "/"
	})
}
