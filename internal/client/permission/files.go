package permission

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

const throughLink = "the path leads through a symbolic link, and the client judges its target too"

func (s *session) subjectPath() string {
	file := s.place.Resolve(s.subject)
	if s.call.Tool != "Glob" {
		return file
	}
	// A search starts in the directory that its pattern names before any wildcard.
	fixed, _ := s.call.scalar("pattern")
	if fixed = beforeWildcard(fixed+"*", "*?[{"); path.IsAbs(fixed) { // the star cuts off a plain last name too
		return fixed
	}
	return path.Join(file, fixed)
}

func (s *session) readFile() finding {
	file := s.subjectPath()
	switch deny, ask := s.pathRule(Deny, "Read", file), s.pathRule(Ask, "Read", file); {
	case deny != nil:
		return byRule(deny).on(file)
	case s.ReadBlock() != nil && !s.inside(file):
		return bySetting(denied, s.ReadBlock(), "reads outside the working directories are blocked")
	case s.throughLink(file):
		return because(notModelled, throughLink)
	case ask != nil:
		return byRule(ask).on(file)
	case s.inside(file):
		return because(approved, "a read inside the working directories needs no rule")
	}
	for _, tool := range []string{"Edit", "Read"} {
		if r := s.pathRule(Allow, tool, file); r != nil && s.pathRule(Deny, tool, file) == nil {
			return byRule(r).on(file)
		}
	}
	if s.classifies {
		return because(approved, "auto mode approves reads")
	}
	return because(unapproved, "the path is outside the working directories")
}

func (s *session) writeFile() finding {
	file := s.subjectPath()
	// A file that cannot be read cannot be edited.
	deny := cmp.Or(s.pathRule(Deny, "Edit", file), s.pathRule(Deny, "Read", file), s.readToolDenial())
	switch ask, allow := s.pathRule(Ask, "Edit", file), s.pathRule(Allow, "Edit", file); {
	case deny != nil:
		return byRule(deny).on(file)
	case s.WriteBlock() != nil && !inAny(s.writable, file):
		return bySetting(denied, s.WriteBlock(), "writes outside the working directories are blocked")
	case s.throughLink(file):
		return because(notModelled, throughLink)
	case ask != nil:
		return byRule(ask).on(file)
	case isProtected(file):
		return because(protected, protectedPath)
	case s.mode == catalog.Plan:
		return because(needsPerson, "plan mode asks before any edit")
	case allow != nil:
		return byRule(allow).on(file)
	case s.acceptsEdits() && inAny(s.writable, file):
		return because(approved, editsApproved)
	}
	return because(unapproved, noRuleApproves)
}

// readToolDenial returns a rule that denies the Read tool as a whole, or nil.
func (s *session) readToolDenial() *Rule {
	return s.find(Deny, WholeTool, "Read", func(*Rule) bool { return true })
}

const (
	protectedPath = "the client protects this path, whatever the allow rules say"
	editsApproved = "the mode approves edits inside the working directories"
)

func (s *session) acceptsEdits() bool { return s.mode == catalog.AcceptEdits || s.mode == catalog.Auto }

func (p *Evaluator) throughLink(file string) bool { return p.IsLink != nil && p.IsLink(file) }

func (p *Evaluator) inside(file string) bool { return inAny(p.directories, file) }

func inAny(directories []string, file string) bool {
	return slices.ContainsFunc(directories, func(directory string) bool { return pattern.Within(file, directory) })
}

func isProtected(file string) bool {
	file = strings.ReplaceAll(strings.ToLower(file), "/.claude/worktrees/", "/")
	return listed("protected-files", path.Base(file)) || slices.ContainsFunc(sets.Of("protected-directories"), func(name string) bool {
		return strings.Contains(file+"/", "/"+name+"/")
	})
}

// pathRule returns a Read or Edit rule of the list that matches the file and that no "!" rule cancels.
func (p *Evaluator) pathRule(list Verdict, tool, file string) *Rule {
	file = strings.ToLower(file)
	rules := p.rules[list]
	for i, r := range rules {
		if r.Kind != Path || r.Tool != tool || r.Negated || !strings.Contains(file, r.path.literal) {
			continue
		}
		bases := []string{r.base(p.place)}
		if r.Anchor == AtWorkingDirectory && list != Allow {
			if bases = p.directories; p.place.Moved != "" {
				bases = append(slices.Clip(bases), p.place.Moved)
			}
		}
		for _, base := range bases {
			if rest, below := pattern.Relative(file, strings.ToLower(base)); below && rest != "" && r.holds(rest, rules[i+1:]) {
				return r
			}
		}
	}
	return nil
}

// holds reports whether the rule matches a path below its base, or a parent, at a depth where no later "!" rule does.
func (r *Rule) holds(file string, later []*Rule) bool {
	names := strings.Split(file, "/")
	ends := r.path.depths(names)
	if !slices.Contains(ends, true) {
		return false
	}
	for _, other := range later {
		if other.Negated && other.Tool == r.Tool && other.Scope == r.Scope && other.Anchor == r.Anchor {
			for depth, cancelled := range other.path.depths(names) {
				ends[depth] = ends[depth] && !cancelled
			}
		}
	}
	return slices.Contains(ends, true)
}

// Matches reports whether some Read or Edit rule of the list matches the file.
func (p *Evaluator) Matches(list Verdict, tool, file string) bool {
	return p.pathRule(list, tool, p.place.Resolve(file)) != nil
}
