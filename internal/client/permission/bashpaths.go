package permission

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// route is where a line's relative paths may start. The client tries them from every directory on it.
type route struct {
	directories []string
	// changes counts the changes of directory that the client cannot follow.
	changes int
	// searched is set after a cd to a bare name, which CDPATH could send anywhere.
	searched bool
}

func (p part) destination() (string, bool) {
	if changesDirectory(p) {
		if paths := operands(p.command()); len(paths) > 0 {
			return paths[0].text, true
		}
	}
	return "", false
}

func (s *session) leavesProject(p part) bool {
	destination, changes := p.destination()
	return changes && (s.place.Resolve(destination) != s.place.cwd() || strings.HasPrefix(destination, "~"))
}

// staysPut reports whether the part is cd with the working directory's own path, letter for letter. Rules do not see it.
func (s *session) staysPut(l *line, p part) bool {
	return l.opaque == "" && len(p.words) == 2 && p.words[0].raw == "cd" && p.words[1].raw == s.place.cwd()
}

func (s *session) routeOf(l *line) route {
	r := route{directories: []string{s.place.cwd()}}
	for _, p := range l.parts {
		if destination, _ := p.destination(); s.leavesProject(p) && len(r.directories) < mostWrappers {
			r.directories = append(r.directories, s.place.resolve(r.directories[len(r.directories)-1], destination))
			r.changes, r.searched = r.changes+1, r.searched || !isAnchored(destination)
		}
	}
	if r.changes == 1 && s.followsChange(l) {
		return route{directories: r.directories[1:]}
	}
	return r
}

func isRelative(file string) bool { return !path.IsAbs(file) && !strings.HasPrefix(file, "~") }

func isAnchored(directory string) bool {
	return path.IsAbs(directory) || strings.HasPrefix(directory, "./")
}

// followsChange reports whether the line starts with its only cd, into a working directory, and && joins all the rest to it.
func (s *session) followsChange(l *line) bool {
	first := l.parts[0]
	destination, _ := first.destination()
	rest, starts := strings.CutPrefix(l.text, asWritten(first.words))
	return first.program() == "cd" && isAnchored(destination) && s.inside(s.place.Resolve(destination)) &&
		starts && strings.HasPrefix(strings.TrimSpace(rest), "&&") && isOneChain(rest) &&
		!slices.ContainsFunc(l.parts[1:], changesDirectory)
}

func changesDirectory(p part) bool { return p.program() == "cd" || p.program() == "pushd" }

// checkPaths applies path rules and the working directories to a line that is not opaque.
func (s *session) checkPaths(l *line) (f finding) {
	r := s.routeOf(l)
	for _, p := range l.parts {
		if found := s.partPaths(p, r); found.grade > f.grade {
			f, f.Part = found, asWritten(p.words)
		}
	}
	if r.changes > 1 {
		f = f.or(because(unapproved, "it changes directory more than once"))
	}
	return f
}

func (s *session) partPaths(p part, r route) (f finding) {
	words, program := p.command(), p.program()
	// An allow rule for the command is enough for its operands inside the working directories.
	granted := func() bool { return s.acceptsEdits() || s.find(Allow, Command, "Bash", approves(p)) != nil }
	for _, o := range operands(words) {
		switch {
		case program == "tee" && o.text == "/dev/null", listed("devices", o.text): // it is no file
		case changesDirectory(p):
			f = f.or(s.operand(o, route{directories: []string{s.place.cwd()}}, granted))
		default:
			f = f.or(s.operand(o, r, granted))
		}
	}
	// The client stops at a redirection that needs approval, and so never learns that an operand is protected.
	if redirected := s.redirectPaths(p, r); redirected.grade == unapproved && f.grade == protected {
		f = redirected
	} else {
		f = f.or(redirected)
	}
	if (program == "cp" || program == "mv") && slices.ContainsFunc(words, func(w word) bool { return strings.HasPrefix(w.text, "-") }) {
		f = f.or(because(unapproved, program+" with options always prompts"))
	}
	if block := s.ReadBlock(); block != nil && (program == "du" || program == "tree") {
		for _, w := range words[1:] {
			f = f.or(s.readOperand(s.place.resolve(r.directories[0], w.text)))
		}
	}
	return f
}

func (s *session) redirectPaths(p part, r route) (f finding) {
	for _, each := range p.redirects {
		if !each.writes && listed("devices", each.text) {
			continue
		}
		f = f.or(s.operand(each, r, s.acceptsEdits))
		if r.changes > 0 && (each.writes || !path.IsAbs(each.text)) {
			f = f.or(because(unapproved, "it redirects after changing directory"))
		}
	}
	return f
}

func (s *session) operand(o operand, r route, granted func() bool) (f finding) {
	wildcard := strings.ContainsAny(o.text, "*?[{")
	mightExpand := !o.dynamic && (strings.ContainsAny(o.text, "$`") || strings.HasPrefix(o.text, "="))
	othersHome := strings.HasPrefix(o.text, "~") && !pattern.Within(o.text, "~")
	if o.changes && (o.dynamic || wildcard) || othersHome || mightExpand {
		return because(unapproved, "the client cannot tell which files "+o.raw+" names")
	}
	for _, directory := range r.directories {
		file := s.place.resolve(directory, o.text)
		if rule := s.operandDenial(o, file); rule != nil {
			return byRule(rule).on(file)
		}
		switch {
		case o.implied: // only deny rules see it
		case s.throughLink(file):
			f = f.or(because(notModelled, throughLink))
		case o.changes && o.reads && s.readOperand(file).grade == needsPerson:
			f = f.or(s.readOperand(file))
		case o.changes && r.changes > 0:
			f = f.or(because(unapproved, "it writes after changing directory"))
		case o.changes:
			f = f.or(s.writeOperand(file, granted))
		default:
			f = f.or(s.readOperand(file))
		}
	}
	switch {
	case o.implied: // only deny rules see it
	case isRelative(o.text) && r.changes > 0 && s.deniesSomeRead():
		f = f.or(because(unapproved, "it reads after changing directory, and some Read rule denies a path"))
	case strings.Contains(strings.TrimLeft(o.text, "./")+"/", "/../"):
		f = f.or(because(unapproved, "the path steps back out of a directory"))
	}
	return f
}

func (s *session) deniesSomeRead() bool { return s.hasReadPath(Deny) || s.readToolDenial() != nil }

// hasReadPath reports whether the list has a Read rule on some path.
func (s *session) hasReadPath(list Verdict) bool {
	return s.find(list, Path, "Read", func(r *Rule) bool { return !r.Negated }) != nil
}

func (s *session) operandDenial(o operand, file string) (rule *Rule) {
	file = beforeWildcard(file, "*?[") // which is what the client checks
	if o.writes {
		rule = s.pathRule(Deny, "Edit", file)
	}
	if o.reads && rule == nil {
		rule = s.pathRule(Deny, "Read", file)
	}
	return rule
}

func (s *session) readOperand(file string) finding {
	switch {
	case s.inside(file):
	case s.ReadBlock() != nil:
		return bySetting(needsPerson, s.ReadBlock(), "it reads outside the working directories, which is blocked")
	case s.met(s.pathRule(Allow, "Read", file)) == nil:
		return because(unapproved, file+" is outside the working directories")
	}
	return finding{}
}

func (s *session) writeOperand(file string, granted func() bool) finding {
	switch {
	case isProtected(file):
		return because(protected, protectedPath)
	case s.met(s.pathRule(Allow, "Edit", file)) != nil: // a rule approves it
	case !inAny(s.writable, file):
		return because(unapproved, file+" is outside the working directories")
	case !granted():
		return because(unapproved, "no rule approves writing "+file)
	}
	return finding{}
}
