package floor_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// everyday are the keys that a team may use to grant, as the manual lists them. The last few hold prose for the model.
var everyday = strings.Fields(`permissions.allow permissions.defaultMode sandbox.network.allowedDomains permissions.ask
	claudeMd autoMode.environment autoMode.hard_deny autoMode.soft_deny language outputStyle attribution.commit attribution.pr
	model advisorModel fallbackModel teammateDefaultModel`)

// agreeingRoot is sealed, and its floor holds no value that a move sets, so that what is refused is refused by default.
const agreeingRoot = `floor = { permissions = { deny = ["Bash(shred *)"] }, sandbox = { enabled = true } }
seal = true`

var unchanged = sync.OnceValue(func() *compiler.Policy { return policytest.Load(policytest.Family(agreeingRoot, "")) })

// agrees fails if the floor refuses a change that diff calls neutral, or builds one that may loosen and is no everyday grant.
func agrees(t rapid.TB, child string) (built, neutral bool) {
	after := policytest.Load(policytest.Family(agreeingRoot, child))
	_, findings, _ := after.Validate()
	comparison, err := unchanged().Diff(after)
	if err != nil {
		t.Fatal(err)
	}
	errors, changes := policytest.ChecksOf(findings, "error"), comparison.Profiles[0].Changes
	neutral = len(changes) > 0 && !slices.ContainsFunc(changes, func(c result.Change) bool { return !c.Neutral })
	if neutral && slices.Contains(errors, "floor-violation") {
		t.Errorf("%s\nis neutral, and refused: %+v", child, findings)
	}
	for _, change := range changes {
		// A lock is mixed: it discards people's own denies along with their grants.
		key := strings.TrimPrefix(change.Key, "user.")
		if errors == nil && change.Direction.MayLoosen() && !slices.Contains(everyday, key) && key != catalog.KeyRulesLock {
			t.Errorf("%s\nbuilds, and is %s: %s %s", child, change.Direction, change.Key, change.Summary)
		}
	}
	return errors == nil, neutral
}

func variableMoves() (moves []string) {
	for _, name := range append(slices.Clone(catalog.VariableNames()), "PATH", "PYTHONPATH", "LANG", "GIT_AUTHOR_NAME", "APP_MODE") {
		moves = append(moves, fmt.Sprintf("env = { %s = \"1\" }", name))
	}
	return moves
}

func TestFloorsAndDiffAgreeOnEveryKeyAndVariable(t *testing.T) {
	for name, moves := range map[string][]string{"keys": slices.Concat(catalogMoves()...), "variables": variableMoves()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var built, neutral int
			for _, move := range moves {
				builds, isNeutral := agrees(t, managed(move))
				if builds {
					built++
				}
				if isNeutral {
					neutral++
				}
			}
			if neutral < 100 || built <= neutral/2 || built > len(moves)-100 {
				t.Errorf("of %d moves %d built and %d were neutral, which shows too little", len(moves), built, neutral)
			}
		})
	}
}

func TestFloorsAndDiffAgreeOnCombinations(t *testing.T) {
	moves, built := catalogMoves(), 0
	rapid.Check(t, func(r *rapid.T) {
		draw := func() string { return rapid.SampledFrom(rapid.SampledFrom(moves).Draw(r, "key")).Draw(r, "value") }
		if builds, _ := agrees(r, managed(draw())+"user = { "+draw()+" }"); builds {
			built++
		}
	})
	if built < 5 {
		t.Errorf("only %d children built", built)
	}
}
