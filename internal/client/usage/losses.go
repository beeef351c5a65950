package usage

import (
	"fmt"
	"path/filepath"
	"slices"
)

// A Loss counts the calls that could not be used for one reason.
type Loss struct {
	Reason string
	Calls  int
	// First is where the first of them is, as FILE:LINE, if that is known.
	First string
}

// Losses are in the order in which each reason first came up.
type Losses []Loss

// Add counts one more call.
func (l *Losses) Add(reason, file string, line int) {
	const mostReasons, others = 100, "other reasons"
	i := slices.IndexFunc(*l, func(loss Loss) bool { return loss.Reason == reason || loss.Reason == others })
	if i < 0 && len(*l) == mostReasons {
		reason = others
	}
	if i < 0 {
		i, *l = len(*l), append(*l, Loss{Reason: reason})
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
