package permission

import (
	"slices"
	"strings"
)

// runsCode reports whether a command runs any code that it is given. A version in the name, as in python3.11, is ignored.
func runsCode(command string) bool {
	return listed("runs-code", strings.TrimRight(command, "0123456789."))
}

// SuspendedInAuto reports whether auto mode ignores the rule, as an allow that can run any code.
func (r *Rule) SuspendedInAuto() bool {
	switch {
	case r.List != Allow:
		return false
	case r.Tool == "Agent":
		return true
	case r.Kind == WholeTool:
		return r.Tool == "Bash" || r.Tool == "PowerShell" || r.Tool == "Monitor"
	case r.Kind != Command || r.command.exact():
		return false
	case !strings.Contains(r.command.pieces[0], " "):
		// The wildcard is in the program's name, so the rule admits every program that starts so.
		start := r.command.pieces[0]
		return len(start) < 2 || runsCode(start) || slices.ContainsFunc(sets.Of("runs-code"), func(runner string) bool {
			return strings.HasPrefix(runner, start) && !strings.Contains(runner, " ")
		})
	case r.command.pieces[len(r.command.pieces)-1] != "":
		return false
	}
	command, _, _ := strings.Cut(strings.TrimSpace(r.command.pieces[0]), " -")
	return runsCode(command)
}
