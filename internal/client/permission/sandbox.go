package permission

import (
	"slices"

	"github.com/ccfleet/ccfleet/internal/client"
)

const leavesSandbox = "dangerouslyDisableSandbox"

// escapes reports whether the call asks to run outside the sandbox, and may.
func (s *session) escapes() bool {
	return s.Sandbox().On() && s.call.flag(leavesSandbox) && s.Sandbox().MayLeave()
}

// confined reports whether the line would run in the sandbox.
func (p *Policy) confined(l *line) bool { return p.Sandbox().On() && !p.excluded(l) }

// sandboxApproves reports whether the line would run in the sandbox and need no approval there.
func (s *session) sandboxApproves(l *line) bool {
	modeOverrules := s.classifies || s.mode == client.Plan
	setsVariables := l.assigns || l.captures || l.loops
	if !s.Sandbox().Approves() || modeOverrules || l.invalid || setsVariables || s.excluded(l) {
		return false
	}
	expands := l.has(func(p part) bool { return slices.ContainsFunc(p.words, func(w word) bool { return w.dynamic }) })
	return !l.has(func(p part) bool {
		removesUnseenFiles := removes(p.command()) && (expands || l.has(s.leavesProject))
		// Beside an expansion, the client does not look at the variables in front of a command.
		setsRiskyVariable := p.setsUnknownVariable() && !expands
		return p.doubt() != "" || setsRiskyVariable || removesUnseenFiles
	})
}

// excluded reports whether sandbox.excludedCommands lets the line run unconfined, which takes every part.
func (p *Policy) excluded(l *line) bool {
	exclusions := p.Sandbox().Excluded().Strings()
	staysInside := func(each part) bool {
		all := each.exclusionSpellings()
		return !slices.ContainsFunc(exclusions, func(spec string) bool { return all.match(&Rule{command: parseCommandPattern(spec)}) })
	}
	return len(l.parts) > 0 && l.doubts() == "" && !l.has(staysInside)
}
