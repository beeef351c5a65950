package permission

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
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
		return found && !strings.HasPrefix(name, "-") && !plainVariables[name]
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
	exclusions := p.Sandbox().Excluded().Strings()
	staysInside := func(each part) bool {
		all := each.exclusionSpellings()
		return !slices.ContainsFunc(exclusions, func(spec string) bool { return all.match(&Rule{command: parseCommandPattern(spec)}) })
	}
	return len(l.parts) > 0 && l.doubts() == "" && !l.has(staysInside)
}
