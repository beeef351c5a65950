// Package permission models how the client decides a tool call: its rule syntax, its
// matching, its modes and its built-in checks. It never touches the file system.
package permission

import (
	"cmp"
	"slices"
)

// Verdict is what happens to a call. The first three also name the lists of rules.
type Verdict string

// The verdicts.
const (
	Deny       Verdict = "deny"
	Ask        Verdict = "ask"
	Allow      Verdict = "allow"
	Classifier Verdict = "classifier" // auto mode's model decides
	Unknown    Verdict = "unknown"    // it depends on something that settings do not show
)

// ByFreedom lists the verdicts from strict to loose. Unknown has no place among them.
var ByFreedom = []Verdict{Deny, Ask, Classifier, Allow}

// Freedom returns the verdict's place in ByFreedom, or -1.
func (v Verdict) Freedom() int { return slices.Index(ByFreedom, v) }

// Place says where a session runs. Its paths are absolute, clean and slash-separated.
type Place struct {
	Home    string
	Project string // also the working directory, unless Moved is set
	Moved   string // where an earlier cd has left the shell
}

func (p Place) cwd() string { return cmp.Or(p.Moved, p.Project) }

// ExamplePlace is where tests and example calls are set.
var ExamplePlace = Place{Home: "/home/dev", Project: "/home/dev/project"}
