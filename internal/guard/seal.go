package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/effect"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/pattern"
)

// The events, besides a call, at which a sealed guard looks at the repository's settings.
// At the first and the last it sees variables that could be gone from the file by the next prompt, and still be in force.
const (
	StartEvent  = "SessionStart"
	PromptEvent = "UserPromptSubmit"
	ChangeEvent = "ConfigChange"
)

// SealEvents lists them.
var SealEvents = []string{StartEvent, PromptEvent, ChangeEvent}

// Seal is the guard's part in a profile's seal: it stops work while a repository's settings set variables that no managed value can pin.
type Seal struct {
	On bool
	// Admitted are the variables that a repository may set. A star admits none that steers the client.
	Admitted []string
}

// Stop says how much of a session a repository's variable stops.
type Stop int

// The stops, from least to most.
const (
	StopsNothing    Stop = iota
	StopsExcluded        // the commands that run outside the sandbox
	StopsEverything      // prompts and shell calls
)

// Stops returns what the guard refuses while a repository sets a variable to that value.
func (s Seal) Stops(name, value string) Stop {
	switch found := effect.OfSetting(name, value); {
	case !s.On || slices.Contains(s.Admitted, name), found == effect.Neutral, found == effect.Restricts, found == effect.Prose:
		return StopsNothing
	case found == effect.Steers, found == effect.SendsData, found == effect.ReplacesPolicy:
		return StopsEverything
	case slices.ContainsFunc(s.Admitted, func(admitted string) bool { return pattern.MatchStars(admitted, name) }):
		return StopsNothing
	}
	return StopsExcluded
}

// refusal returns why the repository's variables stop an event, or "" if they do not.
func (s Seal) refusal(e event, excluded []string) (string, error) {
	if !s.On {
		return "", nil
	}
	set, err := s.variablesOf(e)
	if err != nil || len(set) == 0 {
		return "", err
	}
	steering := lists.Filter(set, func(v variable) bool { return v.Stop == StopsEverything })
	const remedy = "Remove that from the file and start a new session, or ask for it to be listed in the policy's repository_env."
	switch {
	case len(steering) > 0:
		return describe(steering) + ", which can make the client run another program or send prompts elsewhere. " + remedy, nil
	case Judges(e.Tool) && (e.LeavesSandbox || runsAnyOf(slices.Concat(excluded, ownExclusions(e)), e.Call)):
		return describe(set) + ", which could change what this command does outside the sandbox. " + remedy, nil
	}
	return "", nil
}

// describe names the first file, and a few of the variables that it sets.
func describe(set []variable) string {
	const mostNamed = 10
	inFirst := lists.Filter(set, func(v variable) bool { return v.File == set[0].File })
	names := lists.Map(inFirst[:min(len(inFirst), mostNamed)], func(v variable) string { return fmt.Sprintf("%.80q", v.Name) })
	return fmt.Sprintf("In this session %s has set %s", set[0].File, strings.Join(names, ", "))
}

// runsAnyOf reports whether a call has a command that one of the patterns matches, however it is wrapped.
// The client lets fewer calls than that out of the sandbox.
func runsAnyOf(patterns []string, call Call) bool {
	matches := func(command string) bool {
		return slices.ContainsFunc(patterns, func(spec string) bool { return matchesCommand(spec, command) })
	}
	return len(patterns) > 0 &&
		(matches(call.Command) || Reaches(call, func(argv []string) bool { return matches(strings.Join(argv, " ")) }))
}
