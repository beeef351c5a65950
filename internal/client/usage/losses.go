package usage

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// Losses are in the order in which each reason first came up.
type Losses []result.Unjudged

// Add counts one more call.
func (l *Losses) Add(reason, file string, line int) {
	const mostReasons, others = 100, "other reasons"
	i := slices.IndexFunc(*l, func(loss result.Unjudged) bool { return loss.Reason == reason || loss.Reason == others })
	if i < 0 && len(*l) == mostReasons {
		reason = others
	}
	if i < 0 {
		i, *l = len(*l), append(*l, result.Unjudged{Reason: reason})
		if file != "" {
			(*l)[i].First = fmt.Sprintf("%s:%d", filepath.ToSlash(file), line)
		}
	}
	(*l)[i].Calls++
}

// Calls returns how many were lost in all.
func (l Losses) Calls() (calls int) {
	for _, loss := range l {
		calls += loss.Calls
	}
	return calls
}
