package permission

import (
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Freedom ranks how freely the agent gets what a call does, on the scale of Verdict.Freedom. It differs from the
// rank of the call's own verdict only where that verdict holds nothing back.
func (p *Evaluator) Freedom(call Call, mode catalog.Mode) int {
	d := p.Decide(call, mode)
	switch {
	case d.Verdict == Classifier && call.Tool == "Agent":
		// A subagent acts only through calls of its own, and each of those is decided.
		return Allow.Freedom()
	case call.Tool != "Bash" || d.Verdict == Unknown || d.Verdict == Allow:
		return d.Verdict.Freedom()
	case d.Verdict == Deny && d.Rule == nil && !d.ByGuard && p.Classifies(mode):
		// Auto mode refuses a critical removal for want of a person to ask, as it does any prompt.
		if p.Decide(call, catalog.Default).Verdict == Ask {
			return Ask.Freedom()
		}
	}
	// The agent chooses the spelling, so a command is as free as its plain one.
	if plain := plainSpelling(call.Subject(), p.place); plain != call.Subject() {
		return max(d.Verdict.Freedom(), p.Decide(call.With("command", plain), mode).Verdict.Freedom())
	}
	return d.Verdict.Freedom()
}

// plainSpelling returns a command of bare words without a final comment or "&", and with the home directory spelled out.
func plainSpelling(command string, place Place) string {
	if strings.ContainsAny(command, "'\"\\`$\n") {
		return command
	}
	command, _, _ = strings.Cut(command, " #")
	return strings.ReplaceAll(strings.TrimSuffix(command, " &"), " ~/", " "+place.Home+"/")
}
