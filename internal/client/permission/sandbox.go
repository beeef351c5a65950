package permission

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/pattern"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const leavesSandbox = "dangerouslyDisableSandbox"

// escapes reports whether the call asks to run outside the sandbox, and may.
func (s *session) escapes() bool {
	return s.Sandbox().On() && s.call.flag(leavesSandbox) && s.Sandbox().MayLeave()
}

// confined reports whether the line would run in the sandbox.
func (p *Evaluator) confined(l *line) bool { return p.Sandbox().On() && !p.excluded(l) }

// sandboxApproves reports whether the line would run in the sandbox and need no approval there.
func (s *session) sandboxApproves(l *line) bool {
	modeOverrules := s.classifies || s.mode == catalog.Plan
	setsVariables := l.assigns || l.captures || l.loops
	if !s.Sandbox().Approves() || modeOverrules || l.invalid || l.distrusted || setsVariables || s.excluded(l) {
		return false
	}
	expands := l.has(part.expands)
	return !l.has(func(p part) bool {
		removesUnseenFiles := removes(p.command()) && (expands || l.has(s.leavesProject))
		// Beside an expansion, the client does not look at the variables in front of a command.
		setsRiskyVariable := !expands && (p.setsUnknownVariable() || p.mightAssign() && !s.approvesStage(l, p.stage))
		doubted := p.doubt() != "" && p.program() != "sed" || (p.program() == "jq" || p.program() == "awk") && p.expands()
		return doubted || setsRiskyVariable || removesUnseenFiles
	})
}

func (p part) expands() bool {
	return slices.ContainsFunc(p.words, func(w word) bool { return w.dynamic })
}

// mightAssign reports whether an argument could set a variable that the client does not know to be harmless.
func (p part) mightAssign() bool {
	return slices.ContainsFunc(p.words[p.assigned:], func(w word) bool {
		text := w.text
		if w.document {
			text, _, _ = strings.Cut(w.raw, "$(")
		}
		name, _, found := strings.Cut(text, "=")
		return found && !strings.HasPrefix(name, "-") && !listed("variables", name)
	})
}

// approvesStage reports whether a stage of a pipeline, which the client decides apart, does without the sandbox's approval.
func (s *session) approvesStage(l *line, stage int) bool {
	return l.piped && !l.has(func(p part) bool {
		return p.stage == stage && s.approvePart(l, p).or(s.partPaths(p, s.routeOf(l))).grade != approved
	})
}

// excluded reports whether sandbox.excludedCommands lets the line run unconfined, which takes every part.
func (p *Evaluator) excluded(l *line) bool {
	staysInside := func(each part) bool { return !slices.ContainsFunc(p.exclusions, each.exclusionSpellings().match) }
	return len(p.exclusions) > 0 && len(l.parts) > 0 && l.doubts() == "" && !l.has(staysInside)
}

// Confined is a simple command that would run in the sandbox.
type Confined struct {
	// Words are its program and arguments, without wrappers. One that only a run could tell is empty.
	Words []string
	// Reads and Writes are the absolute paths that it certainly names.
	Reads, Writes []string
}

// Confined returns the commands of a call, or none unless it would run in the sandbox.
func (p *Evaluator) Confined(call Call) (commands []Confined) {
	if call.Tool != "Bash" {
		return nil
	}
	s := &session{Request: p.Request(call)}
	l, err := s.parsed()
	if err != nil || l.invalid || !p.confined(l) || s.escapes() {
		return nil
	}
	moves := l.has(changesDirectory)
	for _, each := range l.parts {
		var c Confined
		for _, w := range each.innermost() {
			if w.dynamic {
				w.text = ""
			}
			c.Words = append(c.Words, w.text)
		}
		for _, o := range append(operands(each.command()), each.redirects...) {
			oddTilde := strings.HasPrefix(o.text, "~") && !pattern.Within(o.raw, "~")
			switch {
			case o.dynamic || o.glob || o.implied || oddTilde || moves && isRelative(o.text) || changesDirectory(each):
			case o.writes:
				c.Writes = append(c.Writes, p.place.Resolve(o.text))
			case o.reads:
				c.Reads = append(c.Reads, p.place.Resolve(o.text))
			}
		}
		commands = append(commands, c)
	}
	return commands
}

// Hidden reports whether the sandbox certainly keeps commands from reading a path. by is nil if the client's preset does.
func (p *Evaluator) Hidden(file string) (by *tree.Node, hidden bool) {
	file = p.place.Resolve(file)
	if by, hidden = p.listedAsHidden(file); !hidden || !p.Sandbox().ConfinesFiles() || p.throughLink(file) {
		return nil, false
	}
	for _, open := range p.Sandbox().ReopenedPaths() {
		// The narrower entry wins, so a directory round the hidden one opens nothing.
		root, exact := p.fixedPart(open.Path)
		if _, inside := p.listedAsHidden(root); overlap(root, file) && (inside || !exact || by == nil) {
			return nil, false
		}
	}
	return by, true
}

func (p *Evaluator) listedAsHidden(file string) (by *tree.Node, hidden bool) {
	if r := p.pathRule(Deny, "Read", file); r != nil {
		return r.Node, true
	}
	for _, listed := range p.Sandbox().HiddenPaths() {
		if root, exact := p.fixedPart(listed.Path); exact && pattern.Within(file, root) {
			return listed.Entry, true
		}
	}
	return nil, false
}

// scratch are the directories in which the sandbox, on some system, leaves commands a place to write.
var scratch = []string{"/tmp", "/private", "/var", "/dev", "/proc", "~/.claude", "~/.npm/_logs"}

// ReadOnly reports whether the sandbox certainly keeps commands from writing a path, because nothing opens it.
func (p *Evaluator) ReadOnly(file string) bool {
	file = p.place.Resolve(file)
	open := slices.Concat(p.directories, scratch)
	for _, listed := range p.Sandbox().WritablePaths() {
		open = append(open, listed.Path)
	}
	for _, r := range p.rules[Allow] {
		if r.Kind == Path && r.Tool == "Edit" {
			_, below := cutAnchor(r.Spec)
			open = append(open, path.Join(r.base(p.place), below))
		}
	}
	return p.Sandbox().ConfinesFiles() && !p.throughLink(file) && !slices.ContainsFunc(open, func(listed string) bool {
		root, _ := p.fixedPart(listed)
		return overlap(root, file)
	})
}

// fixedPart returns a listed path up to its first wildcard, and whether it had none.
func (p *Evaluator) fixedPart(listed string) (root string, exact bool) {
	listed = p.place.Resolve(strings.TrimSuffix(listed, "**"))
	if wildcard := strings.IndexAny(listed, "*?[{"); wildcard >= 0 {
		return path.Dir(listed[:wildcard+1]), false
	}
	return listed, true
}

func overlap(a, b string) bool { return pattern.Within(a, b) || pattern.Within(b, a) }
