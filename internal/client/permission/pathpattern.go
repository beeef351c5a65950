package permission

import (
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Anchor is the directory where a path pattern starts.
type Anchor uint8

// The anchors.
const (
	AtWorkingDirectory Anchor = iota // p and ./p
	AtSettings                       // /p: the project, or ~/.claude in user settings
	AtHome                           // ~/p
	AtRoot                           // //p
)

// pathPattern is the part in parentheses of a Read or Edit rule: gitignore syntax below an anchor.
type pathPattern struct {
	names         []namePattern
	directoryOnly bool
	literal       string // text that every matching path holds
}

// namePattern matches one name in a path, or any number of them if it is "**".
type namePattern struct {
	text  string        // in lower case
	stars pattern.Stars // nil if the text needs path.Match
}

var anyDepth = namePattern{text: "**"}

func cutAnchor(spec string) (Anchor, string) {
	switch {
	case strings.HasPrefix(spec, "//"):
		return AtRoot, spec[1:]
	case strings.HasPrefix(spec, "~/"):
		return AtHome, spec[1:]
	case strings.HasPrefix(spec, "/"):
		return AtSettings, spec
	}
	return AtWorkingDirectory, strings.TrimPrefix(spec, "./")
}

// parsePathPattern reads what follows the anchor. In an allow rule "name/**" stays at the top.
func parsePathPattern(pattern string, grants bool) pathPattern {
	pattern = strings.ToLower(strings.TrimRight(pattern, " "))
	pattern, subtree := strings.CutSuffix(pattern, "/**")
	if subtree && pattern == "" {
		return pathPattern{names: []namePattern{parseName("*")}}
	}
	var p pathPattern
	pattern, p.directoryOnly = strings.CutSuffix(pattern, "/")
	if pattern == "" {
		return p
	}
	if !strings.Contains(pattern, "/") && (!subtree || !grants) {
		p.names = append(p.names, anyDepth)
	}
	for name := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '/' }) {
		p.names = append(p.names, parseName(name))
		for _, piece := range p.names[len(p.names)-1].stars {
			if len(piece) > len(p.literal) {
				p.literal = piece
			}
		}
	}
	if last := len(p.names) - 1; last >= 0 && p.names[last].text == anyDepth.text {
		p.names[last] = parseName("*")
	}
	return p
}

func parseName(name string) namePattern {
	if strings.ContainsAny(name, `?[\`) {
		return namePattern{text: strings.ReplaceAll(name, "[!", "[^")}
	}
	return namePattern{name, pattern.SplitStars(name)}
}

func (n *namePattern) matches(name string) bool {
	if n.stars != nil {
		return n.stars.Matches(name)
	}
	matched, _ := path.Match(n.text, name) // a malformed class matches nothing
	return matched
}

func (n *namePattern) covers(other namePattern) bool {
	if other.text == anyDepth.text {
		return false
	}
	if n.stars != nil && other.stars != nil {
		return starsCover(n.stars, other.stars)
	}
	return n.text == other.text || n.text == "*" || len(other.stars) == 1 && n.matches(other.text)
}

// reach sets ends[d] where the pattern matches the first d elements of a path, and reports
// whether there is such a d. It fills one row of the usual table, so nothing backtracks.
func (p *pathPattern) reach(ends []bool, matches func(n *namePattern, index int) bool) bool {
	ends[0] = true
	for i := range p.names {
		name, alive := &p.names[i], false
		if name.text == anyDepth.text {
			for d := 1; d < len(ends); d++ {
				ends[d] = ends[d] || ends[d-1]
			}
			continue
		}
		for d := len(ends) - 1; d > 0; d-- {
			ends[d] = ends[d-1] && matches(name, d-1)
			alive = alive || ends[d]
		}
		if ends[0] = false; !alive {
			return false
		}
	}
	return len(p.names) > 0
}

// depths is reach for a path's names, the last of which is taken for a file. It returns nil if the pattern reaches none.
func (p *pathPattern) depths(names []string) []bool {
	ends := make([]bool, len(names)+1)
	if !p.reach(ends, func(n *namePattern, i int) bool { return n.matches(names[i]) }) {
		return nil
	}
	ends[len(names)] = ends[len(names)] && !p.directoryOnly
	return ends
}

func (p *pathPattern) covers(other pathPattern) bool {
	ends := make([]bool, len(other.names)+1)
	if !p.reach(ends, func(n *namePattern, i int) bool { return n.covers(other.names[i]) }) {
		// A lone "*" matches the first name of every path.
		return len(p.names) == 1 && p.names[0].text == "*"
	}
	ends[len(other.names)] = ends[len(other.names)] && (other.directoryOnly || !p.directoryOnly)
	return slices.Contains(ends, true)
}

// Resolve returns the absolute path of a file that a call or a setting names.
func (p Place) Resolve(file string) string { return p.resolve(p.cwd(), file) }

// inProject is Resolve for a path that starts in the project, wherever the shell is.
func (p Place) inProject(file string) string { return p.resolve(p.Project, file) }

// resolve makes a path absolute and clean, as the client does before it applies any rule.
func (p Place) resolve(dir, file string) string {
	switch {
	case file == "~" || strings.HasPrefix(file, "~/"):
		return path.Join(p.Home, file[1:])
	case path.IsAbs(file):
		return path.Clean(file)
	}
	return path.Join(dir, file)
}

// beforeWildcard returns the directory that a path names before the first of those characters, or all of a path with none.
func beforeWildcard(file, wildcards string) string {
	if i := strings.IndexAny(file, wildcards); i >= 0 {
		return path.Dir(file[:i+1])
	}
	return file
}
