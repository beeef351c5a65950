package permission

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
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

// excluded reports whether sandbox.excludedCommands surely lets the line run unconfined.
func (p *Evaluator) excluded(l *line) bool { return p.mayBeExcluded(l) && l.doubts() == "" }

// mayBeExcluded reports whether every part of the line is excluded, and the line has nothing that is known to keep it inside:
// a subshell, a redirection other than 2>&1, or the start of a substitution, even in quotes.
func (p *Evaluator) mayBeExcluded(l *line) bool {
	staysInside := func(each part) bool { return !slices.ContainsFunc(p.exclusions, each.exclusionSpellings().match) }
	return len(p.exclusions) > 0 && len(l.parts) > 0 && !l.has(staysInside) && !l.staysConfined &&
		!strings.Contains(l.text, "`") && !strings.Contains(l.text, "$(") && !strings.Contains(l.text, "<(")
}

// Confined is a simple command that would run in the sandbox.
type Confined struct {
	// Words are its program and arguments, without wrappers. What only a run could tell stays as it is written.
	Words []string
	// Dir is its working directory, or "" if only a run could tell.
	Dir string
	// Reads and Writes are the paths that it names, as they are written.
	Reads, Writes []string
	// Background is set if some command of its line runs in the background.
	Background bool
}

// Confined returns the commands of the call, or none unless it would surely run in the sandbox.
func (r *Request) Confined() []Confined {
	if r.call.Tool != "Bash" || !r.Sandbox().On() {
		return nil
	}
	l, err := r.parsed()
	if err != nil || l.invalid || r.mayBeExcluded(l) || (&session{Request: r}).escapes() {
		return nil
	}
	commands, dirs := make([]Confined, len(l.parts)), []string{r.place.cwd()}
	for i, each := range l.parts {
		// A cd in a subshell or a branch holds only there.
		for dirs = dirs[:min(len(dirs), each.branches+1)]; len(dirs) <= each.branches; {
			dirs = append(dirs, dirs[len(dirs)-1])
		}
		c := Confined{Words: texts(each.innermost()), Dir: dirs[each.branches], Background: l.background}
		if each.program() == "popd" {
			dirs[each.branches] = ""
		}
		for _, o := range append(operands(each.command()), each.redirects...) {
			switch oddTilde := strings.HasPrefix(o.text, "~") && !pattern.Within(o.raw, "~"); {
			case changesDirectory(each) && (o.dynamic || o.glob || oddTilde || o.text == "-"):
				dirs[each.branches] = ""
			case changesDirectory(each) && !o.writes:
				dirs[each.branches] = r.PathIn(c.Dir, o.text)
			case oddTilde || slices.Contains(c.Words, "-t") &&
				each.program() != "touch": // the client takes the target of cp -t for a source
			case o.writes:
				c.Writes = append(c.Writes, o.text)
			case o.reads && !o.glob:
				c.Reads = append(c.Reads, o.text)
			}
		}
		commands[i] = c
	}
	return commands
}

// PathIn returns a written path as an absolute one, or "" if only a run could tell its directory. dir may be "" for that reason too.
func (p *Evaluator) PathIn(dir, written string) string {
	if unknown := strings.IndexAny(written, "$`"); unknown >= 0 && !strings.Contains(written[:unknown], "/") ||
		dir == "" && isRelative(written) {
		return ""
	}
	return p.place.resolve(dir, written)
}

// Place returns where the session runs.
func (p *Evaluator) Place() Place { return p.place }

// Call returns the call that is decided.
func (r *Request) Call() Call { return r.call }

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
	return p.listedIn(p.hidden(), file)
}

// listedIn returns the entry that names an absolute path or a directory above it, with no wildcard.
func (p *Evaluator) listedIn(list []client.SandboxPath, file string) (by *tree.Node, found bool) {
	for _, listed := range list {
		if name := path.Base(listed.Path); len(name) > 2 && !strings.Contains(file, name) {
			continue
		}
		if root, exact := p.fixedPart(listed.Path); exact && pattern.Within(file, root) {
			return listed.Entry, true
		}
	}
	return nil, false
}

// Unwritable returns the entry of the sandbox's own list that keeps commands from writing an absolute path, or nil.
func (p *Evaluator) Unwritable(file string) *tree.Node {
	if by, _ := p.listedIn(p.unwritable(), file); by != nil && p.Sandbox().ConfinesFiles() {
		return by
	}
	return nil
}

// scratch matches the places that the sandbox, on some system, leaves for commands to write. $TMPDIR is among them, and /tmp is not.
var scratch = regexp.MustCompile(`^(/private)?(/tmp/claude(-\d+)?|/var/folders|/dev|/proc)(/|$)`)

// Protected returns the entry of catalog.ProtectedPaths that keeps commands from writing an absolute path, or "".
func (p *Evaluator) Protected(file string) string {
	return lists.Find(catalog.ProtectedPaths(), func(protected string) bool {
		return strings.Contains(file, protected[1:]) && pattern.Within(file, p.place.inProject(protected)) && p.Sandbox().ConfinesFiles()
	})
}

// ReadOnly reports whether the sandbox certainly keeps commands from writing a path, because nothing opens it.
func (p *Evaluator) ReadOnly(file string) bool {
	if file = p.place.Resolve(file); pattern.Within(file, p.place.Project) || scratch.MatchString(file) || file == "/tmp" {
		return false
	}
	open := append(slices.Clip(p.directories), "~/.claude", "~/.npm/_logs")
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
	listed = p.place.inProject(strings.TrimSuffix(listed, "**"))
	root = beforeWildcard(listed, "*?[{")
	return root, root == listed
}

func overlap(a, b string) bool { return pattern.Within(a, b) || pattern.Within(b, a) }
