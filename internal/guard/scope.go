package guard

import (
	"cmp"
	"slices"
	"strings"
)

// A short command can describe endless work, by loops, recursion or variables that double.
const (
	workBudget = 24 << 20 // in bytes of text handled
	stepCost   = 64       // of any statement, word or argument
	parseCost  = 8        // of each byte parsed
	maxNesting = 64       // of wrappers, shells and functions
)

// judgement is what all parts of one call share.
type judgement struct {
	home, project string         // as resolve spells them; project is empty if there is none
	foldCase      bool           // the paths are those of Windows
	families      []patternTable // the tables of the families that are on
	own           []Rule
	bans          []Ban
	unconfined    bool                // nothing but the guard keeps the call from a banned host
	watch         func(argv []string) // if set, it sees each command
	exported      map[string]bool
	held          map[string][]string // the known values that a variable has had in any branch
	aliases       map[string][]string // the words that a name stands for
	files         map[string]string   // what the call has written, by resolved path

	matches         []match
	isApart         bool // only the families and bans count; see runApart
	budget, nesting int
	rounds          int // how often the enclosing loops repeat the current statement, less one
}

type match struct {
	rule     string
	unparsed bool
}

func (j *judgement) report(rule string) { j.record(match{rule: rule}) }

func (j *judgement) record(m match) {
	if j.isApart && !isFamily(m.rule) && !strings.HasPrefix(m.rule, banPrefix) {
		return
	}
	if !slices.ContainsFunc(j.matches, func(earlier match) bool { return earlier.rule == m.rule }) {
		j.matches = append(j.matches, m)
	}
}

// spend reports whether the budget covers that much more work.
func (j *judgement) spend(work int) bool {
	j.budget = max(j.budget-stepCost-work, -1)
	return !j.exhausted()
}

// withinBudget returns text if the budget covers it.
func (j *judgement) withinBudget(text string) string {
	if !j.spend(len(text)) {
		return unknown
	}
	return text
}

func (j *judgement) exhaust()        { j.budget = -1 }
func (j *judgement) exhausted() bool { return j.budget < 0 }

// nested runs one level deeper, if the limits allow that much work there.
func (j *judgement) nested(work int, run func() string) string {
	if j.nesting >= maxNesting {
		j.exhaust()
	}
	if !j.spend(work) {
		return unknown
	}
	j.nesting++
	defer func() { j.nesting-- }()
	return run()
}

type dialect int

const (
	posixDialect dialect = iota
	powerShellDialect
	cmdDialect
)

// scope is the state of one shell, or of a subshell or branch of it.
type scope struct {
	*judgement
	parent    *scope
	isProcess bool // of the parent's variables it sees only the exported ones
	dialect   dialect
	cwd       string
	left      []string // the directories that popd returns to, the latest last
	variables map[string]string
	params    []string // $0, $1 and so on; nil if they are unknown
	script    *posixScript
}

// subshell returns a scope whose changes do not reach s.
func (s *scope) subshell() *scope {
	child := *s
	child.parent, child.isProcess, child.variables, child.left = s, false, nil, slices.Clip(s.left)
	return &child
}

// process returns the scope of a program that s starts.
func (s *scope) process() *scope {
	return &scope{judgement: s.judgement, parent: s, isProcess: true, cwd: s.cwd}
}

// join takes in the effects of branches of which one has run: what they disagree on becomes unknown.
func (s *scope) join(branches ...*scope) {
	agreed := func(read func(*scope) string) string {
		value := read(branches[0])
		for _, branch := range branches[1:] {
			if other := read(branch); !s.spend(len(other)) || other != value {
				value = derived(value, other)
			}
		}
		return value
	}
	changed := map[string]string{}
	for _, branch := range branches {
		for name := range branch.variables {
			if !s.exhausted() {
				changed[name] = agreed(func(b *scope) string { return b.get(name) })
			}
		}
	}
	s.cwd = agreed(func(b *scope) string { return b.cwd })
	for name, value := range changed {
		s.set(name, value)
	}
}

// maybe runs statements that the shell might skip.
func (s *scope) maybe(run func(branch *scope) string) string {
	branch := s.subshell()
	output := run(branch)
	s.join(s, branch)
	return output
}

func (s *scope) set(name, value string) {
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
}

func (s *scope) export(name, value string) {
	s.set(name, value)
	s.exported[name] = true
}

// get returns a variable. Of the environment that the call starts in, only the directories are known.
func (s *scope) get(name string) string {
	for holder := s; holder != nil && s.spend(0); holder = holder.parent {
		if value, found := holder.variables[name]; found {
			return s.withinBudget(value)
		}
		if holder.isProcess && !s.exported[name] {
			break
		}
	}
	switch name {
	case "HOME", "USERPROFILE":
		return s.home
	case "PWD", "CD":
		return s.withinBudget(s.cwd)
	case "TEMP", "TMP":
		if s.dialect != posixDialect || s.foldCase { // elsewhere these are a script's own
			return "/tmp"
		}
	}
	return cmp.Or(usualValues[name], unknown)
}

// usualValues stand in for the variables that mean much the same on every machine.
var usualValues = map[string]string{
	"TMPDIR": "/tmp/", "RUNNER_TEMP": "/tmp/", "LOCALAPPDATA": "/c/users/" + someFile + "/appdata/local",
	"$": "1", "RANDOM": "1", "$pid": "1", "SHELL": "sh", "BASH": "sh", "COMSPEC": "cmd", "IFS": " ",
}

func (s *scope) changeDirectory(c command) {
	operands := c.operands()
	if len(operands) > 1 && strings.EqualFold(operands[0], "/d") {
		operands = operands[1:]
	}
	target := first(orElse(operands, "~"))
	if target == "-" {
		target = s.get("OLDPWD")
	}
	if strings.HasPrefix(c.name, "push") {
		s.left = append(s.left, s.cwd)
	}
	s.set("OLDPWD", s.cwd)
	s.cwd = s.resolve(target)
}

func (s *scope) popDirectory() {
	s.cwd = unknown
	if last := len(s.left) - 1; last >= 0 {
		s.cwd, s.left = s.left[last], s.left[:last:last]
	}
}
